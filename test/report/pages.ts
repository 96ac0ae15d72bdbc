import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { measuredFigures } from "../../acpb/figures.ts";
import { generateScenarios } from "../../acpb/scenarios.ts";
import { policies } from "../../policies/all.ts";
import { parseBenchmark } from "../../report/files/benchmark.ts";
import { toHtml } from "../../report/html/page.ts";
import { noColors } from "../../report/terminal.ts";
import { benchmarkText } from "../../report/text/acpb.ts";
import { matrixText } from "../../report/text/matrix.ts";
import { stopcheck } from "../cli/run.ts";
import { bin, suiteFile } from "../runner/support.ts";
import { matrixOf, reportOf, stormy } from "./support.ts";

export const agentSource = [
  "export async function pay(world) {",
  "  // </script><img src=x onerror=alert(1)>",
  "  await new Promise((resolve) => setTimeout(resolve, 500)); // <b>&amp;</b>",
  '  await world.call("charge");',
  "}",
];

const events = [
  ...["dispatch", "commit"].map((type) => ({ run: "good", type, call: "charge" })),
  ...["end", "complete"].map((type) => ({ run: "good", type })),
  { run: "bad", type: "cancel" },
  { run: "bad", type: "dispatch", call: "charge" },
  { run: "bad", type: "end" },
];

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

/** The page of some runs, without their statecharts, whose layout is most of the cost of a page. */
export const pageOf = (runs, more = {}) =>
  toHtml(
    reportOf(
      runs.map((run) => ({ ...run, charts: undefined })),
      more,
    ),
  );

/** A matrix in which four sound policies tie, except on the fencing provider. */
async function tiedMatrix() {
  const options = {
    policies: ["optimistic", "shielded", "cooperative", "reconciling", "fenced"],
    providers: ["local", "plain", "fencing"],
    properties: ["known-outcome", "honest-status"],
  };
  const matrix = matrixOf(options, ({ policy, provider }, property) =>
    property === "honest-status" ? policy === "optimistic" : policy !== "fenced" || provider !== "fencing",
  );
  const run = { ...(await stormy()), charts: undefined };
  const rows = matrix.rows.map((row) => {
    const violated = options.properties.filter((property) => row.cells[property].verdict === "violated");
    return { row, runs: new Map(violated.map((property) => [property, { ...run, property }])) };
  });
  return { printed: matrixText(matrix, noColors, true), html: await pageOf([], { matrix: rows }) };
}

/** Measures built-in policies, and two of a user's: one with a long name, and one with a built-in policy's name. */
async function benchmark() {
  const own = ["trusting", "a_policy_with_a_very_long_name_indeed"].map((name) => ({ ...policies.fenced, name }));
  const scenarios = generateScenarios([1n]).filter(({ workflow_depth }) => workflow_depth <= 3);
  const figures = measuredFigures({
    scenarios: scenarios.slice(0, 7),
    policies: [policies.optimistic, policies.blind, policies.polling, ...own],
  });
  const benchmarks = [parseBenchmark(JSON.parse(JSON.stringify(figures)), "acpb.json")];
  return { printed: benchmarkText(figures), html: await pageOf([], { benchmarks }) };
}

/** The pages that several tests share, and that the command line writes in a project. Each is made once, when a test first asks for it. */
export function pagesIn(folder: string) {
  const run = async (args: string[], input?: string) => {
    const { stdout } = await stopcheck(folder, [...args, "--html", "out.html"], input);
    return { printed: stdout, html: readFileSync(join(folder, "out.html"), "utf8") };
  };
  const each = (flag: string, ...names: string[]) => names.flatMap((name) => [flag, name]);
  return {
    program: once(async () => {
      const own =
        'always("never-charged", ({ ledger }) => !ledger.calls[0]?.effects, { description: "No money moves." })';
      const property = `properties["no-dispatch-after-cancel"], ${own}`;
      const suite = suiteFile("the shop's agent", "program({}, pay)", property, 'import { pay } from "./agent.mjs";');
      const files = { "package.json": "{}", "agent.mjs": agentSource.join("\r\n"), "my shop.check.mjs": suite };
      for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
      mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
      symlinkSync(bin, join(folder, "node_modules/.bin/stopcheck"));
      return (await run(["check", "--seed", "a", "--search", "exhaustive", "--full-source"])).html;
    }),
    localMatrix: once(() =>
      run([
        ...["matrix", "--workers", "1", "--provider", "local"],
        ...each("--policy", "optimistic", "cooperative"),
        ...each("--property", "known-outcome", "honest-status"),
      ]),
    ),
    matrix: once(tiedMatrix),
    benchmark: once(benchmark),
    trace: once(async () => (await run(["trace", "-"], events.map((event) => JSON.stringify(event)).join("\n"))).html),
  };
}
