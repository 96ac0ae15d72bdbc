// How to read the benchmark's policies and measured figures, for the terminal and the page alike.
import { isWrongOnPurpose, namedPolicies } from "../policies/all.ts";
import { publishedPolicies } from "./rules.ts";
import type { SummaryRow } from "./summary.ts";

/** The built-in policy behind a name in the figures. A user's own policy has none, whatever it is called. */
function builtInName(name: string, own: readonly string[] = []): string {
  return own.includes(name) ? "" : (publishedPolicies.find((each) => each.name === name)?.policy.name ?? name);
}

export const descriptionOf = (name: string, own?: readonly string[]): string | undefined =>
  namedPolicies.get(builtInName(name, own))?.description;

export const isWrong = (name: string, own?: readonly string[]): boolean => isWrongOnPurpose(builtInName(name, own));

/** Paragraphs on how to read measured figures. `worst` has the worst case of each policy. */
export function measurementNotes(
  worst: readonly Pick<SummaryRow, "policy" | "mean_cancel_latency_steps">[],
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
