// Prints the cancellation benchmark's metrics for its four policies on real agents, beside the statecharts' figures.
// README.md gives the method.
import type { Extremes } from "../../acpb/extremes.ts";
import { benchmarkName, CREDIT, measuredFigures } from "../../acpb/figures.ts";
import { generateScenarios } from "../../acpb/scenarios.ts";
import { figureColumns, type SummaryRow, summarize } from "../../acpb/summary.ts";
import { policies } from "../../policies/all.ts";
import { table } from "../../report/text/columns.ts";
import { measureShape, shapeOf } from "./measurement.ts";
import { aiPolicies } from "./policies/ai.ts";
import { langGraphPolicies } from "./policies/langgraph.ts";
import { openAiPolicies } from "./policies/openai-agents.ts";
import { type Policy, policyNames } from "./policies/plan.ts";

const frameworks = { "AI SDK": aiPolicies, "OpenAI Agents": openAiPolicies, LangGraph: langGraphPolicies };
const scenarios = generateScenarios();

async function measureAll(policy: Policy): Promise<Extremes[]> {
  const known = new Map<string, Extremes>();
  const all: Extremes[] = [];
  for (const shape of scenarios.map(shapeOf)) {
    const key = JSON.stringify(shape);
    const extremes = known.get(key) ?? (await measureShape(policy, shape));
    known.set(key, extremes);
    all.push(extremes);
  }
  return all;
}

function cells(worst: SummaryRow | undefined, best: SummaryRow | undefined = worst): string[] {
  return figureColumns.map((column) =>
    worst?.[column] === best?.[column] ? String(worst?.[column]) : `${worst?.[column]} (${best?.[column]})`,
  );
}

const rows = [["policy", "on", "dispatches", "orphans", "latency", "effect rate", "compliance"]];
for (const name of policyNames) {
  const charts = measuredFigures({ scenarios, policies: [policies[name]] });
  rows.push([benchmarkName(policies[name]), "published rule", ...cells(charts.published[0])]);
  rows.push(["", "statecharts", ...cells(charts.summary[0], charts.best[0])]);
  for (const [framework, written] of Object.entries(frameworks)) {
    if (process.stderr.isTTY) console.error(`Measuring ${name} on ${framework}`);
    const all = await measureAll(written[name]);
    const side = (which: keyof Extremes): SummaryRow =>
      summarize(
        name,
        all.map((extremes) => extremes[which]),
      );
    rows.push(["", framework, ...cells(side("worst"), side("best"))]);
  }
}
console.log(`Means over ${scenarios.length} scenarios: the worst case, and in brackets the best where it differs.\n`);
console.log(`${table(rows).join("\n")}\n\n${CREDIT}`);
