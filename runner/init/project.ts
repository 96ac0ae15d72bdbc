// What a project's files suggest: where its agent may be, and its examples of settings and its migrations.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import { globSync } from "tinyglobby";
import { memo } from "../../checker/support/memo.ts";
import { portablePath } from "../paths.ts";
import { MIGRATION_MARKS, type Migrations, migrationsBy } from "./migrations.ts";
import { type Part, partsIn } from "./parts.ts";
import { importsOf, specifiersIn, textOf } from "./shapes/source.ts";

const MAX_FILES = 3000;
const MAX_ENTRY_POINTS = 8;
const NOT_SOURCE = ["**/{node_modules,dist,build,out,coverage}/**"];
const NOT_APPLICATION = ["**/{test,tests,__tests__,e2e,fixtures}/**", "**/*.{test,spec,check,config,d}.*"];
/** A package or an address of a model, or an MCP server's. */
const SIGN =
  /["'](openai|ai|groq-sdk|ollama|genkit|fastmcp|langchain|@(ai-sdk|anthropic-ai|openai|langchain|mastra|mistralai|genkit-ai|openrouter|voltagent)|@google\/gen[\w-]+|@modelcontextprotocol\/(sdk\/)?server)["'/]|\/chat\/completions|\/v1\/(messages|responses)|:generateContent/;

/** A library's agent may be given its model, and so reach none by its imports. */
const AGENT = /^export (default )?(class \w*Agent\b|(async )?function (create|run)\w*Agent\b)/m;

const find = (patterns: string[], cwd: string, ignore: string[] = []): string[] =>
  globSync(patterns, { cwd, ignore: [...NOT_SOURCE, ...ignore], absolute: true, followSymbolicLinks: false, deep: 9 })
    .map((file) => resolve(file))
    .sort();

const sourceFiles = (folder: string): string[] =>
  find(["**/*.{ts,mts,cts,tsx,js,mjs,cjs}"], folder, NOT_APPLICATION).slice(0, MAX_FILES);

/** A path without its ending, or the folder that tells source from output. */
const stemOf = (path: string): string => path.replace(/^\.\/|(?<=^|\/)(src|source|dist|build|lib)\/|\.\w+$/g, "");

/** The files that the manifests start or export, by their stems. The first count for more. */
function declaredEntryPoints(): Map<string, number> {
  const stems = (text: string | undefined): string[] => (text?.match(/[\w./-]+\.[cm]?[jt]sx?\b/g) ?? []).map(stemOf);
  const manifest = textOf("package.json");
  const first =
    [...manifest.matchAll(/"(?:main|start|serve)":.*|"bin":\s*(?:\{[^}]*|.*)/g)].join() + textOf("langgraph.json");
  return new Map([
    ...stems(manifest).map((stem) => [stem, 2] as const),
    ...stems(first).map((stem) => [stem, 4] as const),
  ]);
}

function scoreOf(file: string, declared: ReadonlyMap<string, number>, isImported: boolean): number {
  const [path, text] = [portablePath(file), textOf(file)];
  const hints: [boolean, number][] = [
    [/export (async function|const) POST\b/.test(text), 4],
    [/\.listen\(|\bserve\(|SIGINT|StdioServerTransport/.test(text), 2],
    [/\btools\b/.test(text), 2],
    [/signal|abort/i.test(text), 1],
    [/new \w*Agent\(|create\w*Agent\(|\.compile\(/.test(text), 2],
    [AGENT.test(text), 2],
    [/agent|chat|graph/i.test(path), 1],
    [/^(index|main|cli|server|app|agent|graph)\./.test(basename(path)), 1],
    [!isImported, 1],
    [/^["']use client/.test(text) || /^(page|layout|types)\./.test(basename(path)), -6],
    [/(^|\/)(examples?|scripts?|docs?|evals?|bench\w*|components|tools|utils?)\//.test(path), -4],
  ];
  const byHints = hints.reduce((sum, [applies, points]) => sum + (applies ? points : 0), 0);
  return byHints + (declared.get(stemOf(path)) ?? 0) - path.split("/").length / 2;
}

/** The source files of each package under the working directory, by its name. In a workspace, they import each other by that. */
function packagesOf(files: readonly string[]): Map<string, string[]> {
  const packages = find(["*/**/package.json"], ".").map((manifest): [string, string[]] => [
    /"name":\s*"(.+?)"/.exec(textOf(manifest))?.[1] ?? "",
    files.filter((file) => file.startsWith(dirname(manifest) + sep)),
  ]);
  return new Map(packages);
}

/** The modules under the working directory that reach a model or serve MCP, the likeliest entry point first. */
export function likelyEntryPoints(): string[] {
  const files = sourceFiles(".");
  const reaching = new Set(files.filter((file) => SIGN.test(textOf(file))));
  if (reaching.size === 0) return [];
  for (const file of files) if (AGENT.test(textOf(file))) reaching.add(file);
  const importers = new Map<string, string[]>();
  const packages = packagesOf(files);
  for (const file of files) {
    const ofPackages = specifiersIn(file).flatMap((name) => packages.get(name) ?? []);
    for (const other of [...importsOf(file), ...ofPackages]) memo(importers, other, () => []).push(file);
  }
  for (const file of reaching) for (const other of importers.get(file) ?? []) reaching.add(other);
  const declared = declaredEntryPoints();
  return [...reaching]
    .map((file) => ({ file, score: scoreOf(file, declared, importers.has(file)) }))
    .sort((one, other) => other.score - one.score)
    .filter(({ score }, index) => index < MAX_ENTRY_POINTS && (index < 2 || score > 0))
    .map(({ file }) => portablePath(file));
}

export interface Project {
  /** Those of `.env.example`, with their values. One that is commented out counts too. */
  readonly variables: Readonly<Record<string, string | undefined>>;
  /** The example of each file of settings that does not exist, such as `config.example.yaml`, by that file's path. */
  readonly examples: Readonly<Record<string, string>>;
  readonly migrations: Migrations | undefined;
  readonly parts: readonly Part[];
}

/** For the package that a module is in, and the working directory. */
export function projectOf(file: string): Project {
  let root = dirname(file);
  while (!existsSync(join(root, "package.json")) && root !== resolve() && root !== dirname(root)) root = dirname(root);
  const folders = [...new Set([root === dirname(root) ? dirname(file) : root, resolve()])];
  const names = ["example", "sample", "template", "local.example"].map((name) => `.env.${name}`);
  const text = folders.flatMap((folder) => names.map((name) => textOf(join(folder, name)))).join("\n");
  const commented = [...text.matchAll(/^#\s*([A-Z][A-Z\d_]*=.*)/gm)].map(([, line]) => line).join("\n");
  const examples = find(["{,*/}*[.-]{example,sample}{.json,.yaml,.yml,.toml,}"], ".")
    .map((example) => [portablePath(example).replace(/[.-](example|sample)(?=(\.\w+)?$)/, ""), portablePath(example)])
    .filter(([real = ""]) => !existsSync(real));
  const migrations = migrationsBy(find(MIGRATION_MARKS, folders[0] as string));
  return {
    variables: { ...parseEnv(commented), ...parseEnv(text) },
    examples: Object.fromEntries(examples),
    migrations,
    parts: partsIn(sourceFiles(folders[0] as string)),
  };
}
