import { channel } from "node:diagnostics_channel";
import { writeSync } from "node:fs";
import type { MessagePort } from "node:worker_threads";
import { type StepName, stepLabel } from "../../checker/step.ts";
import { isInputError } from "../../checker/support/errors.ts";
import { memo } from "../../checker/support/memo.ts";
import { printableLines } from "../../report/terminal.ts";
import { Heartbeat } from "./heartbeat.ts";
import { errorText, type TaskContext, type Tasks, tasks } from "./tasks.ts";

const BEAT_MS = 50;
/** Code that logs its errors prints a stack for each fault, which would bury the stories. */
const MAX_OUTPUT = process.env.STOPCHECK_DEBUG ? 100_000 : 2000;
/** Other control sequences are shown as text. */
const COLOUR = new RegExp(`${"\u001b"}\\[[\\d;]*m`, "g");
// Kept from load time, since a user's module may put a fake clock in their place.
const { setInterval, clearInterval } = globalThis;

export interface Request {
  readonly task: keyof Tasks;
  readonly input: unknown;
  readonly heartbeat: SharedArrayBuffer;
  readonly port: MessagePort;
}

/** An error crosses threads without its class, so bad input is sent as a message. */
export type Reply = { readonly output: unknown } | { readonly inputError: string };

let printed = 0;
let runs = 0;
/** For each text that has been printed, the number of the run that first printed it. */
const firstRuns = new Map<string, number>();

/**
 * What users' code prints goes to stderr, clear of the results. Thousands of runs would repeat it, so
 * a line that an earlier run printed is left out, and the rest is capped.
 */
function writeToStderr(chunk: string | Uint8Array, ...rest: unknown[]): boolean {
  const text = printed < MAX_OUTPUT ? Buffer.from(chunk).toString().slice(0, MAX_OUTPUT) : "";
  const isRepeated = text.endsWith("\n") && memo(firstRuns, text, () => runs) < runs;
  if (text !== "" && !isRepeated) {
    printed += text.length;
    const end =
      printed < MAX_OUTPUT
        ? ""
        : "\n(Further output of the checked code is not shown. STOPCHECK_DEBUG=1 shows more.)\n";
    try {
      writeSync(2, printableLines(text.replace(COLOUR, "")) + end);
    } catch {
      // A closed or full stderr must not change what the checked code does.
    }
  }
  for (const callback of rest) if (typeof callback === "function") queueMicrotask(() => callback());
  return true;
}
process.stdout.write = writeToStderr;
process.stderr.write = writeToStderr;

/** A running program publishes here: an empty message when a run starts, and then the name of each step. */
const steps = channel("stopcheck:step");
/** A run publishes true here when it starts to load one module, and false after it. */
const loads = channel("stopcheck:load");

/** The entry of a worker thread: runs one task, and gives signs of life for as long as its event loop turns. */
export default async function work({ task, input, heartbeat: buffer, port }: Request): Promise<Reply> {
  const heartbeat = new Heartbeat(buffer);
  const stop = new AbortController();
  // A program can wait for ever while the event loop keeps turning. So once one runs, only its steps count as progress.
  let stepping = false;
  const beat = (): void => {
    if (heartbeat.phase === "running" && !stepping) heartbeat.beat();
    if (heartbeat.stopRequested) stop.abort();
  };
  const context: TaskContext = {
    signal: stop.signal,
    send(update) {
      // A search that answers from memory takes no steps, but it does report its progress.
      heartbeat.beat();
      beat();
      port.postMessage(update);
    },
    loaded: () => heartbeat.enter("running"),
  };
  const onStep = (step: unknown): void => {
    stepping = true;
    if (step) heartbeat.recordStep(stepLabel(step as StepName));
    else {
      heartbeat.startRun();
      runs += 1;
    }
  };
  const onLoad = (starts: unknown): void => {
    if (stepping) heartbeat.enter(starts ? "loading" : "running");
  };
  steps.subscribe(onStep);
  loads.subscribe(onLoad);
  const timer = setInterval(beat, BEAT_MS);
  heartbeat.enter("loading");
  try {
    return { output: await tasks[task](input as never, context) };
  } catch (error) {
    if (isInputError(error)) return { inputError: errorText(error) };
    throw error;
  } finally {
    clearInterval(timer);
    steps.unsubscribe(onStep);
    loads.unsubscribe(onLoad);
  }
}
