// The option `postgres`.
import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, relative, resolve } from "node:path";
import { InputError } from "../checker/support/errors.ts";
import { brief, knownKeys } from "../checker/support/validate.ts";
import { asHost } from "../sandbox/owner.ts";

/** The private database that every Postgres connection of a run reaches. */
export interface PostgresOptions {
  /** The SQL that each run starts from: a file, a glob or a list of them, relative to the suite's file. */
  readonly setup?: string | readonly string[];
  /** Statements to run after those files, such as the rows that a run needs. */
  readonly sql?: string;
}

export interface PostgresSettings {
  readonly setup: readonly string[];
  readonly sql: string;
  readonly folder: string;
}

export function readPostgres(given: PostgresOptions | undefined, suiteFile: string): PostgresSettings | undefined {
  if (given === undefined) return undefined;
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw new InputError(`postgres must be an object such as { setup: "./schema.sql" }, not ${brief(given)}.`);
  knownKeys("field of postgres", given, ["setup", "sql"]);
  const setup = [given.setup ?? []].flat();
  if (!setup.every((path) => typeof path === "string" && /^[^\0]+$/.test(path)))
    throw new InputError(`postgres.setup must be a file, a glob or a list of them, not ${brief(given.setup)}.`);
  const { sql = "" } = given;
  if (typeof sql !== "string") throw new InputError(`postgres.sql must be text, not ${brief(sql)}.`);
  return { setup, sql, folder: dirname(suiteFile) };
}

function filesOf(pattern: string, folder: string): string[] {
  const path = resolve(folder, pattern);
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isDirectory())
    throw new InputError(`In postgres.setup, ${brief(pattern)} is a folder. Add "/*.sql" to run the files in it.`);
  if (found) return [path];
  const { globSync }: typeof import("tinyglobby") = createRequire(import.meta.url)("tinyglobby");
  const files = globSync(pattern, { cwd: folder, absolute: true, expandDirectories: false });
  if (files.length === 0)
    throw new InputError(`In postgres.setup, ${brief(pattern)} matches no file. Paths start from the suite's folder.`);
  return files.sort(new Intl.Collator("en", { numeric: true }).compare);
}

/** The files in the order of the list, and those of a glob by name, with 2 before 10. Each is run once. */
export function readSetup(settings: PostgresSettings | undefined): { name: string; text: string }[] {
  const files = asHost(() =>
    [...new Set(settings?.setup.flatMap((pattern) => filesOf(pattern, settings.folder)))].map((file) => ({
      name: relative(".", file),
      text: readFileSync(file, "utf8").replace(/^\uFEFF/, ""),
    })),
  );
  return settings?.sql ? [...files, { name: "postgres.sql", text: settings.sql }] : files;
}
