// Commands, sockets and servers go to the run. Whatever else could reach a network or another process is refused. A search makes thousands of runs, which must not
// touch a real service.

import type { ChildProcess } from "node:child_process";
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import type { Server as NetServer, Socket as NetSocket } from "node:net";
import { PassThrough } from "node:stream";
import type { CommandWorld, Seal } from "../owner.ts";
import {
  guarded,
  nativeModule,
  quietBuiltin,
  replace,
  type Substitute,
  substitute,
  substituteSealed,
} from "../substitute.ts";
import { isLoopback } from "./addresses.ts";

// These modules are loaded only once a program runs.
const require = createRequire(import.meta.url);

/** A package that is loading only fails, as on a machine with no network. What it does there is no part of any run. */
function refusal({ owner, loading }: Seal, what: string): Error {
  return loading
    ? new Error(`Refused by stopcheck: a package may not use ${what} as it loads`)
    : owner.refuseProtocol(what);
}

const refusing =
  (what: string) =>
  (seal: Seal): never => {
    throw refusal(seal, what);
  };

const commandsOf = (seal: Seal): CommandWorld =>
  seal.loading ? refusing("a child process")(seal) : seal.owner.intercepts.commands;

function refuseAll(target: object, keys: readonly string[], what: string): void {
  for (const key of keys) substituteSealed(target, key, refusing(what));
}

/** Node does not export the class of its HTTP/2 sessions, so one is made on a stream that leads nowhere. */
function http2SessionPrototype(http2: typeof import("node:http2")): object {
  const session = http2.connect("http://localhost", { createConnection: () => new PassThrough() });
  session.on("error", () => {}).destroy();
  return Object.getPrototypeOf(session);
}

/** Call it once. */
export function refuseOtherProtocols(): void {
  const childProcess: typeof import("node:child_process") = require("node:child_process");
  const dgram: typeof import("node:dgram") = require("node:dgram");
  const dns: typeof import("node:dns") = require("node:dns");
  const http2: typeof import("node:http2") = require("node:http2");
  const { Server, Socket }: typeof import("node:net") = require("node:net");
  const { Worker }: typeof import("node:worker_threads") = require("node:worker_threads");
  const dropWrite: Substitute = (owner, real, args, socket) => {
    if (socket === process.stdout || socket === process.stderr) return real();
    owner.refuseProtocol("a real socket that was already open");
    // An error here would destroy a connection that the program shares with the host.
    return (args.at(-1) as () => void)();
  };
  const queries = (target: object): string[] =>
    Object.getOwnPropertyNames(target).filter((key) => /^(lookup|resolve|reverse)/.test(key));
  substituteSealed(Socket.prototype, "connect", (seal, _real, args, socket) => {
    if (!seal.loading) seal.owner.intercepts.sockets.connect(socket as NetSocket, args);
    else process.nextTick(() => (socket as NetSocket).destroy(refusal(seal, "a network connection")));
    return socket;
  });
  substitute(require("node:tls"), "connect", (owner, _real, args) => owner.intercepts.sockets.connectSecurely(args));
  substitute(Socket.prototype, "_write", dropWrite);
  substitute(Socket.prototype, "_writev", dropWrite);
  substituteSealed(Server.prototype, "listen", (seal, _real, args, server) => {
    if (seal.loading) throw refusal(seal, "a server of its own");
    seal.owner.intercepts.sockets.listen(server as NetServer, args);
    return server;
  });
  refuseAll(http2, ["connect"], "HTTP/2");
  refuseAll(http2SessionPrototype(http2), ["request"], "HTTP/2");
  refuseAll(dgram, ["createSocket"], "UDP");
  refuseAll(dgram.Socket.prototype, ["send", "connect", "bind"], "UDP");
  for (const target of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype])
    refuseAll(target, queries(target), "DNS");
  // A server looks up its own name before it listens.
  substitute(dns, "lookup", (_owner, real, [host, options, callback = options]) => {
    if (!isLoopback(String(host))) return real();
    const found = Object(options).all ? [[{ address: "127.0.0.1", family: 4 }]] : ["127.0.0.1", 4];
    return process.nextTick(callback as () => void, null, ...found);
  });
  // Every way to start a command ends in one of these two, also through a reference that was taken long ago.
  substituteSealed(childProcess.ChildProcess.prototype, "spawn", (seal, _real, [options], child) =>
    commandsOf(seal).spawn(child as ChildProcess, options as never),
  );
  substituteSealed(nativeModule("spawn_sync"), "spawn", (seal, _real, [options]) =>
    commandsOf(seal).spawnSync(options as never),
  );
  // Its constructor begins with that of its parent class, whoever kept a reference to it.
  Object.setPrototypeOf(Worker, guarded(Object.getPrototypeOf(Worker), refusing("a worker thread")));
  // `process.kill` ends here. Signal 0 only asks whether a process exists.
  substituteSealed(process, "_kill", (seal, real, [pid, signal]) => {
    const result = seal.loading ? undefined : commandsOf(seal).kill(Number(pid), Number(signal));
    return result ?? (signal === 0 ? real() : refusing("a signal to a process outside the run")(seal));
  });
  refuseChangesToProcess();
}

/** Each of these would change the checker's own process, or write a file or run native code past the run's disk. */
function refuseChangesToProcess(): void {
  const members: readonly (readonly [name: string, target: object | undefined, keys: readonly string[]])[] = [
    ["process", process, ["chdir", "abort", "execve", "setuid", "setgid", "seteuid", "setegid", "setgroups"]],
    ["process.report", process.report, ["writeReport"]],
    ["os", require("node:os"), ["setPriority"]],
    ["v8", require("node:v8"), ["writeHeapSnapshot"]],
  ];
  for (const [name, target = {}, keys] of members) {
    for (const key of keys)
      substituteSealed(target, key, ({ owner }) =>
        owner.refuse(`called ${name}.${key}`, "That would reach outside the run. Leave it out of the checked code."),
      );
  }
  // A move to a folder that is missing, or to the working directory itself, changes nothing.
  substituteSealed(process, "chdir", (_seal, refuse, [folder]) => {
    if (realpathSync(`${folder}/`) !== process.cwd()) refuse();
  });
  // Node would write the cache by itself. 0 says that it could not be turned on.
  substituteSealed(require("node:module"), "enableCompileCache", () => ({ status: 0 }));
  for (const [name, keys] of [
    ["node:wasi", ["WASI"]],
    ["node:ffi", ["DynamicLibrary", "dlopen"]],
  ] as const) {
    const module = quietBuiltin(name) ?? {};
    const refuse = ({ owner }: Seal): never =>
      owner.refuse(`used ${name}`, "That can change real files. Wrap it in world.io().");
    for (const key of keys) if (key in module) replace(module, key, guarded(Reflect.get(module, key), refuse));
  }
}
