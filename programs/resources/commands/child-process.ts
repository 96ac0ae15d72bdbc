// Joins Node's own `ChildProcess` to a command, in place of the native handle. So `exec`, `kill`, a `signal`, a `timeout`
// and the events are all Node's. It uses the private fields `_handle`, `_closesNeeded` and `_closesGot`.
import type { ChildProcess } from "node:child_process";
import type { Parent } from "../../process/parent.ts";
import { hangUp } from "./channel.ts";
import type { Link } from "./command.ts";
import type { SpawnOptions } from "./command-line.ts";
import { Pipes } from "./pipes.ts";

interface Internals {
  _handle: { onexit(code: number, signal: string): void };
  _closesNeeded: number;
  _closesGot: number;
}

/** What each descriptor is. Node's native part would fill in these defaults. */
export function stdioOf({ stdio = "pipe" }: SpawnOptions): unknown[] {
  const given: readonly unknown[] = Array.isArray(stdio) ? stdio : [stdio || "pipe", stdio || "pipe", stdio || "pipe"];
  return Array.from({ length: Math.max(3, given.length) }, (_, fd) => given[fd] ?? (fd < 3 ? "pipe" : "ignore"));
}

/** `kill` sends a signal to the child, and returns libuv's number of the error. */
export function adopt(
  child: ChildProcess,
  options: SpawnOptions,
  parent: Parent,
  kill: (signal: number) => number,
): Link {
  const inner = child as ChildProcess & Internals;
  const { onexit } = inner._handle;
  // A handle that was never started is never collected, and would keep the whole run in memory.
  for (const key of Reflect.ownKeys(inner._handle)) Reflect.deleteProperty(inner._handle, key);
  let hasRef = true;
  const setRef = (value: boolean) => (): void => {
    hasRef = value;
  };
  const pipes = new Pipes(
    parent,
    stdioOf(options).map((kind) => kind === "pipe" || kind === "overlapped"),
  );
  const [stdin, stdout, stderr] = pipes.streams;
  Object.assign(child, {
    ...{ stdin, stdout, stderr, stdio: [...pipes.streams], spawnfile: options.file, spawnargs: options.args ?? [] },
    _handle: { onexit, kill, close() {}, ref: setRef(true), unref: setRef(false) },
  });
  for (const stream of pipes.open) {
    inner._closesNeeded += 1;
    stream.on(
      "close",
      () => ++inner._closesGot === inner._closesNeeded && child.emit("close", child.exitCode, child.signalCode),
    );
  }
  process.nextTick(() => child.emit("spawn"));
  return {
    parent,
    pipes,
    hasRef: () => hasRef,
    exited({ code = 0, signal = "" }): void {
      hangUp(child);
      onexit(code, signal);
    },
  };
}
