import { type CancelSource, cancelSources } from "../../models/status.ts";
import { withFrames } from "../runtime/places.ts";
import { remove, type Stage } from "./stage.ts";
import type { Offer } from "./steps.ts";

function reasonFor(source: CancelSource): DOMException {
  const name = source === "parent-timeout" ? "TimeoutError" : "AbortError";
  return withFrames(0, () => new DOMException(`This operation was aborted (${source})`, name));
}

interface AgentHooks {
  /** Calls the program. */
  start(signal: () => AbortSignal): unknown;
  /** Its process dies. */
  kill(): void;
  ended(rejection: { readonly error: unknown } | undefined): void;
}

/** The program's life in one execution: its start, the cancel, crashes and its end. */
export class Agent {
  /** One for each source. */
  readonly cancels: readonly Offer[];
  /** Whether the run has ended and left work of its own behind, such as a timer or a handler that has yet to run. */
  lingering = false;
  readonly #stage: Stage;
  readonly #hooks: AgentHooks;
  #controller: AbortController | undefined;
  #lives = 0;

  constructor(stage: Stage, hooks: AgentHooks) {
    this.#stage = stage;
    this.#hooks = hooks;
    const { cancel } = stage.settings;
    const sources = cancel === "any" ? cancelSources : cancel ? [cancel] : [];
    this.cancels = sources.map((source) => ({
      step: stage.steps.get(
        source === "user-cancel" ? { actor: "agent", action: "cancel" } : { actor: "agent", action: "cancel", source },
        { thread: "cancel", weight: 0.3 / sources.length },
      ),
      lane: "agent",
      text: `is told to stop (${source})`,
      wakes: true,
      take: () => {
        stage.record({ type: "cancel", source });
        this.#controller?.abort(reasonFor(source));
      },
    }));
    stage.due.push({
      step: stage.steps.get({ actor: "agent", action: "start" }, { fair: true }),
      lane: "agent",
      text: "starts",
      wakes: true,
      take: () => {
        stage.due.shift();
        this.#start();
      },
    });
  }

  get cancellable(): boolean {
    const { cancelled, ended } = this.#stage.ledger;
    // After the end, a cancel matters only to work that holds the signal.
    return !cancelled && this.cancels.length > 0 && (!ended || (this.lingering && this.#controller !== undefined));
  }

  /** A crash, and one in which the requests that have not arrived had not even left the process. */
  crashes(): Offer[] {
    const stage = this.#stage;
    if (stage.left.crash === 0 || this.#lives === 0 || stage.ledger.ended) return [];
    const crash = (details: { unsent?: "yes" }, text: string, lost: readonly Offer[]): Offer => ({
      step: stage.steps.get({ actor: "agent", action: "crash", ...details }, { weight: 0.3 }),
      lane: "agent",
      text,
      wakes: true,
      take: () => {
        stage.left.crash -= 1;
        for (const request of lost) remove(stage.due, request);
        this.#hooks.kill();
        this.#controller = undefined;
        this.#start();
      },
    });
    const unsent = stage.due.filter(({ unsent }) => unsent?.());
    const offers = [crash({}, "crashes and restarts", [])];
    if (unsent.length > 0)
      offers.push(crash({ unsent: "yes" }, "crashes before its request has left, and restarts", unsent));
    return offers;
  }

  #signal(): AbortSignal {
    if (this.#controller === undefined) {
      this.#controller = new AbortController();
      const { cancelSource } = this.#stage.ledger;
      if (cancelSource) this.#controller.abort(reasonFor(cancelSource));
    }
    return this.#controller.signal;
  }

  #start(): void {
    const life = ++this.#lives;
    const end = (rejection?: { readonly error: unknown }): void => {
      if (life !== this.#lives) return;
      this.#stage.record({ type: "end" });
      this.#stage.tell("the run ends");
      this.#hooks.ended(rejection);
    };
    try {
      Promise.resolve(this.#hooks.start(() => this.#signal())).then(
        () => end(),
        (error) => end({ error }),
      );
    } catch (error) {
      queueMicrotask(() => end({ error }));
    }
  }
}
