// One measurement for two-phase.ts, in a process of its own: `graph N`, `full N` or `symmetric N`. Prints JSON.
import { assign, setup } from "xstate";
import { getAdjacencyMap } from "xstate/graph";
import { twoPhase } from "../examples/two-phase.ts";
import { built, timed } from "./built.ts";

export interface Measurement {
  readonly seconds: number;
  readonly states: number;
  readonly megabytes: number;
}

/** Resource managers as letters (working, prepared, committed, aborted), votes as bits. */
interface Protocol {
  readonly rms: string;
  readonly tm: string;
  readonly voted: number;
  readonly counted: number;
}

/** Only the actions that are enabled and change something, which is xstate/graph's best case. */
function actions({ rms, tm, voted, counted }: Protocol): Partial<Protocol>[] {
  const decisions = tm !== "w" ? [] : counted === 2 ** rms.length - 1 ? [{ tm: "c" }, { tm: "a" }] : [{ tm: "a" }];
  const moves = [...rms].flatMap((state, index): Partial<Protocol>[] => {
    const bit = 1 << index;
    const become = (next: string): string => rms.slice(0, index) + next + rms.slice(index + 1);
    return [
      ...(tm === "w" && voted & bit & ~counted ? [{ counted: counted | bit }] : []),
      ...(state === "w" ? [{ rms: become("p"), voted: voted | bit }, { rms: become("a") }] : []),
      ...(tm !== "w" && "wp".includes(state) ? [{ rms: become(tm) }] : []),
    ];
  });
  return [...decisions, ...moves];
}

/** xstate/graph takes one machine, so the whole protocol is the context of one state. */
function withGraph(count: number): number {
  const machine = setup({
    types: {} as { context: Protocol; events: { type: "act"; change: Partial<Protocol>; number: number } },
  }).createMachine({
    context: { rms: "w".repeat(count), tm: "w", voted: 0, counted: 0 },
    on: { act: { actions: assign(({ event }) => event.change) } },
  });
  const map = getAdjacencyMap(machine, {
    events: ({ context }) => actions(context).map((change, number) => ({ type: "act" as const, change, number })),
    serializeState: ({ context }) => `${context.rms}${context.tm}${context.voted},${context.counted}`,
    serializeEvent: ({ number }) => String(number),
  });
  return Object.keys(map).length;
}

const { verify } = await built<typeof import("../checker/verify.ts")>("checker/verify");

async function withStopcheck(count: number, symmetry: boolean): Promise<number> {
  const { system, properties } = twoPhase(count, { symmetry });
  const [finding] = await verify(system.open(), properties, { search: "exhaustive", seed: "", suite: "" });
  if (finding?.verdict !== "holds") throw new Error(`The search ended with ${JSON.stringify(finding)}.`);
  return finding.states;
}

const [mode, count] = process.argv.slice(2);
const [seconds, states] = await timed(() =>
  mode === "graph" ? withGraph(Number(count)) : withStopcheck(Number(count), mode === "symmetric"),
);
console.log(
  JSON.stringify({ seconds, states, megabytes: process.resourceUsage().maxRSS / 1024 } satisfies Measurement),
);
