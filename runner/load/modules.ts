import { realpathSync } from "node:fs";
import { InputError, isInputError, messageOf } from "../../checker/support/errors.ts";
import { memo } from "../../checker/support/memo.ts";
import { readText } from "../../io/files.ts";
import { positionsIn } from "../../sandbox/call-sites.ts";
import { plainGraph } from "../../sandbox/modules/graph.ts";
import { Registry } from "../../sandbox/modules/registry.ts";
import { manifest, ownExtension } from "../../sandbox/modules/resolve.ts";
import { FILE_MEGABYTES } from "../paths.ts";
import { notingVariables } from "./variables.ts";

export { manifest, ownExtension };

/** One line on why a module failed to load, in the names and line numbers of its source. */
function loadError(file: string, path: string, cause: unknown): InputError {
  const message = messageOf(cause)
    .replace(/(?:\(0 ?, )?\$imports\.m\d+\.([\w$]+)\)?/, "The import $1")
    .replace(/\s*\n\s*/g, " ");
  if (isInputError(cause)) return new InputError(`${file}: ${message}`, { cause });
  const line = positionsIn(Object(cause).stack).find((position) => position.file === path)?.line;
  return new InputError(`Cannot load ${file}${line === undefined ? "" : `, line ${line}`}: ${message}`, { cause });
}

const registry = new Registry();
const loaded = new Map<string, Promise<Record<string, unknown>>>();

async function evaluate(file: string, path: string): Promise<Record<string, unknown>> {
  const nowhere = (): string => "";
  try {
    // `require` cannot wait, so a file that it loads must find stopcheck ready.
    await registry.load(plainGraph.targetOf("stopcheck", path, "import", nowhere), true, nowhere);
    const namespace = Object(await notingVariables(() => registry.load({ kind: "user", path }, true, nowhere)));
    if (namespace[Symbol.toStringTag] === "Module") return namespace;
    const exports = Object(namespace.default);
    return exports.__esModule || Object.keys(exports).length === 0 ? exports : { default: exports };
  } catch (cause) {
    throw loadError(file, path, cause);
  }
}

/** The exports of a user's TypeScript or JavaScript module, with no build step. Each file is run once. */
export async function loadModule(file: string): Promise<Record<string, unknown>> {
  // This reports a file that is missing or too large under the name that the user gave.
  readText(file, FILE_MEGABYTES);
  const path = realpathSync(file);
  return memo(loaded, path, () => evaluate(file, path));
}
