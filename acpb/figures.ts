import type { Policy } from "../models/agent/policy.ts";
import { policies as builtin, namedPolicies } from "../policies/all.ts";
import { measurer } from "./measure.ts";
import { applyRule, publishedAs } from "./rules.ts";
import { type FailureMode, failureModes, generateScenarios, type Scenario } from "./scenarios.ts";
import { type Metrics, type SummaryRow, summarize } from "./summary.ts";

/** The credit that is printed with every figure of the benchmark. */
export const CREDIT =
  "Scenarios and published rules: the Agent Cancellation Propagation Benchmark (ACPB) v0.1.1 by Muzammal Hussain, " +
  "MIT licence, github.com/MHKhan50/agent-cancellation-propagation-benchmark";

/** One policy's episodes, one for each scenario, in the order of the scenarios. */
export interface Series {
  readonly policy: string;
  readonly episodes: readonly Metrics[];
}

/** The episodes behind a measurement. `published` has only the policies that have a published rule. */
export interface Measurement {
  readonly worst: readonly Series[];
  readonly best: readonly Series[];
  readonly published: readonly Series[];
  /** The names of the policies that are not built in. */
  readonly ownPolicies: readonly string[];
}

/** What `stopcheck acpb --json` prints. */
export interface PublishedFigures {
  readonly summary: readonly SummaryRow[];
  readonly credit: string;
}

export interface Comparison {
  /** The worst case. */
  readonly summary: readonly SummaryRow[];
  readonly best: readonly SummaryRow[];
  readonly published: readonly SummaryRow[];
}

/** What `stopcheck acpb --measured --json` prints. */
export interface MeasuredFigures extends PublishedFigures, Comparison {
  readonly bySource: readonly (Comparison & { readonly source: FailureMode })[];
  /** The names of the policies that are not built in, if there are any. */
  readonly ownPolicies?: readonly string[];
}

export const defaultPolicies: readonly Policy[] = Object.values(builtin);

/** The name that the benchmark gives a policy. A policy that it lacks keeps its own name. */
export const benchmarkName = (policy: Policy): string => publishedAs(policy)?.name ?? policy.name;

/** The episodes that the published rules give. Policies with no rule are left out. */
export function applyRules(scenarios: readonly Scenario[], policies: readonly Policy[] = defaultPolicies): Series[] {
  return policies
    .flatMap((policy) => publishedAs(policy) ?? [])
    .map((rule) => ({ policy: rule.name, episodes: scenarios.map((scenario) => applyRule(rule, scenario)) }));
}

export function measure(scenarios: readonly Scenario[], policies: readonly Policy[]): Measurement {
  const measured = policies.map((policy) => ({ policy: benchmarkName(policy), all: scenarios.map(measurer(policy)) }));
  const series = (side: "worst" | "best"): Series[] =>
    measured.map(({ policy, all }) => ({ policy, episodes: all.map((extremes) => extremes[side]) }));
  const ownPolicies = policies.filter((policy) => namedPolicies.get(policy.name) !== policy).map(({ name }) => name);
  return { worst: series("worst"), best: series("best"), published: applyRules(scenarios, policies), ownPolicies };
}

export function summaryOf(series: readonly Series[], keep: (index: number) => boolean = () => true): SummaryRow[] {
  return series.map(({ policy, episodes }) =>
    summarize(
      policy,
      episodes.filter((_, index) => keep(index)),
    ),
  );
}

/** Sums a measurement up, over all scenarios and for each cancel source that occurs. */
export function compare(scenarios: readonly Scenario[], measurement: Measurement): MeasuredFigures {
  const { worst, best, published, ownPolicies } = measurement;
  const over = (keep?: (index: number) => boolean): Comparison => ({
    summary: summaryOf(worst, keep),
    best: summaryOf(best, keep),
    published: summaryOf(published, keep),
  });
  const bySource = failureModes
    .filter((source) => scenarios.some((scenario) => scenario.failure_mode === source))
    .map((source) => ({ source, ...over((index) => scenarios[index]?.failure_mode === source) }));
  return { ...over(), bySource, ...(ownPolicies.length > 0 && { ownPolicies }), credit: CREDIT };
}

/** The published table, worked out from the rules. */
export function publishedFigures(series: readonly Series[] = applyRules(generateScenarios())): PublishedFigures {
  return { summary: summaryOf(series), credit: CREDIT };
}

/** Measures policies on the statecharts: by default, every built-in policy on the published scenarios. */
export function measuredFigures(
  options: { readonly scenarios?: readonly Scenario[]; readonly policies?: readonly Policy[] } = {},
): MeasuredFigures {
  const { scenarios = generateScenarios(), policies = defaultPolicies } = options;
  return compare(scenarios, measure(scenarios, policies));
}
