import { properties, type Suite, statecharts, suite } from "stopcheck";
import type { AnyStateMachine } from "xstate";
import { faultyAgent, soundAgent } from "./agent.ts";

/** A request that is already on its way can commit after any stop, so these fail for every agent. */
const unavoidable = ["no-effect-after-cancel", "strict-compliance"];

function check(name: string, agent: AnyStateMachine, violated: readonly string[]): Suite {
  return suite({
    name,
    system: statecharts({
      actors: { agent },
      inputs: { agent: [{ type: "approve" }, { type: "reject" }] },
      cancel: { actor: "agent", event: { type: "stop" } },
      provider: "fencing",
      calls: {
        askModel: { provider: "plain", effect: false, outputs: ["use tools", "answer"] },
        runTool: { id: ({ input }) => input.tool, key: ({ input }) => input.tool },
        fenceTool: { fence: ({ input }) => input.tool },
      },
      status: ({ actors }) => actors.agent?.context.results,
      drop: 1,
    }),
    properties: Object.values(properties),
    expect: Object.fromEntries([...unavoidable, ...violated].map((property) => [property, "violated"])),
  });
}

export default [
  check("faulty-agent", faultyAgent, ["no-dispatch-after-cancel", "honest-status", "no-orphans"]),
  check("sound-agent", soundAgent, []),
];
