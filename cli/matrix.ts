import { type Command, Option } from "commander";
import type { Matrix } from "../report/matrix.ts";
import { matrixCsv, matrixSummary, matrixTables } from "../report/matrix-text.ts";
import { colorsFor, jsonText } from "../report/terminal.ts";
import { computeMatrix } from "../runner/matrix.ts";
import { pathFlag, repeated, workersOption } from "./flags.ts";
import { longRun } from "./progress.ts";

interface Flags {
  readonly policy?: string[];
  readonly provider?: string[];
  readonly property?: string[];
  readonly short?: boolean;
  readonly csv?: boolean;
  readonly json?: boolean;
  readonly html?: string;
  readonly workers?: number;
}

function matrixText(matrix: Matrix, short: boolean, decided: boolean): string {
  const colors = colorsFor(process.stdout);
  const tables = short ? [] : [...matrixTables(matrix, colors), ""];
  const summary = decided ? matrixSummary(matrix, colors) : ["Not every design was decided, so none is recommended."];
  return `${[...tables, ...summary].join("\n")}\n`;
}

async function matrix(flags: Flags): Promise<void> {
  const { policy: policies, provider: providers, property: properties, workers } = flags;
  const result = await longRun(({ signal, show }) => {
    const onProgress = (done: number, total: number): void => show(`[${done}/${total}] designs decided`);
    return computeMatrix({ policies, providers, properties, workers, signal, onProgress });
  });
  const decided = result.rows.every(({ cells }) =>
    Object.values(cells).every(({ verdict }) => verdict !== "inconclusive"),
  );
  if (flags.csv) process.stdout.write(matrixCsv(result));
  else process.stdout.write(flags.json ? jsonText(result) : matrixText(result, flags.short ?? false, decided));
  process.exitCode = decided ? 0 : 3;
  if (flags.html !== undefined) await (await import("./report-output.ts")).writeHtml(flags.html, result);
}

export function register(program: Command): void {
  program
    .command("matrix")
    .description(
      "Decides every property for each policy, provider and retry mode, with and without a lost and a copied message, by exhaustive search.",
    )
    .option("--policy <name>", "only this policy (repeatable)", repeated)
    .option("--provider <name>", "only this provider (repeatable)", repeated)
    .option("--property <name>", "only this property (repeatable)", repeated)
    .addOption(new Option("--short", "print only the safest designs for each provider").conflicts(["csv", "json"]))
    .addOption(new Option("--csv", "print every row as CSV").conflicts("json"))
    .option("--json", "print every row as JSON, with its counterexamples")
    .option("--html <file>", "also write a heat map as a web page", pathFlag("--html"))
    .addOption(workersOption("one a core"))
    .action(matrix);
}
