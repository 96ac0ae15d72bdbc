import { agentModel, type Property, policies, program, properties, type Suite, type World } from "stopcheck";
import { fieldCases } from "../examples/field/cases.ts";
import { built } from "./built.ts";

const { variants } = await built<typeof import("../policies/variants.ts")>("policies/variants");

export interface Case {
  readonly name: string;
  readonly system: Suite["system"];
  readonly property: Property;
}

function fault(name: string, property: keyof typeof properties, system: Suite["system"]): Case {
  return { name, system, property: properties[property] };
}

const sixIds = [1, 2, 3, 4, 5, 6].map((number) => `call-${number}`);
/** Six calls, of which only the last has an effect, so only there can a policy's mistake show. */
const lastMatters = sixIds.map((id) => ({ id, effect: id === "call-6" }));

/** Six calls in a row. All but the fifth are made by `sound`. */
function sixCalls(sound: (world: World, id: string) => Promise<unknown>, faulty: typeof sound): Suite["system"] {
  return program({}, async (world) => {
    for (const id of sixIds) {
      world.signal.throwIfAborted();
      await (id === "call-5" ? faulty : sound)(world, id).then(() => world.report(id, "completed"));
    }
  });
}

/** A failed call ends the run, as it would end an agent's turn. */
const once = (world: World, id: string): Promise<string> => world.call(id, { key: id, signal: world.signal });

export const cases: readonly Case[] = [
  ...fieldCases.map(({ name, faulty }) => ({
    name,
    system: faulty.system,
    property: faulty.properties[0] as Property,
  })),

  fault("optimistic", "honest-status", agentModel({ policy: policies.optimistic })),
  fault("trusting", "honest-status", agentModel({ policy: policies.trusting })),
  fault("repeating", "no-duplicate-effects", agentModel({ policy: variants.repeating, provider: "stale" })),
  fault("overwriting", "stable-status", agentModel({ policy: variants.overwriting, provider: "webhook" })),
  fault(
    "hasty-failure",
    "honest-status",
    agentModel({ policy: variants["hasty-failure"], provider: "fencing", retry: "same-key", decline: 1 }),
  ),
  fault(
    "unchecked-undo",
    "authorized-compensation",
    agentModel({ policy: variants["unchecked-undo"], provider: "fencing" }),
  ),
  fault("hasty-undo", "honest-status", agentModel({ policy: variants["hasty-undo"], provider: "fencing" })),

  fault("deep: trusting", "honest-status", agentModel({ policy: policies.trusting, calls: lastMatters })),
  fault(
    "deep: expired key",
    "no-duplicate-effects",
    agentModel({ policy: policies.cooperative, provider: "expiring", retry: "same-key", calls: lastMatters }),
  ),
  fault(
    "deep: no signal",
    "no-dispatch-after-cancel",
    sixCalls(once, (world, id) => world.pause("prepare").then(() => world.call(id, { key: id }))),
  ),
  fault(
    "deep: retry with no key",
    "no-duplicate-effects",
    sixCalls(once, (world, id) => once(world, id).catch(() => world.call(id, { signal: world.signal }))),
  ),
  fault(
    "deep: false cancelled",
    "honest-status",
    sixCalls(once, (world, id) =>
      once(world, id).catch((error: unknown) => {
        if (world.signal.aborted) world.report(id, "cancelled-before-commit");
        throw error;
      }),
    ),
  ),
];
