import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "commander";
import {
  applyRules,
  benchmarkName,
  CREDIT,
  compare,
  defaultPolicies,
  measure,
  publishedFigures,
  type Series,
  summaryOf,
} from "../acpb/figures.ts";
import { parseScenarios, SCENARIO_MEGABYTES } from "../acpb/read-csv.ts";
import { publishedAs, publishedPolicies } from "../acpb/rules.ts";
import { generateScenarios, publishedSeeds, type Scenario } from "../acpb/scenarios.ts";
import { episodesCsv, scenariosCsv, summaryCsv } from "../acpb/write-csv.ts";
import { InputError } from "../checker/errors.ts";
import { readText, writeText } from "../checker/files.ts";
import { brief } from "../checker/validate.ts";
import type { Policy } from "../models/policy.ts";
import { jsonText } from "../report/terminal.ts";
import { loadPolicy } from "../runner/load.ts";
import { measuredText, publishedText } from "./acpb-text.ts";
import { pathFlag, repeated } from "./flags.ts";

const MAX_SEEDS = 100;

interface Flags {
  readonly measured?: boolean;
  readonly seeds?: readonly bigint[];
  readonly scenarios?: string;
  readonly policy?: readonly string[];
  readonly out?: string;
  readonly json?: boolean;
}

function parseSeeds(text: string, earlier: readonly bigint[] = []): bigint[] {
  const seeds = [...earlier];
  for (const word of text.split(",").map((part) => part.trim())) {
    if (!/^[+-]?\d{1,100}$/.test(word)) {
      throw new InputError(`--seeds takes whole numbers of up to 100 digits, separated by commas, not ${brief(word)}.`);
    }
    if (seeds.includes(BigInt(word))) throw new InputError(`--seeds has ${word} twice.`);
    if (seeds.push(BigInt(word)) > MAX_SEEDS) throw new InputError(`--seeds takes at most ${MAX_SEEDS} seeds.`);
  }
  return seeds;
}

async function choosePolicies({ policy: wanted, measured }: Flags): Promise<readonly Policy[]> {
  if (wanted === undefined) return defaultPolicies;
  const chosen = new Map<string, Policy>();
  for (const word of wanted) {
    const policy = publishedPolicies.find(({ name }) => name === word)?.policy ?? (await loadPolicy(word));
    const name = benchmarkName(policy);
    if (!measured && !publishedAs(policy)) {
      throw new InputError(`The benchmark has no published rule for the policy "${name}". Add --measured.`);
    }
    if ((chosen.get(name) ?? policy) !== policy) throw new InputError(`Two policies are named "${name}".`);
    chosen.set(name, policy);
  }
  return [...chosen.values()];
}

/** `cases` has the episodes by the suffix of their files' names. The file that was read is never written over. */
function writeFiles(flags: Flags, scenarios: readonly Scenario[], cases: Record<string, readonly Series[]>): void {
  const { out, scenarios: input } = flags;
  if (out === undefined) return;
  const isInput = (path: string): boolean =>
    input !== undefined && existsSync(path) && realpathSync(path) === realpathSync(input);
  const files = Object.entries(cases).flatMap(([suffix, series]) => [
    { path: join(out, `episodes${suffix}.csv`), text: episodesCsv(scenarios, series) },
    { path: join(out, `summary${suffix}.csv`), text: summaryCsv(summaryOf(series)) },
  ]);
  if (files.some(({ path }) => isInput(path))) throw new InputError(`--out would write over ${input}.`);
  files.unshift({ path: join(out, "scenarios.csv"), text: scenariosCsv(scenarios) });
  for (const { path, text } of files) if (!isInput(path)) writeText(path, text);
}

async function run(flags: Flags): Promise<void> {
  const policies = await choosePolicies(flags);
  const scenarios =
    flags.scenarios === undefined
      ? generateScenarios(flags.seeds)
      : parseScenarios(readText(flags.scenarios, SCENARIO_MEGABYTES), flags.scenarios);
  if (flags.measured) {
    const measurement = measure(scenarios, policies);
    const figures = compare(scenarios, measurement);
    process.stdout.write(flags.json ? jsonText(figures) : measuredText(figures));
    writeFiles(flags, scenarios, { "": measurement.worst, "-best": measurement.best });
  } else {
    const series = applyRules(scenarios, policies);
    const figures = publishedFigures(series);
    process.stdout.write(flags.json ? jsonText(figures) : publishedText(figures));
    writeFiles(flags, scenarios, { "": series });
  }
}

export function register(program: Command): void {
  program
    .command("acpb")
    .description("Reproduces the Agent Cancellation Propagation Benchmark, or measures its scenarios.")
    .option("--measured", "run the scenarios on the statecharts, through every interleaving")
    .option("--seeds <a,b>", `generate 1,200 scenarios from each (default: ${publishedSeeds.join()})`, parseSeeds)
    .addOption(new Option("--scenarios <file>", "read the scenarios from a CSV file").conflicts("seeds"))
    .option("--policy <name|file>", "only this policy, built in or your own (repeatable)", repeated)
    .option("--out <dir>", "write scenarios.csv, episodes.csv and summary.csv there", pathFlag("--out"))
    .option("--json", "print the figures as JSON")
    .addHelpText("after", `\n${CREDIT}`)
    .action(run);
}
