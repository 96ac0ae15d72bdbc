// `world.otherRun`: work that shares the process with the run, and that the cancel is not meant for.
import { blindSpot, bound, seen } from "../../checker/caveat.ts";
import { stepId } from "../../checker/step.ts";
import type { OtherRun } from "../../models/program-facts.ts";
import { callable, never } from "../process/arguments.ts";
import type { RunWatcher } from "../process/contexts.ts";
import { fromWorld, hasCause } from "../process/endings.ts";
import type { Process } from "../process/process.ts";
import type { Attachment, Port } from "../resources/port.ts";
import type { Call, Offer, ProcessRequest, Wake } from "../seam.ts";
import { type Progress, progressOf } from "./early-ends.ts";

/** Stands for a wait that was refused before it had a name. */
const UNNAMED = "";

const VERBS = { running: "starts", resolved: "ends", rejected: "fails", aborted: "is aborted" };

/** What a wait is about. A retry has the same subject. */
function subjectOf(request: Offer | Call): string {
  if (request.type !== "offer") return request.call;
  const step = request.ways[0]?.step;
  return step?.call ?? step?.label ?? (step ? stepId(step) : UNNAMED);
}

/** A piece of a run's work, in words. Undefined for a request that only reports on the work. */
function workOf(request: ProcessRequest): string | undefined {
  if ("ways" in request) return `${request.type} ${subjectOf(request)}`;
  if (request.type === "start-timer") return request.type;
  const fact = request.type === "record" ? request.fact : undefined;
  return fact?.type === "dispatch" || fact?.type === "commit" ? `${fact.type} ${fact.call}` : undefined;
}

/** An error that is written by hand often quotes its cause and does not keep it. */
const quotes = (error: unknown, reason: unknown): boolean =>
  reason instanceof Error &&
  [error, Object(error).message].some((text) => typeof text === "string" && text.includes(reason.message));

/**
 * Decides whether one other run ended because of the cancel. A shared controller has a reason of its own, a client wraps
 * that in its own error, and the work may catch it. So the error alone does not tell, and the run's waits are watched.
 */
class Watcher implements RunWatcher {
  readonly label: string;
  readonly #process: Process;
  readonly #timers = new Set<number>();
  /** Whether a timer of its own has fired, which could explain an abort. */
  #hadTimer = false;
  /** The waits that were aborted from outside after the cancel, and have not been begun again. */
  readonly #cutOff = new Set<string>();
  readonly #waits = new Set<number>();
  /** Is told each piece of work that the run begins, and each answer that it gets, until the run ends. */
  progress: Progress | undefined;

  constructor(label: string, process: Process) {
    this.label = label;
    this.#process = process;
    this.progress = progressOf(process, label);
  }

  sawRequest(request: ProcessRequest): void {
    const work = workOf(request);
    if (work) this.progress?.goesOn(work);
    if (request.type === "start-timer" && request.delay !== undefined) this.#timers.add(request.timer);
    if (!("ways" in request) || (request.type === "offer" && request.lasting)) return;
    this.#waits.add(request.wait);
    this.#cutOff.delete(subjectOf(request));
    this.#cutOff.delete(UNNAMED);
  }

  beforeWake(wake: Wake): void {
    const ownTimer = wake.type === "timer" && this.#timers.has(wake.timer);
    this.#hadTimer ||= ownTimer;
    if (ownTimer) this.progress?.goesOn("timer");
    if (wake.type === "answer" && this.#waits.has(wake.wait)) this.progress?.goesOn(wake.answer);
  }

  sawAbort(reason: unknown, ended?: { readonly request: Offer | Call; readonly byItself: boolean }): void {
    if (!this.#process.cancel.arrived) return;
    const explained = Object(reason).name === "TimeoutError" || (ended ? ended.byItself : this.#hadTimer);
    if (this.#hasCancelIn(reason) || !explained) this.#cutOff.add(ended ? subjectOf(ended.request) : UNNAMED);
  }

  /** Whether the work has caught the cancel's abort and given it back as its result, or as a field of that. */
  returnsCancel(value: unknown): boolean {
    const fields = Object.values(Object.getOwnPropertyDescriptors(typeof value === "object" ? Object(value) : {})).map(
      (field) => field.value,
    );
    return this.#process.cancel.arrived && [value, ...fields].some((part) => this.#hasCancelIn(part));
  }

  get wasCutOff(): boolean {
    return this.#cutOff.size > 0;
  }

  /** With no fault and no timer of its own to explain a rejection that follows the cancel, the cancel is its cause. */
  blamesCancel(error: unknown): boolean {
    const explained = this.#hadTimer || this.#process.faults.hadBadAnswer;
    return this.#process.cancel.arrived && (this.wasCutOff || this.#hasCancelIn(error) || !explained);
  }

  #hasCancelIn(error: unknown): boolean {
    const { reason } = this.#process.cancel;
    return reason !== undefined && hasCause(error, (each) => each === reason || quotes(each, reason));
  }
}

/** The other runs of one execution. */
export function otherRuns(port: Port): Attachment {
  const { process } = port;
  let watchers: Watcher[] = [];
  let runs: readonly OtherRun[] = [];

  function show(changed: readonly OtherRun[]): void {
    runs = changed;
    const plain = runs.map(({ label, state }) => ({ label, state }));
    port.show("otherRuns", plain, runs);
  }

  function start<T>(name: string, work: (signal: AbortSignal) => T | PromiseLike<T>): Promise<T> {
    let label = name;
    for (let count = 2; watchers.some((other) => other.label === label); count++) label = `${name} ${count}`;
    const run = new Watcher(label, process);
    const entry: OtherRun = { label, state: "running", ...port.place };
    const end = (state: "resolved" | "rejected" | "aborted"): void => {
      run.progress = undefined;
      show(runs.map((other) => (other === entry ? { ...entry, state } : other)));
      port.tell(`the other run "${label}" ${VERBS[state]}`);
    };
    watchers.push(run);
    show([...runs, entry]);
    port.tell(`the other run "${label}" ${VERBS.running}`);
    port.caveat(seen("other run"));
    port.caveat(bound("run-of-request", "a request belongs to the run whose code, or whose promise or timer, made it"));
    port.caveat(blindSpot("quiet-run", "another run that gives up quietly"));
    const { signal } = new AbortController();
    const working = process.contexts.start({ run }, () => new Promise<T>((resolve) => resolve(work(signal))));
    const result = working.then(
      (value) => {
        run.progress?.returns();
        end(run.wasCutOff || run.returnsCancel(value) ? "aborted" : "resolved");
        return value;
      },
      (error) => {
        const aborted = run.blamesCancel(error);
        end(aborted ? "aborted" : "rejected");
        // Nobody has to catch a normal end. Any other error is the program's, like every unhandled rejection.
        if (aborted || process.isNormalEnd(error)) result.catch(() => {});
        throw aborted && error instanceof Error ? fromWorld(error) : error;
      },
    );
    return result;
  }

  return {
    world: {
      otherRun: (label, work) =>
        port.use("otherRun", label, () => start(label, callable("The second argument", work))) ?? never(),
    },
    beforeWake(wake) {
      if (wake.type === "crash" && watchers.length > 0) {
        watchers = [];
        show(runs.filter(({ state }) => state !== "running"));
      }
      for (const watcher of watchers) watcher.beforeWake(wake);
    },
  };
}
