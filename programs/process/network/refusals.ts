// Whatever else could reach a network is refused. A search makes thousands of runs, which must not touch a real service.
import { createRequire } from "node:module";
import { PassThrough } from "node:stream";
import { currentOwner } from "../owner.ts";
import { type Restore, replace, type Substitute, substitute } from "../substitute.ts";

// These modules are loaded only once a program runs.
const require = createRequire(import.meta.url);

const refusing =
  (what: string): Substitute =>
  (owner) => {
    throw owner.refuseProtocol(what);
  };

const refuseAll = (target: object, keys: readonly string[], what: string): Restore[] =>
  keys.map((key) => substitute(target, key, refusing(what)));

function refuseNew(target: object, key: string, what: string): Restore {
  const original: unknown = Reflect.get(target, key);
  if (typeof original !== "function") return () => {};
  const construct: ProxyHandler<typeof original>["construct"] = (...args) => {
    const owner = currentOwner();
    if (owner) throw owner.refuseProtocol(what);
    return Reflect.construct(...args);
  };
  return replace(target, key, new Proxy(original, { construct }));
}

let http2Session: object | undefined;

/** Node does not export the class of its HTTP/2 sessions, so one is made on a stream that leads nowhere. */
function http2SessionPrototype(http2: typeof import("node:http2")): object {
  const session = http2.connect("http://localhost", { createConnection: () => new PassThrough() });
  session.on("error", () => {}).destroy();
  return Object.getPrototypeOf(session);
}

export function refuseOtherProtocols(): Restore[] {
  const childProcess: typeof import("node:child_process") = require("node:child_process");
  const dgram: typeof import("node:dgram") = require("node:dgram");
  const dns: typeof import("node:dns") = require("node:dns");
  const http2: typeof import("node:http2") = require("node:http2");
  const { Socket }: typeof import("node:net") = require("node:net");
  const workerThreads: typeof import("node:worker_threads") = require("node:worker_threads");
  const dropWrite: Substitute = (owner, real, args, socket) => {
    if (socket === process.stdout || socket === process.stderr) return real();
    owner.refuseProtocol("a real socket that was already open");
    // An error here would destroy a connection that the program shares with the host.
    return (args.at(-1) as () => void)();
  };
  const queries = (target: object): string[] =>
    Object.getOwnPropertyNames(target).filter((key) => /^(lookup|resolve|reverse)/.test(key));
  http2Session ??= http2SessionPrototype(http2);
  return [
    substitute(Socket.prototype, "connect", (owner, _real, _args, socket) => {
      const error = owner.refuseProtocol("a network connection of its own, as to a database");
      if (socket instanceof Socket) process.nextTick(() => socket.destroy(error));
      return socket;
    }),
    substitute(Socket.prototype, "_write", dropWrite),
    substitute(Socket.prototype, "_writev", dropWrite),
    ...refuseAll(http2, ["connect"], "HTTP/2"),
    ...refuseAll(http2Session, ["request"], "HTTP/2"),
    ...refuseAll(dgram, ["createSocket"], "UDP"),
    ...refuseAll(dgram.Socket.prototype, ["send", "connect", "bind"], "UDP"),
    ...[dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype].flatMap((target) =>
      refuseAll(target, queries(target), "DNS"),
    ),
    ...refuseAll(childProcess.ChildProcess.prototype, ["spawn"], "a child process"),
    ...refuseAll(
      childProcess,
      ["spawn", "exec", "execFile", "fork", "spawnSync", "execSync", "execFileSync"],
      "a child process",
    ),
    refuseNew(workerThreads, "Worker", "a worker thread"),
  ];
}
