// An agent as an XState machine: a model's turn, an approval, the tools in parallel, and a stop button.

import type { Status } from "stopcheck";
import { type AnyStateMachine, assign, fromPromise, setup } from "xstate";

const tools = ["refund", "email"] as const;
type Tool = (typeof tools)[number];

const post = <Output, Input = undefined>(path: string) =>
  fromPromise<Output, Input>(async ({ input, signal }) => {
    const response = await fetch(`https://api.example/${path}`, {
      method: "POST",
      body: JSON.stringify(input),
      signal,
    });
    return (await response.json()) as Output;
  });

const agent = setup({
  types: {} as {
    context: { readonly results: Partial<Record<Tool, Status>> };
    events: { readonly type: "approve" | "reject" | "stop" };
  },
  actors: {
    askModel: post<"use tools" | "answer">("model"),
    runTool: post<string, { tool: Tool }>("tools"),
    fenceTool: post<string, { tool: Tool }>("fences"),
  },
  actions: {
    note: assign(({ context }, { tool, status }: { tool: Tool; status: Status }) => {
      const results: Partial<Record<Tool, Status>> = { ...context.results, [tool]: status };
      // In a fixed order, so that it makes no difference which tool ended first.
      return { results: { refund: results.refund, email: results.email } };
    }),
  },
});

/** One tool's region. `lost` is where it goes when it stops waiting with no answer. */
function toolRegion(tool: Tool, lost: "fencing" | "abandoned") {
  const finish = (status: Status) => ({ type: "final", entry: { type: "note", params: { tool, status } } }) as const;
  return agent.createStateConfig({
    initial: "running",
    states: {
      running: { invoke: { src: "runTool", input: { tool }, onDone: "completed", onError: lost }, on: { stop: lost } },
      completed: finish("completed"),
      // Leaving `running` aborts the fetch, which says nothing about the request that is already on its way.
      ...(lost === "abandoned" && { abandoned: finish("cancelled-before-commit") }),
      ...(lost === "fencing" && {
        fencing: {
          invoke: {
            src: "fenceTool",
            input: { tool },
            onDone: [
              { guard: ({ event }) => event.output === "fenced", target: "prevented" },
              { guard: ({ event }) => event.output === "too-late", target: "happened" },
              { target: "unknown" },
            ],
            onError: { target: "fencing", reenter: true },
          },
        },
        prevented: finish("cancelled-before-commit"),
        happened: finish("reconciled-committed"),
        unknown: finish("unresolved"),
      }),
    },
  });
}

function agentMachine({ sound }: { readonly sound: boolean }): AnyStateMachine {
  const lost = sound ? "fencing" : "abandoned";
  return agent.createMachine({
    id: "agent",
    context: { results: {} },
    initial: "thinking",
    states: {
      thinking: {
        invoke: {
          src: "askModel",
          onDone: [{ guard: ({ event }) => event.output === "use tools", target: "approving" }, { target: "done" }],
          onError: "done",
        },
        on: { stop: "done" },
      },
      approving: {
        on: { approve: "acting", reject: "done", ...(sound && { stop: "done" }) },
        after: { 60000: "done" },
      },
      acting: {
        type: "parallel",
        states: { refund: toolRegion("refund", lost), email: toolRegion("email", lost) },
        onDone: "done",
      },
      done: { type: "final" },
    },
  });
}

/** It ignores a stop while it waits for the approval, and takes an aborted request for one that never happened. */
export const faultyAgent = agentMachine({ sound: false });

/** It takes a stop in every state, and fences each call that it has lost track of. */
export const soundAgent = agentMachine({ sound: true });
