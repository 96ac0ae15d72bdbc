import { groupBy } from "../checker/support/group.ts";
import { resolveOptions } from "../models/agent/options.ts";
import { providers } from "../models/provider/providers.ts";
import { isWrongOnPurpose, policies } from "../policies/all.ts";
import { properties as builtIn } from "../properties/all.ts";
import { type Design, isDecided, type Matrix, type MatrixRow } from "./matrix.ts";
import { counted } from "./terminal.ts";

/** Groups one provider's rows by policy and retry mode. A group has a row for each mix of faults. */
export const byDesign = (rows: readonly MatrixRow[]): MatrixRow[][] => [
  ...groupBy(rows, ({ policy, retry }) => `${policy} ${retry}`).values(),
];

export const unproved = (rows: readonly MatrixRow[], property: string): MatrixRow[] =>
  rows.filter(({ cells }) => cells[property]?.verdict !== "holds");

export const adviceColumns = ["provider", "policy", "retry", "still violated"];

export interface Advice {
  /** The one design to use with each provider, under `adviceColumns`. Providers with equal advice share a row. */
  readonly choices: readonly (readonly string[])[];
  /** Paragraphs on how the choices were made, and on the limits under which the matrix is true. */
  readonly notes: readonly string[];
}

/** The best first. `shielded` comes late because it keeps its properties only while its section is one call. */
const PREFERRED = ["reconciling", "cooperative", "fenced", "compensating", "shielded", "polling", "blind"];

const METHOD =
  "Of the designs compared that report no false status, each choice violates the fewest properties. A tie goes to the " +
  "design that can learn more about a call: it fences if a remote provider has fences, or else looks the call up, and " +
  "it retries only if the provider keeps its keys.";

/** How to order designs that the properties cannot tell apart. Lower is better. */
function preference({ policy, provider, retry }: Design): number[] {
  const { fence, local, keys, forgets } = providers[provider];
  const order = fence === "unsupported" || local ? PREFERRED : ["fenced", ...PREFERRED];
  const retries = keys && !forgets ? ["same-key", "none", "fresh-key"] : ["none", "same-key", "fresh-key"];
  return [order.includes(policy) ? order.indexOf(policy) : order.length, retries.indexOf(retry)];
}

/**
 * The design of one provider that violates the fewest properties, and those under the fewest mixes of faults.
 * Two kinds are left out: a design that breaks `honest-status`, because it may keep other properties only by reporting
 * a false status, and a policy that is wrong on purpose, because the chosen properties may not show its mistake.
 */
function safest(rows: readonly MatrixRow[], properties: readonly string[]): string[] {
  const candidates = byDesign(rows).flatMap((design) => {
    const [first] = design;
    const broken = properties.filter((property) => unproved(design, property).length > 0);
    if (!first || isWrongOnPurpose(first.policy) || broken.includes("honest-status")) return [];
    const failures = broken.flatMap((property) => unproved(design, property));
    const choice = [first.policy, first.retry, broken.join(", ") || "nothing"];
    return { choice, rank: [broken.length, failures.length, ...preference(first)] };
  });
  const [best] = candidates.sort((a, b) => a.rank.map((own, index) => own - (b.rank[index] ?? 0)).find(Boolean) ?? 0);
  return best?.choice ?? ["none of these", "", ""];
}

function boundsOf({ rows, properties }: Matrix): string {
  const { calls, parallel, retries, shield } = resolveOptions({ policy: policies.shielded, retry: "same-key" });
  const most = (fault: "drop" | "duplicate"): number => rows.reduce((limit, row) => Math.max(limit, row[fault]), 0);
  const plan = `${counted(calls.length, "call")}, ${parallel} at a time, each retried up to ${counted(retries, "time")}`;
  const faults = `up to ${most("drop")} lost and ${counted(most("duplicate"), "copied message")}`;
  const sentences = [
    `Bounds: ${plan}; one cancel and any timeouts; ${faults}; no provider errors, declines or crashes.`,
    rows.some(({ provider }) => providers[provider].local) && "A local provider has no timeouts, retries or faults.",
    rows.some(({ policy }) => policy === policies.shielded.name) &&
      `The section of shielded is ${counted(shield, "call")}; a longer one sends requests after the cancel.`,
    Object.keys(builtIn).some((name) => !properties.includes(name)) &&
      `The only properties checked: ${properties.join(", ")}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

export function adviceOf(matrix: Matrix): Advice {
  const bounds = boundsOf(matrix);
  if (!isDecided(matrix))
    return { choices: [], notes: ["Not every design was decided, so none is recommended.", bounds] };
  const byProvider = [...groupBy(matrix.rows, ({ provider }) => provider)];
  const each = byProvider.map(([provider, rows]) => ({ provider, choice: safest(rows, matrix.properties) }));
  const choices = [...groupBy(each, ({ choice }) => choice.join()).values()].map((same) => [
    same.map(({ provider }) => provider).join(", "),
    ...(same[0]?.choice ?? []),
  ]);
  return { choices, notes: [METHOD, bounds] };
}

/** The policies from the fewest cells that are not proved to the most. Those that report a false status come last. */
export function rankedPolicies({ properties, rows }: Matrix): string[] {
  const scores = [...groupBy(rows, ({ policy }) => policy)].map(([policy, own]) => {
    const lies = isWrongOnPurpose(policy) || own.some(({ cells }) => cells["honest-status"]?.verdict === "violated");
    const share = properties.flatMap((property) => unproved(own, property)).length / own.length;
    return { policy, lies: Number(lies), share };
  });
  return scores.sort((a, b) => a.lies - b.lies || a.share - b.share).map(({ policy }) => policy);
}
