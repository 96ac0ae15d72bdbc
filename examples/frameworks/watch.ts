import { always, type World } from "stopcheck";
import type { Agent } from "./agents/agent.ts";

const ABORTED = "aborted during a tool";
const ASKED = "model asked";

/** The same agent, with marks for each request to the model and for a cancel that comes while a tool is running. */
export function watched(agent: Agent): Agent {
  return (world, task) => {
    let running = 0;
    world.signal.addEventListener("abort", () => running > 0 && world.mark(ABORTED));
    const call: World["call"] = (id, options) => {
      running++;
      return world.call(id, options).finally(() => running--);
    };
    return agent({ ...world, call }, { ...task, model: { ...task.model, onRequest: () => world.mark(ASKED) } });
  };
}

/** The marks since a cancel that came during a tool call, if one did. */
export function sinceAbort(marks: readonly string[]): readonly string[] | undefined {
  return marks.includes(ABORTED) ? marks.slice(marks.indexOf(ABORTED)) : undefined;
}

export const modelLeftAlone = always("model-left-alone", ({ marks }) => !sinceAbort(marks)?.includes(ASKED), {
  description: "After a cancel during a tool call, the model is not asked again.",
  explain: () => "The run was aborted during a tool call, yet the model was asked again.",
});
