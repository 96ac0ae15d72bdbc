import { existsSync, realpathSync } from "node:fs";
import type { Command } from "commander";
import { InputError, unknownName } from "../checker/errors.ts";
import { brief } from "../checker/validate.ts";
import { properties } from "../properties/all.ts";
import { exitCode } from "../report/results.ts";
import { colorsFor, jsonText, printable } from "../report/terminal.ts";
import { checkTrace } from "../traces/judge/check.ts";
import { openBytes } from "../traces/read/input.ts";
import { readTrace, type TraceInput } from "../traces/read/trace.ts";
import { pathFlag, repeated } from "./flags.ts";
import { type Checklist, traceReport, traceText } from "./trace-report.ts";

interface Flags {
  readonly suite?: readonly string[];
  readonly property?: readonly string[];
  readonly skew?: number;
  readonly json?: boolean;
  readonly html?: string;
}

function parseSkew(text: string): number {
  if (/^\d{1,12}(?:\.\d+)?$/.test(text)) return Number(text);
  throw new InputError(`--skew must be a number of milliseconds, 0 or more, not ${brief(text)}.`);
}

const identity = (path: string): string => (path !== "-" && existsSync(path) ? realpathSync(path) : path);

/** A file that is named twice is read once, or each of its commits would be a duplicate. */
function inputsOf(paths: readonly string[]): TraceInput[] {
  const distinct = new Map(paths.map((path) => [identity(path), path]));
  return [...distinct.values()].map((path) => ({ file: path === "-" ? "stdin" : path, open: () => openBytes(path) }));
}

async function suitesOf(files: readonly string[] | undefined): Promise<Checklist[]> {
  if (files === undefined) return [{ name: "trace", properties: Object.values(properties) }];
  const { distinctNames, loadSuites } = await import("../runner/load.ts");
  const suites: Checklist[] = [];
  for (const file of new Set(files)) suites.push(...(await loadSuites(file)));
  distinctNames(suites);
  return suites;
}

function narrowed(suites: readonly Checklist[], wanted: readonly string[] | undefined): readonly Checklist[] {
  if (wanted === undefined) return suites;
  const known = [...new Set(suites.flatMap((suite) => suite.properties.map(({ name }) => name)))];
  for (const name of wanted) if (!known.includes(name)) throw unknownName("property", name, known);
  return suites.map((suite) => ({
    ...suite,
    properties: suite.properties.filter(({ name }) => wanted.includes(name)),
  }));
}

async function run(paths: readonly string[], flags: Flags): Promise<void> {
  const { skew = 0, html } = flags;
  if (html !== undefined && [...paths, ...(flags.suite ?? [])].map(identity).includes(identity(html))) {
    throw new InputError(`--html would write over ${html}.`);
  }
  const suites = narrowed(await suitesOf(flags.suite), flags.property);
  const all = suites.flatMap((suite) => suite.properties);
  const checked = checkTrace(await readTrace(inputsOf(paths)), all, skew);
  const report = traceReport(suites, checked, skew);
  process.exitCode = exitCode(report);
  for (const warning of report.warnings ?? []) process.stderr.write(`warning: ${printable(warning)}\n`);
  process.stdout.write(flags.json ? jsonText(report) : traceText(report, checked, colorsFor(process.stdout)));
  for (const error of report.errors ?? []) process.stderr.write(`error: ${printable(error)}\n`);
  if (html !== undefined) await (await import("./report-output.ts")).writeHtml(html, report);
}

export function register(program: Command): void {
  program
    .command("trace")
    .description("Checks recorded events against the same properties as the models.")
    .argument("<file...>", "JSONL, a JSON array or OTLP/JSON, plain or gzipped; - for standard input")
    .option("--suite <file>", "check this file's properties in place of the built-in ones (repeatable)", repeated)
    .option("--property <name>", "check only this property (repeatable)", repeated)
    .option("--skew <ms>", "how far the clocks of two logs may differ (default: 0)", parseSkew)
    .option("--json", "print the report as JSON")
    .option("--html <file>", "also write the report as one HTML page", pathFlag("--html"))
    .action(run);
}
