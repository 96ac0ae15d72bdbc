// pino's transports, such as pino-pretty, run on a worker thread that the package `thread-stream` starts. A run can have no
// thread, and a log is the application's own bookkeeping. So within a run that package's class takes each line and drops it.
import { EventEmitter } from "node:events";
import Module from "node:module";
import { blindSpot } from "../checker/caveat.ts";
import { currentSeal } from "./owner.ts";
import { replace } from "./substitute.ts";

export const isLogThread = (file: string): boolean => /[\\/]node_modules[\\/]thread-stream[\\/]index\.js$/.test(file);

class DroppedLog extends EventEmitter {
  /** pino then does not wait for it as the process exits. */
  readonly closed = true;

  write(): boolean {
    return true;
  }

  flush(done?: () => void): void {
    if (done) process.nextTick(done);
  }

  end(): void {
    process.nextTick(() => ["finish", "close"].map((event) => this.emit(event)));
  }

  flushSync(): void {}
  ref(): void {}
  unref(): void {}
}

function construct(real: new (...args: unknown[]) => object, args: unknown[], subclass: () => unknown): object {
  const seal = currentSeal();
  if (seal === undefined) return Reflect.construct(real, args, subclass);
  seal.owner.caveat(blindSpot("log-thread", "what a logger's worker thread does with its lines"));
  return new DroppedLog();
}

const load: (this: Module, file: string) => void = Reflect.get(Module.prototype, "load");
replace(Module.prototype, "load", function (this: Module, file: string): void {
  load.call(this, file);
  if (isLogThread(file)) this.exports = new Proxy(this.exports, { construct });
});
