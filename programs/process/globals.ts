// Replaces the globals that would let a program see real time, real randomness or a real network.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { Socket } from "node:net";
import { asHost, currentOwner, type Owner, ownerOfError, tracking } from "./owner.ts";

/** Where every run's clock starts. */
const EPOCH = Date.UTC(2026, 0, 1);

type Restore = () => void;
/** What a program gets in place of a function. `real` makes the call as it was. */
type Substitute = (owner: Owner, real: () => unknown, args: unknown[], self: unknown) => unknown;

function replace(target: object, key: string, value: unknown): Restore {
  const before = Object.getOwnPropertyDescriptor(target, key);
  Object.defineProperty(target, key, { value, writable: true, configurable: true, enumerable: before?.enumerable });
  return () => {
    // A replacement that someone made on top of ours is theirs to undo.
    if (Reflect.get(target, key) !== value) return;
    if (before) Object.defineProperty(target, key, before);
    else Reflect.deleteProperty(target, key);
  };
}

/** Replaces a function for programs alone: any other caller, now or after the restore, reaches the original. */
function substitute(target: object, key: string, instead: Substitute): Restore {
  const original: unknown = Reflect.get(target, key);
  if (typeof original !== "function") return () => {};
  const apply = (_: unknown, self: unknown, args: unknown[]): unknown => {
    const owner = currentOwner();
    const real = (): unknown => Reflect.apply(original, self, args);
    return owner ? instead(owner, real, args, self) : real();
  };
  return replace(target, key, new Proxy(original, { apply }));
}

function virtualTime(): Restore[] {
  const date = new Proxy(Date, {
    construct(target, args, subclass): object {
      const owner = args.length === 0 ? currentOwner() : undefined;
      return Reflect.construct(target, owner ? [EPOCH + owner.elapsed()] : args, subclass);
    },
    apply: (): string => new date().toString(),
  });
  const nanoseconds = (owner: Owner): bigint => BigInt(Math.round(owner.elapsed() * 1e6));
  return [
    substitute(Date, "now", (owner) => Math.floor(EPOCH + owner.elapsed())),
    replace(Date.prototype, "constructor", date),
    replace(globalThis, "Date", date),
    substitute(performance, "now", (owner) => owner.elapsed()),
    substitute(process.hrtime, "bigint", nanoseconds),
    substitute(process, "hrtime", (owner, _real, [since]) => {
      const ms = owner.elapsed() - (Array.isArray(since) ? since[0] * 1e3 + since[1] / 1e6 : 0);
      return [Math.floor(ms / 1e3), Math.round((ms % 1e3) * 1e6)];
    }),
    // Node holds these signals weakly, and drops the timer whenever one is collected.
    substitute(AbortSignal, "timeout", kept),
    substitute(AbortSignal, "any", kept),
  ];
}

function kept(owner: Owner, real: () => unknown): unknown {
  const value = real();
  owner.keep(value);
  return value;
}

function noNetwork(): Restore[] {
  const refuseWrite: Substitute = (owner, real, _args, socket) => {
    if (socket !== process.stdout && socket !== process.stderr) owner.refuse("wrote to a real socket");
    return real();
  };
  return [
    substitute(globalThis, "fetch", (owner) => {
      owner.refuse("called the real global fetch", "Give the code world.fetch instead.");
      return Promise.reject(new TypeError("fetch failed: a checked program must use world.fetch"));
    }),
    // A search makes thousands of runs, which must not reach a real service.
    substitute(Socket.prototype, "connect", (owner, _real, _args, socket) => {
      owner.refuse("was refused a real network connection");
      if (socket instanceof Socket) process.nextTick(() => socket.destroy(new Error("Refused by stopcheck")));
      return socket;
    }),
    substitute(Socket.prototype, "_write", refuseWrite),
    substitute(Socket.prototype, "_writev", refuseWrite),
  ];
}

/** Intercepts a program's uncaught errors. With a listener, the host's own listeners would hear them too, and exit. */
function catchEscapes(): Restore {
  const caught = new WeakSet<object>();
  const apply = (emit: typeof process.emit, self: unknown, args: unknown[]): unknown => {
    const [event, error, promise] = args;
    if (event === "rejectionHandled" && caught.has(Object(error))) return true;
    if (event !== "unhandledRejection" && event !== "uncaughtException") return Reflect.apply(emit, self, args);
    const owner = ownerOfError(event);
    owner?.escaped(event, error);
    if (owner) caught.add(Object(promise));
    return owner !== undefined || Reflect.apply(emit, self, args);
  };
  return replace(process, "emit", new Proxy(process.emit, { apply }));
}

function install(): Restore[] {
  const forHost: Substitute = (_owner, real) => asHost(real);
  const uuid: Substitute = (owner) => owner.random.uuid();
  return [
    ...virtualTime(),
    ...noNetwork(),
    substitute(process, "exit", (owner) => {
      owner.refuse("called process.exit", "Return from the program instead.");
      throw new Error("A checked program cannot exit the process.");
    }),
    substitute(Math, "random", (owner) => owner.random.number()),
    substitute(crypto, "randomUUID", uuid),
    substitute(globalThis.crypto, "randomUUID", uuid),
    // Output is real I/O, under a test runner even a remote call, but nothing waits for it.
    ...["log", "info", "warn", "error", "debug", "trace", "table", "dir"].map((key) =>
      substitute(console, key, forHost),
    ),
    ...[process.stdout, process.stderr].map((stream) => substitute(stream, "write", forHost)),
    catchEscapes(),
  ];
}

let installed: Restore[] | undefined;

export function takeOverGlobals(): void {
  if (installed) return;
  installed = install();
  syncBuiltinESMExports();
  tracking.enable();
}

export function restoreGlobals(): void {
  if (!installed) return;
  tracking.disable();
  for (const restore of installed.reverse()) restore();
  installed = undefined;
  syncBuiltinESMExports();
}
