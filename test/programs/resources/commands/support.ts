import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { program } from "../../../../programs/program.ts";
import { properties } from "../../../../properties/all.ts";
import { programProperties } from "../../../../properties/programs/all.ts";
import { finding } from "../../support.ts";

const builtIn = { ...properties, ...programProperties };

export const result = (property, body, options = {}) =>
  finding(program({ faults: 1, ...options }, body), builtIn[property] ?? property, { runs: 10 });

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
