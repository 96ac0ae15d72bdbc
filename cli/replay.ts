import type { Command } from "commander";
import { jsonText } from "../report/terminal.ts";
import { replayText } from "../report/text/replay.ts";
import { withWorkerPool } from "../runner/jobs/worker-pool.ts";
import { pathFlag, stallOption } from "./flags.ts";
import { annotate, colorsFor, print, printProblems } from "./output.ts";

const exitCodes = { fixed: 0, violates: 1, error: 2, changed: 3 } as const;

export function register(program: Command): void {
  program
    .command("replay")
    .description(
      "Follows the named steps of a saved counterexample. Exits with 1 if it still violates, 0 if it is fixed, 2 if it ends in an error, and 3 if the model changed.",
    )
    .argument("<file>", "a counterexample file")
    .option("--suite <file>", "load the suite from this file, not from where it was", pathFlag("--suite"))
    .option("--json", "print the outcome as JSON")
    .addOption(stallOption())
    .action(async (file: string, flags: { suite?: string; json?: boolean; stallLimit: number }) => {
      const replayed = await withWorkerPool({ workers: 1, stallSeconds: flags.stallLimit }, (pool) =>
        pool.run("replay", { file, suiteFile: flags.suite }),
      );
      print(flags.json ? jsonText(replayed) : replayText(replayed, colorsFor()));
      if (replayed.outcome === "violates" || replayed.outcome === "error")
        annotate([{ ...replayed, counterexample: replayed }], flags.json);
      if (replayed.outcome === "error") printProblems("error", [replayed.explanation]);
      process.exitCode = exitCodes[replayed.outcome];
    });
}
