import { properties } from "../properties/all.ts";
import { allowing } from "../properties/allow.ts";
import type { Property } from "../properties/define.ts";
import type { Suite } from "../properties/suite.ts";
import { flagWords, shellWord } from "../report/command.ts";
import { builtInName } from "../report/meanings.ts";
import { outlineOf } from "../report/outline.ts";
import type { Example } from "../report/results.ts";
import type { TraceReport, TraceResult } from "../report/text/trace.ts";
import type { KeyRule } from "../traces/events/keys.ts";
import { checkTrace, type TraceCheck } from "../traces/judge/check.ts";
import type { TraceExample } from "../traces/judge/example.ts";
import { openBytes, readTrace, type TraceInput } from "../traces/read/trace.ts";
import { withProperties } from "./job.ts";
import { distinctNames, loadSuites } from "./load/load.ts";
import { realPath } from "./paths.ts";

/** The trace takes the place of the suite's system. */
type TraceSuite = Omit<Suite, "system">;

export interface TraceOptions {
  /** The files whose properties to check. Default: the built-in properties. */
  readonly suiteFiles?: readonly string[];
  readonly properties?: readonly string[];
  /** How many milliseconds two clocks may differ by. */
  readonly skew?: number;
  readonly keys?: readonly KeyRule[];
  /** How long one of a suite's own properties may take on one run. */
  readonly stallSeconds?: number;
}

/** A file that is named twice is read once, or each of its commits would count as a duplicate. */
function inputsOf(paths: readonly string[]): TraceInput[] {
  const distinct = new Map(paths.map((path) => [path === "-" ? path : realPath(path), path]));
  return [...distinct.values()].map((path) => ({ file: path === "-" ? "stdin" : path, open: () => openBytes(path) }));
}

async function suitesOf(files: readonly string[] | undefined): Promise<TraceSuite[]> {
  if (files === undefined) return [{ name: "trace", properties: Object.values(properties) }];
  const suites: TraceSuite[] = [];
  for (const file of new Set(files)) suites.push(...(await loadSuites(file)));
  distinctNames(suites);
  return suites.map((suite) => ({ ...suite, properties: suite.properties.map((each) => allowing(each, suite.allow)) }));
}

/** The outline takes the place of the scenes' clauses, which are no part of the JSON. */
function withOutline(example: TraceExample, property: Property): TraceExample & Example {
  const outline = outlineOf(builtInName(property), example, example);
  return { ...example, scenes: example.scenes.map(({ clauses, ...scene }) => scene), outline };
}

function resultsOf(suite: TraceSuite, { findings, runs, events }: TraceCheck, skew: number): TraceResult[] {
  return suite.properties.flatMap((property) => {
    const finding = findings.get(property);
    if (finding === undefined) return [];
    const { verdict, violatedRuns, inconclusiveRuns, reason, example: found } = finding;
    const example = found && withOutline(found, property);
    // A search must find the violations that a suite expects, but a recording need not contain them.
    const expected = verdict === "violated" && suite.expect?.[property.name] === "violated" ? "violated" : "holds";
    return {
      ...{ suite: suite.name, property: property.name, kind: property.kind, verdict, expected },
      // Recorded runs are a sample of all runs, like those of a random search, but no seed chose them.
      ...{ search: "random", seed: "", runs, states: events, violatedRuns, inconclusiveRuns, reason },
      bounds: verdict === "passed" ? `the recorded runs, with clocks at most ${skew} ms apart` : undefined,
      ...(example && (verdict === "violated" ? { counterexample: example } : { witness: example })),
    };
  });
}

/** What to add to a trace that decides nothing. `settles` alone does not count: any span that has ended passes it. */
function needsOf({ findings }: TraceCheck): string[] {
  const isDecided = [...findings].some(
    ([property, { verdict }]) => verdict === "violated" || (verdict === "passed" && property !== properties.settles),
  );
  return isDecided ? [] : [...new Set([...findings.values()].flatMap(({ needs, reason }) => needs ?? reason ?? []))];
}

/** The work of `stopcheck trace`. The path `-` means the standard input. */
export async function checkTraceFiles(paths: readonly string[], options: TraceOptions): Promise<TraceReport> {
  const { skew = 0 } = options;
  const suites = withProperties(await suitesOf(options.suiteFiles), options.properties);
  const all = suites.flatMap((suite) => suite.properties);
  const trace = await readTrace(inputsOf(paths), options.keys);
  const checked = checkTrace(trace, all, skew, options.stallSeconds);
  const flags = [...trace.unknownKeys.keys()].flatMap((key) => flagWords({ key: `${key}=ignore` }));
  const needs = needsOf(checked);
  const errors = [...checked.findings.values()].flatMap(({ error }) => error ?? []);
  return {
    results: suites.flatMap((suite) => resultsOf(suite, checked, skew)),
    ...(needs.length > 0 && errors.length === 0 && { needs }),
    ...(flags.length > 0 && { paste: flags.map(shellWord).join(" ") }),
    ...(checked.warnings.length > 0 && { warnings: checked.warnings }),
    ...(errors.length > 0 && { errors }),
  };
}
