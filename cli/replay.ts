import type { Command } from "commander";
import { stepLabel } from "../checker/step.ts";
import { paragraph, storyLines } from "../report/story.ts";
import { type Colors, colorsFor, jsonText, printable } from "../report/terminal.ts";
import { STALL_SECONDS, withPool } from "../runner/pool.ts";
import type { Replayed } from "../runner/tasks.ts";
import { pathFlag, stallOption } from "./flags.ts";

const exitCodes = { fixed: 0, violates: 1, changed: 3 } as const;

function conclusion({ outcome, changedAt, missing, enabled = [] }: Replayed, colors: Colors): string[] {
  if (outcome === "violates") return [colors.red("This run still violates the property.")];
  if (outcome === "fixed") return [colors.green("This run is fixed: it no longer violates the property.")];
  return [
    colors.yellow(`The model changed at step ${changedAt}.`),
    ...paragraph(`No longer possible: ${missing && stepLabel(missing)}.`),
    ...paragraph(`Possible there: ${enabled.map(stepLabel).join("; ") || "nothing"}.`),
  ];
}

function replayText(replayed: Replayed, colors: Colors): string {
  const title = colors.bold(printable(`${replayed.suite}: ${replayed.property}`));
  const story = replayed.story.length > 0 || replayed.outcome === "violates" ? storyLines(replayed, colors) : [];
  return `${[title, ...story, "", ...conclusion(replayed, colors)].join("\n")}\n`;
}

export function register(program: Command): void {
  program
    .command("replay")
    .description(
      "Follows the named steps of a saved counterexample. Exits with 1 if it still violates, 0 if it is fixed, and 3 if the model changed.",
    )
    .argument("<file>", "a counterexample file")
    .option("--suite <file>", "load the suite from this file, not from where it was", pathFlag("--suite"))
    .option("--json", "print the outcome as JSON")
    .addOption(stallOption(STALL_SECONDS))
    .action(async (file: string, flags: { suite?: string; json?: boolean; stallLimit: number }) => {
      const replayed = await withPool({ workers: 1, stallSeconds: flags.stallLimit }, (pool) =>
        pool.run("replay", { file, suiteFile: flags.suite }),
      );
      process.stdout.write(flags.json ? jsonText(replayed) : replayText(replayed, colorsFor(process.stdout)));
      process.exitCode = exitCodes[replayed.outcome];
    });
}
