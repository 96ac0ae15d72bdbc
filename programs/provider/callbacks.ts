import type { Stage } from "../scheduler/stage.ts";
import type { Callback } from "../world.ts";
import type { Exchange } from "./exchange.ts";
import { post } from "./network.ts";

export interface Listening {
  readonly stage: Stage;
  readonly handlers: readonly ((callback: Callback) => unknown)[];
}

/** Sends a callback to the handlers and to the calls that wait for it. It stays in flight while nobody listens. */
export function postCallback(
  { stage, handlers }: Listening,
  callback: Callback,
  keyName: string,
  waiting: readonly Exchange[],
): void {
  const { call, receipt } = callback;
  const message = receipt === undefined ? "failure-callback" : "callback";
  const name = message.replace("-", " ");
  stage.tell(`sends the ${name}`, "provider");
  post(stage, {
    route: { from: "provider", to: "tool", label: `${message} ${call} (${keyName})` },
    noun: `the ${name} for ${call} (${keyName})`,
    fields: { call, message, key: keyName },
    copyable: true,
    atLeastOnce: true,
    ready: () => handlers.length > 0 || waiting.some(({ wait }) => wait.open),
    deliver: () => {
      if (receipt !== undefined) stage.record({ type: "receipt", call, receipt });
      for (const exchange of waiting)
        if (exchange.wait.open) exchange.hear(receipt === undefined ? "declined" : "receipt");
      for (const handler of [...handlers]) handler({ ...callback });
    },
  });
}
