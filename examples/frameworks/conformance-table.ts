// The text of the conformance table. Each line has its row's name in a comment, so that it can be replaced alone.
import { readFileSync } from "node:fs";
import type { CheckOptions, Result } from "stopcheck";
import { columns, type Row, rows } from "./conformance-suites.ts";

export type Search = Pick<CheckOptions, "search" | "runs" | "maxStates" | "timeLimit"> & { firstLimit?: number };

const TABLE = /(?<=<!-- conformance -->\n).*(?=<!-- \/conformance -->)/s;

const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
const marker = ({ name }: Row): string => `<!-- ${name} -->`;
const header = ["package", "entry point", ...columns.map((name) => `\`${name}\``), "search"];

/** The name and version of the row's package, as installed. */
export function release({ module }: Row): string {
  const { name, version } = JSON.parse(
    readFileSync(new URL(`node_modules/${module}/package.json`, import.meta.url), "utf8"),
  );
  return `\`${name}\` ${version}`;
}

function cell(result: Result | undefined): string {
  if (result?.provedBetweenSteps) return "between steps";
  if (result?.verdict !== "violated") return result?.verdict ?? "n/a";
  return `[violated](counterexamples/${result.suite}/${result.property}.json)`;
}

function searchText({ search, runs, maxStates, timeLimit, firstLimit }: Search): string {
  const limits = [
    runs && `${runs} runs`,
    maxStates && `budget ${maxStates}`,
    firstLimit && `${firstLimit} s first`,
    timeLimit && `${timeLimit} s each`,
  ];
  return [search, ...limits].filter(Boolean).join(", ") || "default";
}

export function lineOf(row: Row, results: readonly Result[], search: Search): string {
  const cells = columns.map((name) => cell(results.find(({ property }) => property === name)));
  return line([`${release(row)} ${marker(row)}`, row.entry, ...cells, searchText(search)]);
}

/** The page with `text` as the row's line. The other rows keep theirs. */
export function withLine(page: string, row: Row, text: string): string {
  const old = TABLE.exec(page)?.[0].split("\n");
  if (old === undefined) throw new Error("The page has no place for the table.");
  const lines = rows.flatMap((each) => (each === row ? text : (old.find((kept) => kept.includes(marker(each))) ?? [])));
  return page.replace(TABLE, () => [line(header), line(header.map(() => "---")), ...lines, ""].join("\n"));
}
