// Checks rows of the conformance table and suites of findings.check.ts, and writes the rows into README.md.
//
//   npm run conformance -- [--search NAME] [--runs N] [--max-states N] [--time-limit S] [--first-limit S] [NAME...]
//
// With no name it checks them all. The page is written after each row, so an interrupted run keeps what it has done.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { check, type Result, type Suite } from "stopcheck";
import writeFileAtomic from "write-file-atomic";
import { type Row, rows } from "./conformance-suites.ts";
import { lineOf, type Search, withLine } from "./conformance-table.ts";
import findings from "./findings.check.ts";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const PAGE = here("README.md");
const SAVED = here("counterexamples");

const fileIn = (folder: string, suite: Suite, property: string): string => join(folder, suite.name, `${property}.json`);

/** Runs `work` with an empty folder. It is beside the saved files, so that paths in new files are right for both. */
async function inScratch<T>(work: (out: string) => Promise<T>): Promise<T> {
  const out = mkdtempSync(here(".scratch-"));
  return work(out).finally(() => rmSync(out, { recursive: true }));
}

/** The results of the suite's saved counterexamples that still violate. */
async function replaySaved(suite: Suite): Promise<Result[]> {
  const properties = suite.properties.map(({ name }) => name).filter((name) => existsSync(fileIn(SAVED, suite, name)));
  if (properties.length === 0) return [];
  return inScratch(async (out) => {
    cpSync(join(SAVED, suite.name), join(out, suite.name), { recursive: true });
    const { results } = await check(suite, { properties, out, search: "random", runs: 1 });
    return results.filter(({ replayed, verdict }) => replayed && verdict === "violated");
  });
}

/** A saved file that still violates is kept. Any other is replaced or removed, once the search has ended. */
async function checkSuite(suite: Suite, file: string, { firstLimit: _, ...search }: Search): Promise<Result[]> {
  const kept = await replaySaved(suite);
  const properties = suite.properties
    .map(({ name }) => name)
    .filter((name) => !kept.some(({ property }) => property === name));
  if (properties.length === 0) return kept;
  return inScratch(async (out) => {
    const { results, errors = [] } = await check(suite, {
      ...search,
      properties,
      seed: "conformance",
      file: here(file),
      out,
    });
    if (errors.length > 0) throw new Error(errors.join("\n"));
    for (const { property, verdict, reason, counterexample } of results) {
      const target = fileIn(SAVED, suite, property);
      if (verdict === "inconclusive") console.error(`${suite.name}, ${property}: ${reason}`);
      if (verdict === "violated" && counterexample?.file) {
        mkdirSync(dirname(target), { recursive: true });
        renameSync(counterexample.file, target);
      } else rmSync(target, { force: true });
    }
    return [...kept, ...results];
  });
}

async function checkRow(row: Row, search: Search): Promise<void> {
  const results: Result[] = [];
  for (const [index, suite] of row.suites.entries()) {
    const timeLimit = (index === 0 ? search.firstLimit : undefined) ?? search.timeLimit;
    results.push(...(await checkSuite(suite, "conformance-suites.ts", { ...search, timeLimit })));
  }
  writeFileAtomic.sync(PAGE, withLine(readFileSync(PAGE, "utf8"), row, lineOf(row, results, search)));
  console.log(`${row.name}: ${results.map(({ property, verdict }) => `${property} ${verdict}`).join(", ")}`);
}

async function checkFinding(suite: Suite, search: Search): Promise<void> {
  for (const { property, verdict } of await checkSuite(suite, "findings.check.ts", search)) {
    if (verdict !== "violated")
      throw new Error(`It no longer breaks ${property}. Update findings.check.ts and docs/findings.md.`);
  }
  console.log(`${suite.name}: violated`);
}

const jobs = new Map([
  ...rows.map((row) => [row.name, (search: Search) => checkRow(row, search)] as const),
  ...findings.map((suite) => [suite.name, (search: Search) => checkFinding(suite, search)] as const),
]);

const command = new Command("npm run conformance --")
  .argument("[names...]", `rows and findings to check: ${[...jobs.keys()].join(", ")}`)
  .option("--search <name>", "auto, random or exhaustive")
  .option("--runs <n>", "random runs for each property", Number)
  .option("--max-states <n>", "the budget of a proof", Number)
  .option("--time-limit <seconds>", "the time for each program, in place of a budget", Number)
  .option("--first-limit <seconds>", "another time for the first program of each row", Number)
  .showHelpAfterError()
  .parse();

const unknown = command.args.find((name) => !jobs.has(name));
if (unknown !== undefined) command.error(`There is no row or finding named "${unknown}".`);

for (const [name, job] of jobs) {
  if (command.args.length > 0 && !command.args.includes(name)) continue;
  await job(command.opts()).catch((error: Error) => {
    console.error(`${name} failed. ${error.message}`);
    process.exitCode = 1;
  });
}
