import { writeSync } from "node:fs";
import type { MessagePort } from "node:worker_threads";
import { isInputError, messageOf } from "../checker/errors.ts";
import { stepLabel } from "../checker/step.ts";
import type { System } from "../properties/suite.ts";
import { printableLines } from "../report/terminal.ts";
import { Pulse } from "./pulse.ts";
import { type TaskContext, type Tasks, tasks } from "./tasks.ts";

const BEAT_MS = 50;
const MAX_OUTPUT = 10_000;
// Kept from load time, since a user's module may put a fake clock in their place.
const { setInterval, clearInterval } = globalThis;

export interface Request {
  readonly task: keyof Tasks;
  readonly input: unknown;
  readonly pulse: SharedArrayBuffer;
  readonly port: MessagePort;
}

/** An error crosses threads without its class, so bad input is sent as a message. */
export type Reply = { readonly output: unknown } | { readonly refusal: string };

let printed = 0;

/** What users' code prints goes to stderr, clear of the results. Thousands of runs would repeat it, so it is capped. */
function divert(chunk: string | Uint8Array, ...rest: unknown[]): boolean {
  if (printed < MAX_OUTPUT) {
    const text = Buffer.from(chunk).toString().slice(0, MAX_OUTPUT);
    printed += text.length;
    const end = printed < MAX_OUTPUT ? "" : "\n(Further output of the checked code is not shown.)\n";
    try {
      writeSync(2, printableLines(text) + end);
    } catch {
      // A closed or full stderr must not change what the checked code does.
    }
  }
  for (const callback of rest) if (typeof callback === "function") queueMicrotask(() => callback());
  return true;
}
process.stdout.write = divert;
process.stderr.write = divert;

/** Notes each step of real code, so that the main thread can tell the schedule on which it got stuck. */
function traced(system: System, pulse: Pulse): System {
  const open: System["open"] = () => {
    const session = system.open();
    if (session.space !== undefined) return session;
    const run = session.run.bind(session);
    session.run = (scheduler, options) => {
      pulse.startRun();
      return run((point) => {
        const step = scheduler(point);
        pulse.beat();
        if (step !== undefined) pulse.took(stepLabel(step.name));
        return step;
      }, options);
    };
    return session;
  };
  return { open };
}

/** The entry of a worker thread: runs one task, and gives signs of life for as long as its event loop turns. */
export default async function work({ task, input, pulse: buffer, port }: Request): Promise<Reply> {
  const pulse = new Pulse(buffer);
  const stop = new AbortController();
  const beat = (): void => {
    if (pulse.phase === "running") pulse.beat();
    if (pulse.stopRequested) stop.abort();
  };
  const context: TaskContext = {
    signal: stop.signal,
    tell(news) {
      beat();
      port.postMessage(news);
    },
    watch(system) {
      pulse.enter("running");
      return traced(system, pulse);
    },
  };
  const timer = setInterval(beat, BEAT_MS);
  pulse.enter("loading");
  try {
    return { output: await tasks[task](input as never, context) };
  } catch (error) {
    if (isInputError(error)) return { refusal: messageOf(error) };
    throw error;
  } finally {
    clearInterval(timer);
  }
}
