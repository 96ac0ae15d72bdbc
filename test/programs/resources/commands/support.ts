import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { program } from "../../../../programs/program.ts";
import { properties } from "../../../../properties/all.ts";
import { programProperties } from "../../../../properties/programs/all.ts";
import { findings } from "../../support.ts";

const builtIn = { ...properties, ...programProperties };

export const results = (names, body, options = {}) =>
  findings(
    program({ faults: 1, ...options }, body),
    names.map((property) => builtIn[property] ?? property),
    { runs: 10 },
  );

export const result = async (property, body, options) => (await results([property], body, options))[0];

export const verdict = async (property, body, options) => (await result(property, body, options)).verdict;

/** Writes the files to a new folder. Returns a function that gives the path of one. */
export function project(files) {
  const folder = mkdtempSync(join(tmpdir(), "stopcheck-project-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return (name) => join(folder, name);
}
