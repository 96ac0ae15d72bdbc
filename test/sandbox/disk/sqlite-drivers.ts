import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(import.meta.url);
const isNode20 = process.versions.node.startsWith("20.");

/** better-sqlite3 13 needs Node 22. Version 12 has to be compiled, which `.ci/run` does for Node 20. */
const isCompiled = existsSync(join(require.resolve("better-sqlite3-12"), "../../build/Release/better_sqlite3.node"));
export const engines = [
  ["node:sqlite", !isNode20, () => require("node:sqlite").DatabaseSync, { readOnly: true }],
  ["better-sqlite3 13", !isNode20, () => require("better-sqlite3"), { readonly: true }],
  [
    "better-sqlite3 12",
    isNode20 && (isCompiled || process.env.STOPCHECK_REQUIRE_SQLITE),
    () => require("better-sqlite3-12"),
    { readonly: true },
  ],
];
