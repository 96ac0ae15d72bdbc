import type { Step } from "../../checker/step.ts";
import { asHost } from "../runtime/owner.ts";
import type { Agent } from "./agent.ts";
import type { Stage } from "./stage.ts";
import type { Offer } from "./steps.ts";

/** A step that is taken this often suggests a loop. The usual three attempts stay below it. */
const LOOP = 4;

/** Makes the choices of one execution. */
export interface Guide {
  readonly narrate: boolean;
  /** Nothing abandons the execution. */
  pick(steps: readonly Step[]): Step | undefined;
  /** How many microtasks the step under way runs if no cancel comes. Nothing if that has yet to be measured. */
  microtasks(): number | undefined;
  /** That number, for the step that has just ended. */
  measured(microtasks: number): void;
}

/**
 * Turns offers into steps for the guide, and places a cancel among the microtasks of a step. That takes two picks: the
 * step in its interrupted form and then, when its first microtask is about to run, the offset.
 */
export class Navigator {
  /** Whether the guide has abandoned the execution. */
  stopped = false;
  /** Whether the last step ran the program's code. */
  woken = false;
  /** Whether the last step has come so often that the run may be going round a loop. */
  looping = false;
  /** Whether the rest of the run goes on in a fair order, with no more picks. */
  runningOn = false;
  readonly #stage: Stage;
  readonly #agent: Agent;
  readonly #guide: Guide;
  #taken = 0;
  readonly #repeats = new Map<Step, number>();
  /** Whether the step under way began after the run had ended. */
  #afterEnd = false;
  /** Microtasks since the last pick, while a cancel could have come among them. */
  #microtasks = 0;
  #measuring = false;
  #interruption: "unplaced" | { readonly at: number; readonly cancel: Offer } | undefined;

  constructor(stage: Stage, agent: Agent, guide: Guide) {
    this.#stage = stage;
    this.#agent = agent;
    this.#guide = guide;
  }

  get stepsLeft(): number {
    return this.#stage.settings.maxSteps - this.#taken;
  }

  /** Whether the step under way still awaits its cancel. */
  get interrupted(): boolean {
    return this.#interruption !== undefined;
  }

  stop(): void {
    this.stopped = true;
    this.#interruption = undefined;
  }

  decide(offers: readonly Offer[]): Offer | undefined {
    if (this.stopped) return undefined;
    const { steps: book, settings } = this.#stage;
    const agent = this.#agent;
    if (this.#measuring) this.#guide.measured(this.#microtasks);
    const steps = book.distinct(offers);
    const interruptible = agent.cancellable && settings.microtasks > 0;
    if (interruptible && this.#interruption === undefined) {
      offers.forEach((offer, index) => {
        if (offer.wakes && !agent.cancels.includes(offer)) steps.push(book.interrupted(steps[index] as Step));
      });
    }
    const step = this.#pick(steps);
    const offer = step && offers[steps.indexOf(book.plain(step))];
    if (step === undefined || offer === undefined) return undefined;
    if (step !== book.plain(step)) this.#interruption = "unplaced";
    this.#measuring = interruptible && offer.wakes && !agent.cancels.includes(offer);
    this.#microtasks = 0;
    this.#afterEnd = this.#stage.ledger.ended;
    this.woken = offer.wakes;
    this.looping = this.#count(step) >= LOOP;
    if (this.#guide.narrate) this.#stage.story = { lane: offer.lane, clauses: [offer.text], hops: [] };
    return offer;
  }

  /** A fair choice without the guide: each of these offers has its turn. */
  inRotation(offers: readonly Offer[]): Offer | undefined {
    const [first] = offers;
    return first && offers[(this.#count(first.step) - 1) % offers.length];
  }

  /** Gives the cancel, if it arrives now. */
  beforeMicrotask(): (() => void) | undefined {
    if (this.#interruption === "unplaced") this.#place();
    const arrives = typeof this.#interruption === "object" && this.#interruption.at === this.#microtasks;
    const cancel = arrives ? this.overdueCancel() : undefined;
    if (this.#afterEnd || !this.#stage.ledger.ended) this.#microtasks += 1;
    return cancel;
  }

  /** The microtask that notes the end is not the program's. */
  programEnded(): void {
    this.#microtasks = Math.max(0, this.#microtasks - 1);
  }

  /** Gives the cancel of an interrupted step, if it has not arrived yet. */
  overdueCancel(): (() => void) | undefined {
    if (this.#interruption === "unplaced") this.#place();
    const placed = this.#interruption;
    this.#interruption = undefined;
    if (typeof placed !== "object" || !this.#agent.cancellable) return undefined;
    const stage = this.#stage;
    const subject = stage.story?.clauses.length ? "the agent " : "";
    const when =
      placed.at === 0 ? "before the first microtask of" : `${placed.at} microtask${placed.at > 1 ? "s" : ""} into`;
    stage.tell(`${subject}${placed.cancel.text} ${when} the step before`);
    return placed.cancel.take;
  }

  #place(): void {
    const { steps: book, settings } = this.#stage;
    const { cancels } = this.#agent;
    this.#interruption = undefined;
    const measured = this.#guide.microtasks();
    if (measured === undefined) return;
    const count = Math.max(1, Math.min(measured, settings.microtasks));
    const steps = cancels.flatMap(({ step }) => book.offsets(step, count));
    const step = this.#pick(steps);
    if (step === undefined) return;
    const index = steps.indexOf(step);
    this.#interruption = { at: index % count, cancel: cancels[Math.floor(index / count)] as Offer };
    this.#measuring = false;
    if (this.#guide.narrate) this.#stage.story = { lane: "agent", clauses: [], hops: [] };
  }

  #count(step: Step): number {
    const repeats = (this.#repeats.get(step) ?? 0) + 1;
    this.#repeats.set(step, repeats);
    return repeats;
  }

  #pick(steps: readonly Step[]): Step | undefined {
    const step = asHost(() => this.#guide.pick(steps));
    this.#stage.trail = "";
    this.#taken += 1;
    if (step === undefined) this.stop();
    return step;
  }
}
