import { existsSync, readFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";

// jiti compiles `import { a } from "b"` to a read of `a` from whatever Node's `import("b")` gives. For a CommonJS
// package that has only the names which Node could guess, so `a` may silently be undefined. jiti's own cure, its
// `interopDefault`, remembers the first value of each export and would freeze a user's `export let`. This one does not.

type Import = (...request: unknown[]) => Promise<unknown>;

/** The name under which compiled modules import `withInterop`. */
export const INTEROP_MODULE = "stopcheck:interop";

function saysModule(manifest: string): boolean {
  try {
    return /"type"\s*:\s*"module"/.test(readFileSync(manifest, "utf8"));
  } catch {
    return false;
  }
}

/** Whether Node and TypeScript take a file for an ES module, by its ending or else by the nearest package.json. */
function isEsModule(file: string): boolean {
  if (/^\.[cm][jt]s$/.test(extname(file))) return extname(file).startsWith(".m");
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, "package.json"))) return saysModule(join(folder, "package.json"));
  }
  return false;
}

/** What Node gave for an import, with every name of `module.exports` as well. */
function completed(imported: unknown, importer: string): unknown {
  const namespace = Object(imported);
  if (namespace[Symbol.toStringTag] !== "Module") return imported;
  const exports = namespace.default;
  if (Object(exports) !== exports) return imported;
  // As TypeScript compiles it: a CommonJS file gets a compiled package's own default export.
  const unwrap = exports.__esModule === true && "default" in exports && !isEsModule(importer);
  return new Proxy(
    { ...namespace },
    {
      get(_, name) {
        if (name === "default" && unwrap) return exports.default;
        return name in namespace || name === "then" ? namespace[name] : exports[name];
      },
    },
  );
}

export function withInterop(load: Import, importer: string): Import {
  return async (...request) => completed(await load(...request), importer);
}

/** A compiled module whose imports go through `withInterop`. Its line numbers stay as they are. */
export function addInterop(code: string): string {
  const setUp = `jitiImport = (await jitiImport("${INTEROP_MODULE}")).withInterop(jitiImport, module.filename);`;
  return `"use strict";${setUp}${code}`;
}
