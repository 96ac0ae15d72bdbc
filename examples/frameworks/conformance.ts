// Checks each framework with default settings, saves the counterexamples, and writes the table into
// docs/frameworks.md.
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { check, type Result, type Suite } from "stopcheck";
import { columns, type Row, rows } from "./conformance-suites.ts";
import findings from "./findings.check.ts";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const PAGE = here("../../docs/frameworks.md");
const TABLE = /(?<=<!-- conformance -->\n).*(?=<!-- \/conformance -->)/s;

function release({ module }: Row): string {
  const { name, version } = JSON.parse(readFileSync(here(`node_modules/${module}/package.json`), "utf8"));
  return `\`${name}\` ${version}`;
}

/** A check never replaces a saved counterexample, so the old files are removed first. */
async function checkAfresh(suite: Suite, file: string): Promise<readonly Result[]> {
  const out = here("counterexamples");
  rmSync(resolve(out, suite.name), { recursive: true, force: true });
  const { results, errors = [] } = await check(suite, { seed: "conformance", file: here(file), out });
  if (errors.length > 0) throw new Error(errors.join("\n"));
  return results;
}

function cell(result: Result | undefined): string {
  const file = result?.counterexample?.file;
  if (file === undefined) return result?.verdict ?? "n/a";
  return `[violated](${relative(here("../../docs"), resolve(file)).replaceAll("\\", "/")})`;
}

const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |\n`;

const header = ["package", "entry point", ...columns.map(({ name }) => `\`${name}\``)];
let table = line(header) + line(header.map(() => "---"));
process.stdout.write(table);
for (const row of rows) {
  const results = await checkAfresh(row.suite, "conformance-suites.ts");
  const cells = columns.map(({ name }) => cell(results.find((result) => result.property === name)));
  const text = line([release(row), row.entry, ...cells]);
  process.stdout.write(text);
  table += text;
}
const page = readFileSync(PAGE, "utf8");
if (!TABLE.test(page)) throw new Error(`${PAGE} has no place for the table.`);
writeFileSync(
  `${PAGE}.new`,
  page.replace(TABLE, () => table),
);
renameSync(`${PAGE}.new`, PAGE);

for (const suite of findings.filter(({ expect = {} }) => Object.values(expect).includes("violated"))) {
  for (const { property, verdict, expected } of await checkAfresh(suite, "findings.check.ts")) {
    if (expected !== "violated" || verdict === "violated") continue;
    console.error(`${suite.name} no longer breaks ${property}. Update findings.check.ts and docs/frameworks.md.`);
    process.exitCode = 1;
  }
}
