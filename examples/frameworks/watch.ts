import { always, type World } from "stopcheck";
import type { Agent } from "./agents/agent.ts";

const ABORTED = "aborted during a tool";
const ASKED = "model asked";

/** The same agent, with marks for each request to a scripted model and for a cancel that comes while a tool is running. */
export function watched(agent: Agent): Agent {
  return (world, task) => {
    let running = 0;
    const mark = (): void => world.mark(ABORTED);
    const call: World["call"] = (id, options) => {
      // While the signal has a listener, a proof has to try the cancel before every microtask.
      if (running++ === 0) world.signal.addEventListener("abort", mark);
      return world.call(id, options).finally(() => --running === 0 && world.signal.removeEventListener("abort", mark));
    };
    return agent({ ...world, call }, { ...task, model: { ...task.model, onRequest: () => world.mark(ASKED) } });
  };
}

/** The marks since a cancel that came during a tool call, if one did. */
export function sinceAbort(marks: readonly string[]): readonly string[] | undefined {
  return marks.includes(ABORTED) ? marks.slice(marks.indexOf(ABORTED)) : undefined;
}

export const modelLeftAlone = always(
  "model-left-alone",
  ({ ledger, marks }) => {
    const since = sinceAbort(marks);
    // A scripted model leaves a mark, and a request over HTTP is a dispatch.
    const sent = ledger.calls.some(
      ({ id, dispatchesAfterCancel }) => id.startsWith("model turn") && dispatchesAfterCancel > 0,
    );
    return since === undefined || !(since.includes(ASKED) || sent);
  },
  {
    description: "After a cancel during a tool call, the model is not asked again.",
    explain: () => "The run was aborted during a tool call, yet the model was asked again.",
  },
);
