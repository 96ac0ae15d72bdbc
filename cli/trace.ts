import type { Command } from "commander";
import { InputError } from "../checker/support/errors.ts";
import { brief, oneOf } from "../checker/support/validate.ts";
import { exitCode } from "../report/results.ts";
import { jsonText, printable } from "../report/terminal.ts";
import { traceText } from "../report/text/trace.ts";
import { sameFile } from "../runner/paths.ts";
import { checkTraceFiles } from "../runner/trace.ts";
import { fieldNames, type KeyRule } from "../traces/events/keys.ts";
import { pathFlag, repeated, stallOption } from "./flags.ts";
import { annotate, colorsFor, print, printProblems, saveHtml } from "./output.ts";

interface Flags {
  readonly suite?: readonly string[];
  readonly property?: readonly string[];
  readonly skew?: number;
  readonly key?: readonly KeyRule[];
  readonly stallLimit: number;
  readonly json?: boolean;
  readonly html?: string;
}

function parseSkew(text: string): number {
  if (/^\d{1,12}(?:\.\d+)?$/.test(text)) return Number(text);
  throw new InputError(`--skew must be a number of milliseconds, 0 or more, not ${brief(text)}.`);
}

function parseKey(text: string, earlier: readonly KeyRule[] = []): KeyRule[] {
  const at = text.lastIndexOf("=");
  if (at < 0) throw new InputError(`--key takes NAME=FIELD or NAME=ignore, not ${brief(text)}.`);
  return [...earlier, [text.slice(0, at), oneOf("field", text.slice(at + 1), [...fieldNames, "ignore"])]];
}

async function run(paths: readonly string[], flags: Flags): Promise<void> {
  const { suite, property, skew, key, stallLimit, json, html } = flags;
  if (html !== undefined && [...paths, ...(suite ?? [])].some((path) => sameFile(path, html))) {
    throw new InputError(`--html would write over ${html}.`);
  }
  const report = await checkTraceFiles(paths, {
    suiteFiles: suite,
    properties: property,
    skew,
    keys: key,
    stallSeconds: stallLimit,
  });
  process.exitCode = exitCode(report);
  printProblems("warning", report.warnings?.map(printable));
  print(json ? jsonText(report) : traceText(report, colorsFor()));
  annotate(report.results, json);
  printProblems("error", report.errors?.map(printable));
  await saveHtml(html, report);
}

export function register(program: Command): void {
  program
    .command("trace")
    .description("Checks recorded events against the same properties as the models.")
    .argument(
      "<file...>",
      "JSONL events, or spans as OTLP, Jaeger or Tempo JSON, plain or gzipped; - for standard input",
    )
    .option("--suite <file>", "check this file's properties in place of the built-in ones (repeatable)", repeated)
    .option("--property <name>", "check only this property (repeatable)", repeated)
    .option("--skew <ms>", "how far the clocks of two logs may differ (default: 0)", parseSkew)
    .option("--key <name=field>", "read a key of the log as this field, or =ignore it (repeatable)", parseKey)
    .addOption(stallOption())
    .option("--json", "print the report as JSON")
    .option("--html <file>", "also write the report as one HTML page", pathFlag("--html"))
    .action(run);
}
