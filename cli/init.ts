import { lstatSync } from "node:fs";
import { basename } from "node:path";
import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { InputError } from "../checker/support/errors.ts";
import { wholeNumber } from "../checker/support/validate.ts";
import { fileError, readText, writeText } from "../io/files.ts";
import { command, fileWord } from "../report/command.ts";
import { printable } from "../report/terminal.ts";
import type { FirstSuite } from "../runner/init/first-suite.ts";
import { pasteable, requireXState } from "../runner/package-manager.ts";
import { FILE_MEGABYTES } from "../runner/paths.ts";
import { isScript } from "../sandbox/modules/syntax.ts";
import { print, printProblems } from "./output.ts";
import { type LongRun, longRun } from "./progress.ts";

const FILE = "agent.check.ts";
/** A first check should end soon, however large the agent is. */
const TIME_LIMIT = ["--time-limit", "60"];

const template = `import { agentModel, always, policies, properties, sometimes, suite } from "stopcheck";

export default suite({
  name: "agent",

  // An agent makes two tool calls, and a cancel may arrive at any moment.
  // Try policies.optimistic, or retry: "fresh-key". "stopcheck list" shows the choices.
  system: agentModel({ policy: policies.reconciling, provider: "idempotent", retry: "same-key", drop: 1 }),

  properties: [
    properties["honest-status"],
    properties["no-duplicate-effects"],
    properties["no-effect-after-cancel"],
    // An invariant of your own is one expression.
    always("at-most-two-attempts", ({ ledger }) => ledger.calls.every((call) => call.dispatches <= 2)),
    // This shows that the others are not true merely because nothing happens.
    sometimes("all-calls-complete", ({ ledger }) => ledger.calls.every((call) => call.status === "completed")),
  ],

  // A known violation: a request that is already on its way can commit after the cancel.
  expect: { "no-effect-after-cancel": "violated" },
});
`;

function refuseTaken(file: string): void {
  if (isTaken(file)) throw new InputError(`${file} already exists, and was left as it is.`);
}

function writeNew(file: string, text: string): void {
  refuseTaken(file);
  writeText(file, text);
}

/** A link counts, even one that leads nowhere. */
function isTaken(file: string): boolean {
  try {
    return lstatSync(file, { throwIfNoEntry: false }) !== undefined;
  } catch (cause) {
    throw fileError("write", file, cause);
  }
}

function refuseNonModule(file: string): void {
  const what = !isScript(file)
    ? "not a JavaScript or TypeScript file"
    : /\.check\.\w+$/.test(file) && "a suite already";
  if (what) throw new InputError(`${file} is ${what}. Name the module that runs your agent, such as src/agent.ts.`);
  readText(file, FILE_MEGABYTES);
}

/** Lists the likely entry points. Returns the one that the user picks, if there is a terminal to ask at. */
async function offer(files: readonly string[]): Promise<string | undefined> {
  print(
    `Your agent is likely to start in:\n${files.map((file, index) => `  ${index + 1}. ${printable(file)}\n`).join("")}`,
  );
  if (files.length === 1 || !process.stdin.isTTY || !process.stdout.isTTY) return undefined;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  try {
    const answer = (await terminal.question("Type a number or a path, or press Enter to try them in turn: ")).trim();
    if (!/^\d+$/.test(answer)) return answer || undefined;
    return files[wholeNumber("The number", Number(answer), 1, files.length) - 1];
  } finally {
    terminal.close();
  }
}

async function initFor(files: readonly string[], chosen: string | undefined): Promise<void> {
  requireXState();
  const { firstSuite } = await import("../runner/init/first-suite.ts");
  const { suiteFileOf } = await import("../runner/init/suite-text.ts");
  if (chosen !== undefined) refuseNonModule(chosen);
  refuseTaken(suiteFileOf(chosen ?? files[0] ?? ""));
  const search = ({ signal, show }: LongRun): Promise<FirstSuite> =>
    firstSuite(chosen === undefined ? files : [chosen], chosen !== undefined, {
      signal,
      onTrial: ({ file, shape }) => show(`Trying ${basename(file)}: ${shape.label}`),
    });
  const { file, text, summary, warnings } = await longRun(search, "No suite was written.");
  writeNew(file, text);
  printProblems("warning", warnings);
  const check = pasteable(command(["check", fileWord(file), ...TIME_LIMIT]));
  print(`${printable(summary)}\n${printable(`Wrote ${file}.`)} Check it with: ${check}\n`);
}

export function register(program: Command): void {
  program
    .command("init")
    .description(
      `Runs your agent, sealed off from your files and the network, and writes a first suite beside it. With no agent, it writes ${FILE}. It never replaces a file.`,
    )
    .argument("[file]", "the module that runs your agent (default: the likeliest one that works)")
    .action(async (module: string | undefined) => {
      if (module !== undefined) return initFor([], module);
      const files = (await import("../runner/init/project.ts")).likelyEntryPoints();
      if (files.length > 0) return initFor(files, await offer(files));
      writeNew(FILE, template);
      print(`Wrote ${FILE}. Check it with: ${pasteable(command(["check", ...TIME_LIMIT]))}\n`);
    });
}
