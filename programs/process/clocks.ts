// Replaces the clocks and the sources of random numbers, for good, as soon as stopcheck is loaded. A module that keeps
// `Date.now` or `Math.random` in a variable then has ours. Outside a run, each does what the original does.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { currentOwner } from "./owner.ts";
import { replace, substitute } from "./substitute.ts";

/** Where every run's clock starts. */
const EPOCH = Date.UTC(2026, 0, 1);

const date = new Proxy(Date, {
  construct(target, args, subclass): object {
    const owner = args.length === 0 ? currentOwner() : undefined;
    return Reflect.construct(target, owner ? [EPOCH + owner.elapsed()] : args, subclass === date ? target : subclass);
  },
  apply: (): string => new date().toString(),
});
substitute(Date, "now", (owner) => Math.floor(EPOCH + owner.elapsed()));
replace(Date.prototype, "constructor", date);
replace(globalThis, "Date", date);
substitute(performance, "now", (owner) => owner.elapsed());
substitute(process, "uptime", (owner) => owner.elapsed() / 1e3);
substitute(process.hrtime, "bigint", (owner) => BigInt(Math.round(owner.elapsed() * 1e6)));
substitute(process, "hrtime", (owner, _real, [since]) => {
  const ms = owner.elapsed() - (Array.isArray(since) ? since[0] * 1e3 + since[1] / 1e6 : 0);
  return [Math.floor(ms / 1e3), Math.round((ms % 1e3) * 1e6)];
});

substitute(Math, "random", (owner) => owner.random.number());
for (const source of [crypto, globalThis.crypto]) substitute(source, "randomUUID", (owner) => owner.random.uuid());
syncBuiltinESMExports();
