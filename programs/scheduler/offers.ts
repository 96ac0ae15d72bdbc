import type { Client } from "../provider/client.ts";
import type { Clock, Timer } from "../runtime/clock.ts";
import type { Agent } from "./agent.ts";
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
  /** Whether the user's own code has read the clock, so that a slow step could make a difference. */
  watchesClock = false;
  #wasSlow = false;

  constructor(client: Client, clock: Clock, agent: Agent) {
    this.#client = client;
    this.#clock = clock;
    this.#agent = agent;
    const { timeouts } = client.stage.settings;
    this.#early = typeof timeouts === "number" ? timeouts : Number.POSITIVE_INFINITY;
  }

  /**
   * Simpler ones first: always taking the first gives the run in which nothing goes wrong.
   * `woken` says whether the last step ran the program's code.
   */
  all(woken: boolean): Offer[] {
    const { stage, operations } = this.#client;
    const offers = this.#prompt();
    const waiting = offers.length > 0 || stage.timeouts.length > 0;
    offers.push(...(offers.length === 0 ? this.#timed() : this.#ahead(this.#timed())));
    if (stage.ledger.ended) this.#agent.lingering = stage.waits.size > 0 || offers.some(({ wakes }) => wakes);
    if (this.#agent.cancellable) offers.push(...this.#agent.cancels);
    for (const timer of this.#clock.overtaking()) offers.push(...this.#ahead([this.#overtaking(timer)]));
    // The provider cannot see the clock, so time need only pass straight after the program has run.
    if (woken && waiting && this.#mayBeSlow()) offers.push(this.#slow());
    for (const operation of operations.values()) {
      for (const offer of operation.offers()) {
        if (offer.step.fair === undefined && (!offer.budget || stage.left[offer.budget] > 0)) offers.push(offer);
      }
    }
    for (const due of stage.due) if (due.faults && due.ready?.() !== false) offers.push(...due.faults());
    offers.push(...this.#agent.crashes());
    return offers;
  }

  /** Whether work is left after the end, when the program can no longer crash although the budget would allow it. */
  get outlivesCrashes(): boolean {
    return this.#agent.lingering && this.#client.stage.left.crash > 0;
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
    return { step, lane: "agent", text, wakes: true, callback: true, take: timer.fire };
  }

  #overtaking(timer: Timer): Offer {
    const step = this.#client.stage.steps.get({ actor: "agent", action: "timer", delay: String(timer.delay) }, {});
    const text = `has a timer of ${timer.delay} ms fire, ahead of a shorter one that was set later`;
    return { step, lane: "agent", text, wakes: true, callback: true, take: timer.fire };
  }

  #mayBeSlow(): boolean {
    return this.watchesClock && !this.#wasSlow && this.#client.stage.settings.timeouts !== 0 && this.#clock.leeway > 0;
  }

  #slow(): Offer {
    const { leeway } = this.#clock;
    const take = (): void => {
      this.#wasSlow = true;
      this.#clock.now += leeway;
    };
    const step = this.#client.stage.steps.get({ actor: "agent", action: "wait" }, { weight: 0.5 });
    const time = this.#clock.nextTimer() ? `${leeway} ms` : "a month";
    return { step, lane: "agent", text: `is kept waiting, and the clock moves on by ${time}`, wakes: false, take };
  }

  /** These offers, as far as the limit on coming ahead of other steps allows. */
  #ahead(offers: readonly Offer[]): readonly Offer[] {
    if (this.#early === Number.POSITIVE_INFINITY) return offers;
    const charged = (offer: Offer): Offer => ({
      ...offer,
      take: () => {
        this.#early -= 1;
        offer.take();
      },
    });
    return this.#early > 0 ? offers.map(charged) : [];
  }
}
