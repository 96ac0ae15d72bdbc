// The SQL that a project's Postgres starts from.
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { slashed } from "../paths.ts";
import { ID } from "./samples.ts";
import { textOf } from "./shapes/source.ts";

export interface Migrations {
  /** That of the SQL files. */
  readonly glob: string;
  /** A statement that adds the user with the sample ID, if there is a table of users. */
  readonly user: string | undefined;
}

/** The files that Drizzle and Prisma keep beside their migrations, and that name the database. */
export const MIGRATION_MARKS = ["**/meta/_journal.json", "**/migration_lock.toml", "**/*/snapshot.json"];

const BY_TYPE: readonly (readonly [RegExp, string])[] = [
  [/^(time|date)/i, "now()"],
  [/^bool/i, "false"],
  [/^(\w*int|serial)/i, "1"],
];

/** It gives a value to the key, and to each column that demands one. */
function userIn(sql: string): string | undefined {
  const [, table, body = ""] = /create table (?:if not exists )?((?:"\w+"\.)?"\w*users?") \(\n([^;]*)/i.exec(sql) ?? [];
  const columns = [...body.matchAll(/^\s*("\w+") (.*)/gm)].filter(
    ([, name, rest = ""]) => name === '"id"' || (/not null/i.test(rest) && !/default/i.test(rest)),
  );
  const values = columns.map(([, , type = ""]) => BY_TYPE.find(([pattern]) => pattern.test(type))?.[1] ?? `'${ID}'`);
  return table && `insert into ${table} (${columns.map(([, name]) => name).join(", ")}) values (${values.join(", ")})`;
}

/** `marks` are the project's files that match `MIGRATION_MARKS`. */
export function migrationsBy(marks: readonly string[]): Migrations | undefined {
  const mark = marks.find((file) => /"(postgres(ql)?|pg)"/.test(textOf(file)));
  if (mark === undefined) return undefined;
  const cwd = mark.endsWith(".toml") ? dirname(mark) : dirname(dirname(mark));
  const pattern = mark.endsWith("_journal.json") ? "*.sql" : "*/migration.sql";
  const sql = globSync(pattern, { cwd, absolute: true }).sort().map(textOf).join("\n");
  return { glob: slashed(join(cwd, pattern)), user: userIn(sql) };
}
