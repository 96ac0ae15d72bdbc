// Turns a file into a function, which evaluates the file each time that it is called.
import { extname } from "node:path";
import { pathToFileURL } from "node:url";
import { Script } from "node:vm";
import { InputError, messageOf } from "../../checker/support/errors.ts";
import { readText } from "../../io/files.ts";
import type { Getters } from "./namespaces.ts";
import { withProbes } from "./probes.ts";
import { isEsModule, isInstalled } from "./resolve.ts";
import { DYNAMIC_IMPORT, rewrite } from "./rewrite.ts";
import { keepSourceMap, originalPosition } from "./source-maps.ts";
import { isScript } from "./syntax.ts";
import { compileError, esbuild, transpile } from "./transpile.ts";

/** What compiled code calls. */
export interface ModuleHost {
  /** Defines the module's exports, and starts to evaluate its imports. Returns whether it has to wait for `pending`. */
  link(getters: Getters): boolean;
  readonly pending: Promise<unknown> | undefined;
  readonly meta: object;
  finished(): void;
  threw(error: unknown): void;
}

/** The variables that a module finds around it. An ES module has them too, as it would once compiled to CommonJS. */
export interface Scope {
  readonly module: { exports: unknown };
  readonly exports: unknown;
  readonly require: unknown;
  readonly __filename: string;
  readonly __dirname: string;
  readonly global: object;
  readonly $mport: (specifier: unknown) => Promise<object>;
  /** The namespace of each static import, under its `key`. */
  readonly $imports: Record<string, object>;
}

export interface Import {
  readonly specifier: string;
  readonly key: string;
  readonly exportsAll: boolean;
  /** The names whose values the module uses. */
  readonly names: readonly string[];
  /** " at FILE:LINE" */
  place(): string;
}

export interface Compiled {
  readonly imports: readonly Import[];
  /** Ends with the host's `finished` or `threw`: before it returns, unless there is a top-level `await` to wait for. */
  evaluate(host: ModuleHost, scope: Scope): unknown;
}

const MAX_MEGABYTES = 16;
const PARAMETERS = `$host, { exports, require, module, __filename, __dirname, global, global: globalThis, ${DYNAMIC_IMPORT}, $imports }`;

/** Bundlers and Bun give the text of such a file as its default export. */
const TEXT_ENDINGS = [".txt", ".md", ".html", ".sql"];

/** A module that imports nothing, and whose `module.exports` is a new `value` each time. */
function dataModule(value: () => unknown): Compiled {
  const evaluate: Compiled["evaluate"] = (host, { module }) => {
    module.exports = value();
    host.finished();
  };
  return { imports: [], evaluate };
}

function compileJson(path: string, text: string): Compiled {
  try {
    JSON.parse(text);
  } catch (error) {
    throw compileError(path, messageOf(error).replace(/\s+/g, " "));
  }
  return dataModule(() => JSON.parse(text));
}

/** An async function runs at once up to its first `await`, so a module that has none takes no microtask. */
function wrap(code: string, prologue: string | undefined): string {
  const body = prologue === undefined ? `(function () {\n${code}\n}).call(exports);` : `${prologue}\n${code}\n`;
  const guarded = `function (${PARAMETERS}) { try {${body}} catch (error) { return $host.threw(error); } $host.finished(); }`;
  return prologue === undefined ? `(${guarded})` : `"use strict"; (async ${guarded})`;
}

function compileScript(path: string, source: string): Compiled {
  const file = pathToFileURL(path).href;
  const { code: javaScript, importsTypes } = transpile(path, source);
  const module = rewrite(javaScript);
  // The finished code has no import statements, so their lines come from this earlier map.
  keepSourceMap(`${file}#imports`, javaScript);

  // Each use of an import becomes a read of its namespace, which keeps the binding live.
  const reads = new Map<string, string>();
  const unnamed: string[] = [];
  for (const [index, { bindings }] of module.imports.entries())
    for (const [local, name] of bindings) {
      const namespace = `$imports.m${index}`;
      if (name === undefined) reads.set(local, namespace);
      else if (/^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name)) reads.set(local, `${namespace}.${name}`);
      else if (local.includes(" ")) reads.set(local, `${namespace}[${JSON.stringify(name)}]`);
      else unnamed.push(`const ${local} = ${namespace}[${JSON.stringify(name)}];`);
    }
  const define = Object.fromEntries([...reads].filter(([local]) => !local.includes(" ")));
  const replaced = esbuild(`${path}.js`, module.code, { define: { ...define, "import.meta": "$host.meta" } });
  const code = keepSourceMap(file, replaced);

  // Within a circle, an export that is not yet initialised reads as undefined, as it does once compiled to CommonJS.
  const getters = [...module.exports]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, local]) => `${JSON.stringify(name)}() { try { return ${reads.get(local) ?? local}; } catch {} }`);
  const prologue = `if ($host.link({ ${getters.join(", ")} })) await $host.pending; ${unnamed.join(" ")}`;
  const imports = module.imports.map(({ specifier, start, bindings, exportsAll }, index) => ({
    specifier,
    exportsAll,
    key: `m${index}`,
    names: [...bindings].flatMap(([local, name]) =>
      name && !importsTypes && code.includes(`${reads.get(local)}`) ? name : [],
    ),
    place: () =>
      ` at ${path}:${originalPosition({ file: `${file}#imports`, line: start.line, column: start.column + 1 }).line}`,
  }));
  try {
    const wrapped = wrap(
      isInstalled(path) ? code : withProbes(file, code),
      module.isModule || isEsModule(path) ? prologue : undefined,
    );
    return { imports, evaluate: new Script(wrapped, { filename: file, lineOffset: -1 }).runInThisContext() };
  } catch (error) {
    throw compileError(path, `${messageOf(error)}, on Node ${process.versions.node}`);
  }
}

export function compile(path: string): Compiled {
  if (TEXT_ENDINGS.includes(extname(path))) {
    const text = readText(path, MAX_MEGABYTES);
    return dataModule(() => text);
  }
  if (!isScript(path) && ![".json", ""].includes(extname(path))) {
    throw new InputError(
      `${path} is not JavaScript, TypeScript, JSON or text. If a bundler loads it for you, import the bundler's output instead.`,
    );
  }
  return (extname(path) === ".json" ? compileJson : compileScript)(path, readText(path, MAX_MEGABYTES));
}
