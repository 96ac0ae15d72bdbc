// `world.setup`, `world.stopWith` and the top levels of modules: what a process does before its run can be told to stop.
import { bound, doubt, guess, seen } from "../../checker/caveat.ts";
import { InputError } from "../../checker/support/errors.ts";
import type { TimerRequest } from "../../sandbox/time/timers.ts";
import type { ProcessRequest, Wake } from "../seam.ts";
import { keyOf } from "../seam.ts";
import type { ProcessCore } from "./supervisor.ts";

/** Set-up's requests are kept out of the ledger as those of another run are. This is its label. */
export const SET_UP = "set-up";

/** A timer in the background that has been set again this often counts as an interval. */
const ROUNDS = 3;

/** Is seen when a timer in the background has led to a dispatch. */
export const POLLED = "polled";

/** Is seen when some of a run's work could have met the cancel of `world.stopWith`. */
const STOPPABLE = seen("stoppable work");

const LATE_STOPS = ["cancel", "cancellable"].map((about) =>
  doubt(
    "late-stop",
    "In every run the work was over before world.stopWith was called, so no stop could meet it. Call world.stopWith before the work begins.",
    { subject: about, about, given: ["dispatch"], unless: [STOPPABLE.id] },
  ),
);

/** A timer that set-up or a top level started, or the work that such a timer has led to. */
interface Round {
  readonly delay: number | undefined;
  readonly count: number;
}

export class SetUp {
  /** Set while the work of `world.setup` runs in one fixed order. */
  isFixed = false;
  readonly #process: ProcessCore;
  /** How many set-ups and top levels are under way. */
  #depth = 0;
  /** By `keyOf`. */
  readonly #rounds = new Map<string, Round>();
  /** The round that the step under way belongs to. */
  #round: Round | undefined;
  /** The operations whose last dispatch was set-up's. */
  readonly #calls = new Set<string>();
  /** The waits and timers that the run itself began, by `keyOf`. */
  readonly #ofRun = new Set<string>();
  /** The waits for a request, a command, the disk or the like, by `keyOf`. */
  readonly #forWork = new Set<string>();
  /** Set from the call of `world.stopWith` until the cancel. */
  #awaitsStop = false;
  /** Whether the step under way goes on with what set-up or a top level began. */
  #isLeftover = false;
  #hasDispatched = false;
  #hasCrashed = false;
  #hasEnded = false;

  constructor(process: ProcessCore) {
    this.#process = process;
  }

  /** Whether the step under way is work that a timer in the background has begun, as a poller's is. */
  get isInBackground(): boolean {
    return this.#round !== undefined && this.#depth === 0;
  }

  /** Returns a function after whose call all that was started in between is in the background, and so no leak. */
  mark(): () => void {
    const { timers, leaks } = this.#process;
    const [before, forgive] = [timers.count, leaks.mark()];
    this.#depth += 1;
    return () => {
      this.#depth = Math.max(0, this.#depth - 1);
      forgive();
      for (let timer = before + 1; timer <= timers.count; timer++)
        if (timers.hasRef(timer) !== undefined) this.#leave(timer);
    };
  }

  /** Returns the function that ends the set-up. */
  begin(): () => void {
    const gate = this.#process.application.cancelGate;
    if (!gate.isSettled && !this.#hasDispatched) gate.waitsFor ??= "set-up";
    const [leave, wasFixed] = [this.mark(), this.isFixed];
    this.isFixed = !this.#hasCrashed;
    this.#process.caveat(bound("set-up", "set-up runs in one order, with no cancel or fault"));
    return () => {
      this.isFixed = wasFixed;
      leave();
      if (gate.waitsFor === "set-up" && !wasFixed) this.#hold(false);
    };
  }

  /** The program has said how it is stopped, so the cancel can come from now on. */
  allowStop(): void {
    const gate = this.#process.application.cancelGate;
    if (gate.isSettled && gate.waitsFor !== "stop")
      throw new InputError("it must be called in the run in which nothing goes wrong too.");
    gate.waitsFor = "stop";
    this.#process.caveat(bound("stop", "no cancel before world.stopWith is called"));
    for (const caveat of LATE_STOPS) this.#process.caveat(caveat);
    this.#awaitsStop = true;
    this.#hold(false);
  }

  beforeWake(wake: Wake): void {
    if (wake.type === "crash") {
      [this.#hasCrashed, this.#hasEnded, this.#depth] = [true, false, 0];
      if (this.#process.application.cancelGate.waitsFor === "stop") this.#hold(true);
    }
    const key = keyOf(wake);
    if (wake.type === "crash" || wake.type === "cancel") this.#awaitsStop = false;
    if (this.#forWork.delete(key)) this.#sawWork();
    const isRuns = this.#ofRun.delete(key);
    this.#round = this.#rounds.get(key);
    this.#isLeftover = key !== "" && !isRuns;
    if (!isRuns || !this.isFixed) return;
    const text =
      "Work that the run had begun before world.setup went on within it, in one order and with no cancel. Call world.setup first.";
    this.#process.caveat(guess("work-in-set-up", text));
  }

  /** Notes a request that is about to be submitted, and returns whether it is set-up's own. */
  owns(request: ProcessRequest): boolean {
    const isWait = "ways" in request;
    if ((isWait || request.type === "start-timer") && this.#depth === 0 && !this.#isLeftover)
      this.#ofRun.add(keyOf(request));
    if (isWait && this.#round) this.#rounds.set(keyOf(request), this.#round);
    if (isWait && (request.type !== "offer" || request.awaited)) this.#forWork.add(keyOf(request));
    const fact = request.type === "record" ? request.fact : request;
    this.#hasEnded ||= fact.type === "end";
    if (fact.type !== "dispatch") return this.isFixed || (fact.type === "commit" && this.#calls.has(fact.call));
    this.#sawWork();
    if (this.isInBackground) this.#process.caveat(seen(POLLED));
    if (this.isFixed) this.#calls.add(fact.call);
    else this.#calls.delete(fact.call);
    if (!this.#hasDispatched && this.#depth === 0) {
      // A run that skips its set-up must still meet the cancel.
      if (this.#process.application.cancelGate.waitsFor === "set-up") this.#hold(false);
      this.#hasDispatched = true;
    }
    return this.isFixed;
  }

  /** Submits what a timer says. One of the background that leads to another with the same delay has set itself again. */
  submitTimer(request: TimerRequest): void {
    if (request.type !== "start-timer" || (this.#depth === 0 && !this.#round))
      return void this.#process.submit(request);
    const { timer, delay } = request;
    const round = this.#round?.delay === delay && delay !== undefined ? this.#round : undefined;
    const count = round ? round.count + 1 : 0;
    if (round || this.#depth > 0) this.#rounds.set(keyOf(request), { delay, count });
    else if (this.#round && delay === undefined) this.#rounds.set(keyOf(request), this.#round);
    this.#process.submit(count >= ROUNDS ? { ...request, repeats: true } : request);
    if ((round || this.#hasEnded) && this.#depth === 0) this.#leave(timer);
  }

  #sawWork(): void {
    if (this.#awaitsStop && !this.isFixed) this.#process.caveat(STOPPABLE);
  }

  #leave(timer: number): void {
    this.#process.submit({ type: "change-timer", timer, changes: { background: true } });
  }

  #hold(held: boolean): void {
    this.#process.submit({ type: "hold-cancel", held });
  }
}
