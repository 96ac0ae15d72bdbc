import type { Hop } from "../../checker/scene.ts";
import { type Due, remove, type Stage } from "../scheduler/stage.ts";
import type { Offer } from "../scheduler/steps.ts";

interface Message {
  readonly route: Omit<Hop, "fate">;
  /** The message in a sentence, such as "the receipt for charge". */
  readonly noun: string;
  /** The fields that name its steps. */
  readonly fields: Readonly<Record<string, string>>;
  /** Whether a copy could make a difference. A promise is answered only once. */
  readonly copyable: boolean;
  /** Never lost, and may come twice with no `duplicate` budget. */
  readonly atLeastOnce?: boolean;
  /** While this gives false, the message waits. */
  readonly ready?: () => boolean;
  deliver(copy: boolean): void;
}

/** Puts a message in flight. It is delivered in a step of its own, unless it is lost or its entry is removed. */
export function post(stage: Stage, message: Message, lossy = true): Due {
  const { route, noun, fields } = message;
  const { to } = route;
  let freeCopy = message.atLeastOnce === true;
  const offer = (action: "receive" | "receive-copy" | "drop", text: string, take: () => void): Offer => ({
    step: stage.steps.get(
      { actor: action === "drop" ? "network" : to, action, ...fields },
      { kind: action === "receive" ? `receive ${fields.message}` : action, fair: action === "receive" },
    ),
    lane: to,
    text,
    wakes: action !== "drop" && to !== "provider",
    take,
  });
  const copy = (): void => {
    if (!freeCopy) stage.left.duplicate -= 1;
    freeCopy = false;
    stage.hop(route, "copied");
    message.deliver(true);
  };
  const lose = (): void => {
    stage.left.drop -= 1;
    remove(stage.due, due);
    stage.hop(route, "lost");
  };
  const due: Due = offer("receive", `receives ${noun}`, () => {
    remove(stage.due, due);
    stage.hop(route, "delivered");
    message.deliver(false);
  });
  due.ready = message.ready;
  if (lossy && (freeCopy || stage.left.drop + stage.left.duplicate > 0)) {
    due.faults = () => [
      ...(message.copyable && (freeCopy || stage.left.duplicate > 0)
        ? [offer("receive-copy", `receives a copy of ${noun}`, copy)]
        : []),
      ...(!message.atLeastOnce && stage.left.drop > 0
        ? [offer("drop", `never gets ${noun}: the network loses it`, lose)]
        : []),
    ];
  }
  stage.hop(route, "sent");
  stage.due.push(due);
  return due;
}
