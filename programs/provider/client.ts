import type { Request } from "../../models/messages.ts";
import { Wait, WorldError } from "../members/wait.ts";
import type { Stage } from "../scheduler/stage.ts";
import type { Offer } from "../scheduler/steps.ts";
import type { Callback } from "../world.ts";
import type { Answer } from "./exchange.ts";
import { Operation, type OperationSetting } from "./operation.ts";
import type { ProviderChart } from "./provider-chart.ts";

/** How the program waits for one request, and what it makes of the answer. */
export interface Asking<T> {
  readonly signal: AbortSignal | undefined;
  /** Settles the wait, or leaves it open for a later answer. */
  hear(answer: Answer, wait: Wait<T>): void;
  /** Wraps the error of a timeout. */
  timedOut?(error: Error): unknown;
}

interface Dispatching<T> extends Asking<T> {
  readonly key: string | undefined;
  readonly effect: boolean | undefined;
  readonly awaitsCallback?: boolean;
  /** Answers in the provider's place. It is given the key's name. */
  screen?(keyName: string): Answer | undefined;
}

/** The caller's side of every operation in one execution. It writes to the ledger what the program really does. */
export class Client implements OperationSetting {
  readonly stage: Stage;
  readonly chart: ProviderChart;
  readonly handlers: ((callback: Callback) => unknown)[] = [];
  readonly operations = new Map<string, Operation>();

  constructor(stage: Stage, chart: ProviderChart) {
    this.stage = stage;
    this.chart = chart;
  }

  operation(id: string): Operation {
    let operation = this.operations.get(id);
    if (operation === undefined) {
      operation = new Operation(id, `ticket-${this.operations.size + 1}`, this);
      this.operations.set(id, operation);
    }
    return operation;
  }

  /** The signal must not be aborted yet, here and below. */
  dispatch<T>(operation: Operation, how: Dispatching<T>): Promise<T> {
    const { stage } = this;
    const { id } = operation;
    operation.effect ??= how.effect ?? true;
    stage.record({ type: "dispatch", call: id });
    const attempt =
      stage.settings.decline > 0 ? (stage.ledger.calls.find((call) => call.id === id)?.dispatches ?? 0) : 0;
    const key = operation.nameKey(how.key);
    const wait = new Wait<T>(stage, how.signal, () => {
      if (this.chart.traits.local) operation.withdraw();
      // A client's own timeout aborts a signal too, and a retry after that is no fault.
      if (stage.ledger.cancelled) this.loseTrack(id);
    });
    this.#offerTimeout(id, wait, how);
    operation.send({
      request: { type: "request", key, attempt },
      wait,
      key: how.key,
      awaitsCallback: how.awaitsCallback,
      screen: () => how.screen?.(key),
      hear: (answer) => how.hear(answer, wait),
    });
    return wait.promise;
  }

  /** A lookup, a fence, or an undo with its authorization. */
  ask<T>(operation: Operation, kind: "lookup" | "fence" | "compensate", how: Asking<T>): Promise<T> {
    const wait = new Wait<T>(this.stage, how.signal);
    const send = (request: Request): void => {
      if (request.type !== "authorize") this.#offerTimeout(operation.id, wait, how, request.type);
      const hear = (answer: Answer): void =>
        answer === "granted" ? send({ type: "undo", checked: true }) : how.hear(answer, wait);
      operation.send({ request, wait, hear });
    };
    if (kind !== "compensate") this.loseTrack(operation.id);
    send({ type: kind === "compensate" ? "authorize" : kind });
    return wait.promise;
  }

  /** Notes that the program has stopped waiting for a call that it sent and holds no receipt for. */
  loseTrack(id: string): void {
    const call = this.stage.ledger.calls.find((other) => other.id === id);
    if (call && call.dispatches > 0 && call.receipt === undefined && !call.lostTrack) {
      this.stage.record({ type: "lost-track", call: id });
    }
  }

  #offerTimeout<T>(id: string, wait: Wait<T>, how: Asking<T>, message?: string): void {
    const { stage } = this;
    if (stage.settings.timeouts === false || this.chart.traits.local) return;
    const name = { actor: "tool", action: "timeout", call: id };
    const offer: Offer = {
      step: stage.steps.get(message ? { ...name, message } : name, { fair: true }),
      lane: "tool",
      text: message ? `times out on the ${message} for ${id}` : `times out on ${id}`,
      wakes: true,
      take: () => {
        const error = new WorldError("TimeoutError", `The ${message ?? "request"} for ${id} timed out.`);
        wait.reject(how.timedOut?.(error) ?? error);
      },
    };
    stage.timeouts.push(offer);
    wait.tie(offer);
  }
}
