// Replaces, while programs run, the globals that would let one reach a real network or end the checker's process.
import { syncBuiltinESMExports } from "node:module";
import "./time/clocks.ts";
import "./log-thread.ts";
import "./network/fetch.ts";
import "./network/undici-clients.ts";
import { sealDisk } from "./disk/binding.ts";
import "./disk/sqlite.ts";
import "./disk/whole-calls.ts";
import { sealListeners } from "./listeners.ts";
import { interceptNodeHttp } from "./network/node-http.ts";
import { refuseOtherProtocols } from "./network/refusals.ts";
import { makeOwn } from "./own-process.ts";
import { asHost, currentOwner } from "./owner.ts";
import { type Restore, type Substitute, substitute } from "./substitute.ts";
import { watchRealClocks } from "./time/real-clocks.ts";

/** How the Google SDK warns, for every new client, that two of the placeholders for keys are set. */
const BOTH_KEYS = "Both GOOGLE_API_KEY and GEMINI_API_KEY are set. Using GOOGLE_API_KEY.";

/** Node holds these signals weakly, and drops a timer or a source whenever one is collected. */
const keepSignal: Substitute = (owner, real) => owner.keep(real());

/** Intercepts a program's uncaught errors. With a listener, the host's own listeners would hear them too, and exit. */
function catchEscapes(): Restore {
  const caught = new WeakSet<object>();
  const apply = (emit: typeof process.emit, self: unknown, args: unknown[]): unknown => {
    const [event, error, promise] = args;
    if (event === "rejectionHandled" && caught.has(Object(error))) return true;
    if (event !== "unhandledRejection" && event !== "uncaughtException") return Reflect.apply(emit, self, args);
    const owner = currentOwner();
    owner?.escaped(event, error);
    if (owner) caught.add(Object(promise));
    return owner !== undefined || Reflect.apply(emit, self, args);
  };
  // A package that hooks the exit would put back the `emit` that it found as it loaded.
  return makeOwn("emit", { value: new Proxy(process.emit, { apply }) }, true);
}

function install(): Restore[] {
  const print = (key: keyof Console & string): Restore =>
    substitute(console, key, ({ main }, real, args) => {
      if (args[0] === BOTH_KEYS) return undefined;
      return main ? Reflect.apply(main.console[key] as () => void, main.console, args) : asHost(real);
    });
  const write = (name: "stdout" | "stderr"): Restore =>
    substitute(process[name], "write", ({ main }, real, args) =>
      main ? Reflect.apply(process[name].write, process[name], args) : asHost(real),
    );
  return [
    substitute(AbortSignal, "timeout", keepSignal),
    substitute(AbortSignal, "any", (owner, real, [sources]) => {
      const signal = owner.keep(real() as AbortSignal);
      owner.leaks.watchDerived(signal, [...(sources as Iterable<AbortSignal>)]);
      return signal;
    }),
    interceptNodeHttp(),
    ...watchRealClocks(),
    substitute(process, "exit", (owner, _real, [code]) =>
      owner.main
        ? owner.main.exit(code)
        : owner.refuse("called process.exit", "Return from the program instead, or run its module with world.start."),
    ),
    // Output is real I/O, under a test runner even a remote call, but nothing waits for it.
    ...(["log", "info", "warn", "error", "debug", "trace", "table", "dir"] as const).map(print),
    ...(["stdout", "stderr"] as const).map(write),
    catchEscapes(),
  ];
}

/** V8 compiles WebAssembly on another thread, and would settle its promise outside any step. */
function compileAtOnce(): void {
  const { Module, Instance } = WebAssembly;
  substitute(WebAssembly, "compile", async (_owner, _real, [bytes]) => new Module(bytes as BufferSource));
  substitute(WebAssembly, "instantiate", async (_owner, _real, [source, imports]) => {
    const module = source instanceof Module ? source : new Module(source as BufferSource);
    const instance = new Instance(module, imports as WebAssembly.Imports);
    return module === source ? instance : { module, instance };
  });
}

/** These stay for good, since something outside may wake a run's code after its check. The host's calls pass through. */
function seal(): void {
  sealDisk();
  sealListeners();
  // Node has none if it is started with --jitless.
  if ("WebAssembly" in globalThis) compileAtOnce();
  refuseOtherProtocols();
}

let sealed = false;
let installed: Restore[] | undefined;

export function takeOverGlobals(): void {
  if (installed) return;
  if (!sealed) seal();
  sealed = true;
  installed = install();
  syncBuiltinESMExports();
}

export function restoreGlobals(): void {
  if (!installed) return;
  for (const restore of installed.reverse()) restore();
  installed = undefined;
  syncBuiltinESMExports();
}
