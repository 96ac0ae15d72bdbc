// The SQL that a project's database starts from.
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { portablePath, slashed } from "../paths.ts";
import type { Tried } from "./draft.ts";
import { ID } from "./samples.ts";
import { matchesIn, textOf } from "./shapes/source.ts";
import { type Edit, quoted } from "./values.ts";

export interface Migrations {
  readonly engine: "postgres" | "sqlite";
  readonly folder: string;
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
  const markOf = (dialect: RegExp): string | undefined => marks.find((file) => dialect.test(textOf(file)));
  const ofPostgres = markOf(/"(postgres(ql)?|pg)"/);
  const mark = ofPostgres ?? markOf(/"(sqlite|turso)"/);
  if (mark === undefined) return undefined;
  const cwd = mark.endsWith(".toml") ? dirname(mark) : dirname(dirname(mark));
  const pattern = mark.endsWith("_journal.json") ? "*.sql" : "*/migration.sql";
  const sql = globSync(pattern, { cwd, absolute: true }).sort().map(textOf).join("\n");
  return {
    engine: ofPostgres ? "postgres" : "sqlite",
    folder: cwd,
    glob: slashed(join(cwd, pattern)),
    user: userIn(sql),
  };
}

const SQLITE_DRIVERS = [
  ["better-sqlite3", "default"],
  ["libsql", "default"],
  ["node:sqlite", "DatabaseSync"],
] as const;

/** For each driver, a set-up that makes anew the SQLite file which the application has opened. */
export function sqliteEdits(tried: Tried, migrations: Migrations | undefined): Edit[] {
  const { draft, seen } = tried;
  const [file] = seen.sqliteFiles;
  if (migrations?.engine !== "sqlite" || file === undefined || draft.values.migration) return [];
  const folder = portablePath(migrations.folder);
  // An addon that the application does not use may not even load on this Node.
  const usable = [...matchesIn(tried, /better-sqlite3|libsql/g), "node:sqlite"];
  return SQLITE_DRIVERS.filter(([driver]) => usable.includes(driver)).map(([driver, name]) => {
    const lines = [
      "// Each run gets a database of its own, with the project's migrations. The real file is not touched.",
      "await world.setup(async () => {",
      '  const fs = await world.import("node:fs");',
      `  fs.mkdirSync(${quoted(dirname(file))}, { recursive: true });`,
      `  fs.rmSync(${quoted(file)}, { force: true });`,
      `  const database = new (await world.import(${quoted(driver)})).${name}(${quoted(file)});`,
      `  for (const file of fs.readdirSync(${quoted(folder)}, { recursive: true }).sort())`,
      `    if (file.endsWith(".sql")) database.exec(fs.readFileSync(${quoted(`${folder}/`)} + file, "utf8"));`,
      "  database.close();",
      "});",
    ];
    return [[["migration"], lines.join("\n")]];
  });
}
