// The functions of the world that call the provider.
import { callable, checkOptions, never } from "../process/arguments.ts";
import { timeoutError, worldError } from "../process/endings.ts";
import type { Attachment, Port } from "../resources/port.ts";
import type { AnswerWake, Story, Way } from "../seam.ts";
import type { CallOptions, World } from "../world-interface.ts";

const ways: readonly Way[] = [{ step: { actor: "tool", action: "timeout" }, fault: "timeout" }];
const story = (): Story => ({ texts: ["times out on"] });

type Question = "lookup" | "fence" | "compensate";

function call(port: Port, id: string, options: CallOptions): Promise<string> {
  checkOptions(options, ["key", "signal", "effect", "onAccepted"]);
  const { key, signal, effect, onAccepted } = options;
  return port.wait<string>(
    { type: "dispatch", call: id, key: key || undefined, effect, ways },
    {
      signal,
      story,
      unsent: () => `the request for ${id}`,
      hear: ({ answer, receipt }, { resolve, reject }) => {
        if (answer === "receipt") resolve(receipt);
        else if (answer === "accepted") onAccepted?.();
        else if (answer === "timeout") reject(timeoutError("dispatch", id));
        else if (answer === "declined") reject(worldError("DeclinedError", `The provider declined ${id}.`));
        else reject(worldError("ProviderError", `The provider answered ${id} with an error.`));
      },
    },
  );
}

export function calls(port: Port): Attachment {
  const question = <T>(type: Question, read: (wake: AnswerWake) => T) => {
    const ask = (id: string, options: CallOptions): Promise<T> => {
      checkOptions(options, ["signal"]);
      return port.wait<T>(
        { type, call: id, ways },
        {
          signal: options.signal,
          story,
          unsent: () => `the ${type === "compensate" ? "undo" : type} for ${id}`,
          hear: (wake, { resolve, reject }) =>
            wake.answer === "timeout" ? reject(timeoutError(type, id)) : resolve(read(wake)),
        },
      );
    };
    return (id: string, options: CallOptions = {}): Promise<T> => port.use(type, id, () => ask(id, options)) ?? never();
  };
  const world: Attachment["world"] = {
    call: (id, options = {}) => port.use("call", id, () => call(port, id, options)) ?? never(),
    lookup: question("lookup", ({ answer, receipt }) => (answer === "found" ? receipt : undefined)),
    fence: question("fence", ({ answer }) => answer as Awaited<ReturnType<World["fence"]>>),
    compensate: question("compensate", ({ answer }) => (answer === "undone" ? "compensated" : "compensation-failed")),
    onCallback: (handler) =>
      port.use("onCallback", "handler", () => port.process.listen(callable("The argument", handler))),
  };
  return { world };
}
