import type { Agent } from "./agent.ts";
import type { Client } from "./client.ts";
import type { Clock, Timer } from "./clock.ts";
import type { Offer } from "./steps.ts";

/** In a fair order, a timer or timeout comes ahead of other steps this seldom, so that it starves none of them. */
const TIMER_TURN = 50;

/** Lists what can happen next in one execution. */
export class Offers {
  readonly #client: Client;
  readonly #clock: Clock;
  readonly #agent: Agent;
  /** How often a timer or timeout may still come while something else could. */
  #early: number;

  constructor(client: Client, clock: Clock, agent: Agent) {
    this.#client = client;
    this.#clock = clock;
    this.#agent = agent;
    const { timeouts } = client.stage.settings;
    this.#early = typeof timeouts === "number" ? timeouts : Number.POSITIVE_INFINITY;
  }

  /** Simpler ones first: always taking the first gives the run in which nothing goes wrong. */
  all(): Offer[] {
    const { stage, operations } = this.#client;
    const offers = this.#prompt();
    if (offers.length === 0 || this.#early === Number.POSITIVE_INFINITY) offers.push(...this.#timed());
    else if (this.#early > 0) offers.push(...this.#timed().map((offer) => this.#charged(offer)));
    if (this.#agent.cancellable) offers.push(...this.#agent.cancels);
    for (const operation of operations.values()) {
      for (const offer of operation.offers()) {
        if (offer.step.fair === undefined && (!offer.budget || stage.left[offer.budget] > 0)) offers.push(offer);
      }
    }
    for (const due of stage.due) if (due.faults && due.ready?.() !== false) offers.push(...due.faults());
    const crash = this.#agent.crash();
    if (crash) offers.push(crash);
    return offers;
  }

  /** The step to take at this turn of a fair order with no cancel and no faults. */
  fair(turn: number): Offer | undefined {
    const [prompt] = this.#prompt();
    if (prompt && turn % TIMER_TURN !== TIMER_TURN - 1) return prompt;
    const timed = this.#timed();
    return timed[(prompt ? Math.floor(turn / TIMER_TURN) : turn) % timed.length] ?? prompt;
  }

  /** What needs no time to pass. */
  #prompt(): Offer[] {
    const { stage, operations } = this.#client;
    const offers: Offer[] = [];
    for (const operation of operations.values()) {
      for (const offer of operation.offers()) if (offer.step.fair !== undefined) offers.push(offer);
    }
    for (const due of stage.due) if (due.ready?.() !== false) offers.push(due);
    const immediate = this.#clock.nextImmediate();
    if (immediate) offers.push(this.#firing(immediate, "immediate", "runs a setImmediate callback"));
    return offers;
  }

  #timed(): readonly Offer[] {
    const { timeouts } = this.#client.stage;
    const timer = this.#clock.nextTimer();
    return timer ? [this.#firing(timer, "timer", `has a timer of ${timer.delay} ms fire`), ...timeouts] : timeouts;
  }

  #firing(timer: Timer, action: string, text: string): Offer {
    const { steps } = this.#client.stage;
    const step = steps.get({ actor: "agent", action }, { fair: true });
    return { step, lane: "agent", text, wakes: true, take: timer.fire };
  }

  #charged(offer: Offer): Offer {
    const take = (): void => {
      this.#early -= 1;
      offer.take();
    };
    return { ...offer, take };
  }
}
