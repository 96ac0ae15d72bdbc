// Messages in flight. The network is unordered, may delay a message without limit, and loses or copies within budgets.
import { canBeLost, deliveryName, isQuestion } from "../../models/network/message.ts";
import type { Rules } from "./rules.ts";
import type { Delivery, Due, Environment, Exchange, Move } from "./state.ts";
import { isWaiting, type Transition } from "./transition.ts";

const isUnrelated = (message: Delivery["message"]): message is Exchange =>
  isQuestion(message) && message.connection?.unrelated === true;

/** Puts a message in flight. An answer stays there only for as long as the program waits for it. */
export function post(transition: Transition, message: Delivery["message"]): void {
  const { next, rules } = transition;
  // Without this field, the step is the arrival of a read that is refused.
  const found = isUnrelated(message) && { finds: "it" };
  const name = { ...deliveryName("receive", message, "tool"), ...found };
  const step = rules.steps.get(name, { kind: `receive ${message.type}`, fair: true });
  const wakes = !isQuestion(message);
  const wait = wakes && "wait" in message ? message.wait : undefined;
  transition.tellSent(message, "sent", undefined, isUnrelated(message));
  next.due = [...next.due, { type: "receive", step, wakes, wait, message }];
}

/** The question that this move brings to the provider, if it brings one. */
export function questionIn(move: Move): Exchange | undefined {
  if (move.type === "receive-copy") return questionIn(move.delivery);
  return move.type === "receive" && isQuestion(move.message) ? move.message : undefined;
}

/** A callback stays in flight while nobody listens for it. Everything else that is due can happen now, unless it waits for the program to be idle. */
export function isReady(environment: Environment, due: Due): boolean {
  if (due.type === "offered") return due.turn !== "last";
  if (due.type !== "receive" || !("waits" in due.message)) return true;
  return environment.listening || due.message.waits.some((wait) => isWaiting(environment, wait));
}

/** Whether `due` delivers a question that may still be inside the program's process, and so may die with the process. */
export function mayBeUnsent(environment: Environment, due: Due): boolean {
  return due.type === "receive" && !due.copied && isQuestion(due.message) && isWaiting(environment, due.message.wait);
}

/** The copy, the losses and the refusal that may come in place of a delivery. */
export function networkFaults(
  { steps, chartOf, settings }: Rules,
  environment: Environment,
  delivery: Delivery,
): Move[] {
  const { message, wakes, wait, copied } = delivery;
  const { left } = environment;
  const moves: Move[] = [];
  // A callback can come twice with no budget. A wait is answered only once, so a copy of an answer would change nothing.
  const free = "waits" in message && !copied;
  if (free || (left.duplicate > 0 && wait === undefined)) {
    const step = steps.get(deliveryName("receive-copy", message, "tool"));
    moves.push({ type: "receive-copy", step, wakes, spends: free ? undefined : "duplicate", isFault: true, delivery });
  }
  if (left.drop > 0 && canBeLost(message.type, chartOf(message.call).traits.local)) {
    const step = steps.get(deliveryName("drop", message, "tool"));
    moves.push({ type: "drop", step, wakes: false, spends: "drop", delivery });
  }
  if (isUnrelated(message) && (settings.overHttp.decline || left.decline > 0)) {
    const step = steps.unforced(
      steps.get(deliveryName("receive", message, "tool"), { kind: "receive lookup", fair: true }),
    );
    const spends = settings.overHttp.decline ? undefined : "decline";
    moves.push({
      ...delivery,
      step,
      message: { ...message, connection: {} },
      variantOf: delivery,
      spends,
      isFault: true,
    });
  }
  // A question whose connection has closed may never arrive. Only liveness can tell that from a very late arrival.
  if (isQuestion(message) && message.connection && !isWaiting(environment, message.wait)) {
    const name = { ...deliveryName("drop", message, "tool"), connection: "closed" };
    moves.push({ type: "drop", step: steps.get(name, { idle: true, weight: 0.3 }), wakes: false, delivery });
  }
  return moves;
}
