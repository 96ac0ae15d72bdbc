// How HTTP fails, beyond what can happen to any request: between the headers and the body, and in front of the provider.
import type { Failure } from "../seam.ts";
import { mayBeUnsent } from "./network.ts";
import type { Rules } from "./rules.ts";
import type { Due, Environment, Exchange, Failing, Move } from "./state.ts";
import { isWaiting, type Transition } from "./transition.ts";

/** The program waits for the next chunk of a late body. It arrives or, like any wait, can fail in its place. */
export function awaitBody({ next, rules }: Transition, call: string, wait: number): void {
  const step = (action: string): Move["step"] => rules.steps.get({ actor: "tool", action, call }, { fair: true });
  const text = `receives more of the response's body for ${call}`;
  next.waits = [...next.waits, { wait, body: call }];
  next.due = [...next.due, { type: "resume", step: step("receive-body"), wakes: true, wait, text }];
  if (rules.settings.timeouts === false) return;
  next.timeouts = [
    ...next.timeouts,
    { type: "failure", failure: "break-body", step: step("break-body"), wakes: true, wait },
  ];
}

const carries = (due: Due, wait: number): boolean =>
  due.type === "deliver" && due.message.payload.type === "request" && due.message.payload.exchange.wait === wait;

/** The request is turned away, by a limiter or for want of a connection, so it never reaches the provider. */
export function turnAway({ next }: Transition, wait: number): void {
  next.due = next.due.filter((due) => !carries(due, wait));
}

/** The faults that HTTP adds to `moves`, and the variants of those moves that a program sees only if it looks. */
export function httpMoves(rules: Rules, environment: Environment, moves: readonly Move[]): Move[] {
  const { steps } = rules;
  const { waits, due, left } = environment;
  const added: Move[] = [];
  const failing = ({ call, request, wait }: Exchange, failure: Failure, onDemand = false): Failing => {
    const name = { actor: "tool", action: failure, call, ...(request.type !== "request" && { message: request.type }) };
    return { type: "failure", failure, step: steps.get(name, { onDemand, weight: 0.5 }), wakes: true, wait };
  };
  for (const { wait, exchange } of waits) {
    if (!exchange?.http || (rules.chartOf(exchange.call).traits.local && !exchange.model)) continue;
    const responses: Move[] = moves.filter((move) => move.wait === wait && move.type !== "failure");
    const timeout = moves.find((move) => move.wait === wait && move.type === "failure");
    const unsent = exchange.model || due.some((item) => carries(item, wait) && mayBeUnsent(environment, item));
    // Unless the program reads the cause, a request that was never sent is like one that is late for ever.
    const variants: Failure[] = unsent ? ["disconnect", "fail-to-connect"] : ["disconnect"];
    for (const failure of timeout ? variants : [])
      added.push({ ...failing(exchange, failure, true), spends: timeout?.spends, variantOf: timeout });
    if (left.error > 0) {
      const failures: Failure[] = unsent ? ["gateway-error", "rate-limit"] : ["gateway-error"];
      const errors = failures.map((failure): Move => ({ ...failing(exchange, failure), spends: "error" }));
      added.push(...errors);
      responses.push(...errors);
    }
    for (const move of responses) {
      const step = steps.get({ ...move.step.name, body: "late" }, { kind: "late body", onDemand: true, weight: 0.5 });
      added.push({ ...move, step, variantOf: move });
    }
  }
  // A request whose connection has gone may never arrive. Only liveness can tell that from its arriving very late.
  for (const delivery of due) {
    if (delivery.type !== "deliver" || delivery.message.payload.type !== "request") continue;
    const { http, wait } = delivery.message.payload.exchange;
    if (!http || isWaiting(environment, wait)) continue;
    const name = { actor: "network", action: "drop", ...delivery.message.fields, connection: "closed" };
    added.push({ type: "drop", step: steps.get(name, { idle: true, weight: 0.3 }), wakes: false, delivery });
  }
  return added;
}
