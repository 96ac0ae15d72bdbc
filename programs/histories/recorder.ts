import type { Step } from "../../checker/step.ts";
import { usersLines } from "../../sandbox/call-sites.ts";
import type { Rules } from "../environment/rules.ts";
import type { Cancel, Environment } from "../environment/state.ts";
import type { Origin, ProcessRequest, Wake } from "../seam.ts";
import { type Histories, History, requireAlike } from "./history.ts";
import { type Event, wakesKey } from "./reaction.ts";

/** With the offers and calls, these are the requests that have a line of the user's behind them. */
const STARTS: readonly ProcessRequest["type"][] = ["start-timer", "record", "append"];

/** Writes what one execution does into the tree of histories. It is told of everything in the order of its happening. */
export class Recorder {
  /** The history at the last point. */
  history: History;
  /** Set while the step under way is watched for the offsets at which a cancel could make a difference. */
  #distinct: number[] | undefined;
  readonly #rules: Rules;
  readonly #histories: Histories;
  /** What set the process going since the last point, and the environment then. */
  #cause: { readonly key: string; readonly environment: Environment } | undefined;
  #events: Event[] = [];
  /** Set while the step under way is watched for its lines. */
  #lines: string | undefined;
  #timed = false;
  #opening = false;
  #microtasks = 0;
  #requested = false;
  #measured: number | undefined;

  constructor(rules: Rules, histories: Histories, root: History) {
    this.#rules = rules;
    this.#histories = histories;
    this.history = root;
  }

  get watching(): boolean {
    return this.#distinct !== undefined;
  }

  /** `interruptible`: a cancel could come among the microtasks that follow. */
  woke(wakes: readonly Wake[], environment: Environment, interruptible: boolean, notesLines: boolean): void {
    const key = wakesKey(wakes);
    this.#begin(key, environment);
    this.#opening = true;
    const known = this.history.after(key);
    if (notesLines && (known.length !== 1 || known[0]?.lines === undefined)) this.#lines = "";
    if (interruptible && (known.length !== 1 || known[0]?.microtasks.count === undefined)) this.#distinct = [];
  }

  /** The offset of an interrupted step has been picked. */
  placed(offset: Step, environment: Environment): void {
    this.#begin(offset.id, environment);
    this.#lines = "";
  }

  requested(request: ProcessRequest, origin: Origin | undefined, wakes: readonly Wake[]): void {
    this.#requested = true;
    if (this.#lines !== undefined && ("ways" in request || STARTS.includes(request.type))) this.#lines += usersLines();
    const run = origin?.run;
    const heard = wakes.length === 0 ? undefined : wakesKey(wakes);
    this.#events.push({ type: "request", request, origin: run === undefined ? undefined : { run }, heard });
  }

  /** Set-up has taken a step within the one that is under way. */
  moved(wakes: readonly Wake[]): void {
    this.#events.push({ type: "move", heard: wakesKey(wakes) });
    this.#timed = false;
  }

  readClock(now: number): void {
    if (!this.#timed) this.#events.push({ type: "time", now });
    this.#timed = true;
  }

  cancelled({ source, withinStep = false }: Cancel): void {
    this.#events.push({ type: "cancel", source, withinStep });
  }

  /** The synchronous part of the step is over, if it was not already. */
  endOpening(): void {
    if (this.#opening) this.#events.push({ type: "microtasks" });
    this.#opening = false;
  }

  /** While `watching`. `sensitive`: the program could tell whether an abort came before or after the last microtask. */
  beforeMicrotask(sensitive: boolean): void {
    if (this.#microtasks === 0 || sensitive || this.#requested) this.#distinct?.push(this.#microtasks);
    this.#microtasks += 1;
    this.#requested = false;
  }

  measured(microtasks: number): void {
    this.#measured = microtasks;
  }

  /** The history that the step under way leads to if no cancel comes, if that is known. */
  uninterrupted(): History | undefined {
    const cause = this.#cause;
    return cause && this.history.follow(this.#rules, cause.key, cause.environment)?.history;
  }

  /** The execution is at a point, in this environment. Throws a `Difference` if an earlier one did not get here alike. */
  arrive({ clock }: Environment): History {
    if (this.#cause) {
      const reaction = this.#histories.reactionOf(this.#events);
      const timing = clock.timers.length + clock.immediates.length > 0;
      this.history = this.#histories.record(this.history, this.#cause.key, reaction, timing);
      this.history.lines ??= this.#lines;
      // A step that was not watched may turn out to be a new history. Its offsets must not depend on that chance.
      if (this.#measured !== undefined && this.#distinct)
        this.history.microtasks.measure(this.#measured, this.#distinct);
    } else if (this.#events.length > 0) this.#stray();
    this.#begin(undefined);
    return this.history;
  }

  /** The same, for the point at which the offset of an interrupted step is picked. */
  arriveAtMidpoint(): void {
    const plain = this.uninterrupted();
    const opening = this.#histories.reactionOf(this.#events.slice(0, -1));
    if (plain) requireAlike(plain.reaction.opening ?? plain.reaction, opening);
    if (plain?.reaction.opening === opening) this.history = plain.midpoint;
    else this.#stray();
    this.#begin(undefined);
  }

  /** The execution has left the tree, in a way that no wake explains. The rest of it is compared with nothing. */
  #stray(): void {
    this.#histories.revisions += 1;
    this.history = new History();
  }

  #begin(key: string | undefined, environment?: Environment): void {
    this.#cause = key === undefined || environment === undefined ? undefined : { key, environment };
    if (this.#events.length > 0 || key !== undefined) this.#events = [];
    this.#distinct = this.#measured = this.#lines = undefined;
    this.#timed = this.#opening = false;
    this.#microtasks = 0;
  }
}
