import { existsSync, readFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";

// Node has to guess the export names of a CommonJS package, and misses those that are computed. jiti compiles an import
// to a plain property read, so a missed name is silently undefined. jiti's `interopDefault` option fixes that, but it
// also caches the first value of every export, which would freeze a user's `export let`. So we do it here.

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

/** Adds every name of `module.exports` to an imported CommonJS module. */
export function withAllExports(imported: unknown, importer: string): unknown {
  const namespace = Object(imported);
  if (namespace[Symbol.toStringTag] !== "Module") return imported;
  const exports = namespace.default;
  if (Object(exports) !== exports) return imported;
  // As in TypeScript, a CommonJS importer gets `exports.default` as the default of a package that was compiled from ESM.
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

type Syntax = { type: string; value?: string; source?: Syntax | null; callee?: Syntax; arguments?: unknown[] };

/**
 * A Babel plugin that puts `prefix` before the specifier of every `import`, `export … from` and `import()`.
 * jiti has no hook for imports, but it looks each specifier up in `virtualModules`, where the prefix leads to us.
 */
export function prefixImports(prefix: string): object {
  const literal = (value: string): Syntax => ({ type: "StringLiteral", value });
  const visitor = {
    "ImportDeclaration|ExportDeclaration"({ node }: { node: Syntax }): void {
      if (node.source) node.source = literal(prefix + node.source.value);
    },
    CallExpression({ node }: { node: Syntax }): void {
      if (node.callee?.type !== "Import" || !node.arguments) return;
      node.arguments[0] = { type: "BinaryExpression", operator: "+", left: literal(prefix), right: node.arguments[0] };
    },
  };
  // All at the start, before jiti's own plugins turn imports into calls.
  return { visitor: { Program: (program: { traverse(visitor: object): void }) => program.traverse(visitor) } };
}
