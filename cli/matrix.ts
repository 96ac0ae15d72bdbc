import { type Command, Option } from "commander";
import { isDecided } from "../report/matrix.ts";
import { jsonText } from "../report/terminal.ts";
import { matrixCsv, matrixText } from "../report/text/matrix.ts";
import { computeMatrix } from "../runner/matrix.ts";
import { pathFlag, repeated, workersOption } from "./flags.ts";
import { colorsFor, print, saveHtml } from "./output.ts";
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

async function matrix(flags: Flags): Promise<void> {
  const { policy: policies, provider: providers, property: properties, workers } = flags;
  const result = await longRun(({ signal, show }) => {
    const onProgress = (done: number, total: number): void => show(`[${done}/${total}] designs decided`);
    return computeMatrix({ policies, providers, properties, workers, signal, onProgress });
  });
  if (flags.csv) print(matrixCsv(result));
  else print(flags.json ? jsonText(result) : matrixText(result, colorsFor(), flags.short));
  process.exitCode = isDecided(result) ? 0 : 3;
  await saveHtml(flags.html, result);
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
