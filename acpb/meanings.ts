// What the benchmark's figures mean, for the terminal and the page alike.
import { isWrongOnPurpose, namedPolicies } from "../policies/all.ts";
import { publishedPolicies } from "./rules.ts";
import type { figureColumns } from "./summary.ts";

export interface Measure {
  readonly column: (typeof figureColumns)[number];
  readonly name: string;
  /** What it counts, and which way is better. */
  readonly meaning: string;
}

export const measures: readonly Measure[] = [
  {
    column: "mean_post_cancel_dispatches",
    name: "dispatches",
    meaning: "Calls sent after the cancel, on average. Lower is better.",
  },
  {
    column: "mean_orphaned_calls",
    name: "orphans",
    meaning: "Calls still under way when the run ends, on average. Lower is better.",
  },
  {
    column: "mean_cancel_latency_steps",
    name: "latency",
    meaning: "Steps from the cancel to the run's end, on average. Lower is better.",
  },
  {
    column: "post_cancel_side_effect_rate",
    name: "effects",
    meaning: "The share of scenarios with a side effect after the cancel. Lower is better.",
  },
  {
    column: "cancel_compliance_rate",
    name: "compliance",
    meaning: "The share of scenarios with no dispatch and no effect after the cancel. Higher is better.",
  },
];

/** The built-in policy behind a name in the figures. A user's own policy has none, whatever it is called. */
function builtInName(name: string, own: readonly string[] = []): string {
  return own.includes(name) ? "" : (publishedPolicies.find((each) => each.name === name)?.policy.name ?? name);
}

export const descriptionOf = (name: string, own?: readonly string[]): string | undefined =>
  namedPolicies.get(builtInName(name, own))?.description;

export const isWrong = (name: string, own?: readonly string[]): boolean => isWrongOnPurpose(builtInName(name, own));

/** Paragraphs on how to read measured figures. `worst` has the worst case of each policy. */
export function measurementNotes(
  worst: readonly { readonly policy: string; readonly mean_cancel_latency_steps: number | null }[],
  own?: readonly string[],
): string[] {
  const endless = worst.some((row) => row.mean_cancel_latency_steps === null);
  return [
    "Worst and best are taken over every interleaving of a scenario on the statecharts, then averaged. " +
      "Measured latency counts every step of the agent, network and provider, so it is not on the published scale." +
      (endless ? " An unbounded latency means that the run can loop or wait for ever instead of ending." : ""),
    "No measure asks whether a policy reports the truth about its calls, and finding that out takes steps. " +
      'So good figures do not make a policy safe: "stopcheck matrix" says which ones are.',
    // Each such description starts with "Wrong on purpose: ".
    ...worst.flatMap(({ policy }) =>
      isWrong(policy, own) ? `${policy} is ${descriptionOf(policy, own)?.replace("Wrong", "wrong")}` : [],
    ),
  ];
}
