import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { defineConfig, type Plugin, type TestProjectInlineConfiguration } from "vitest/config";
import manifest from "./package.json" with { type: "json" };

const root = import.meta.dirname;
const dist = join(root, "dist");

/** The source file that an import names, by its path or by one of the package's own names. */
function sourceOf(id: string, importer = root): string | undefined {
  const entry = Object.entries(manifest.exports).find(([subpath]) => `stopcheck${subpath.slice(1)}` === id)?.[1];
  if (typeof entry === "object") return join(root, entry.default.replace("dist/", "").replace(/\.js$/, ".ts"));
  return id.startsWith(".") && id.endsWith(".ts") ? resolve(dirname(importer), id) : undefined;
}

/** With `built`, an import of the source gets its build. Vitest would turn each use of an import into a slow getter. */
function product(built: boolean): Plugin {
  return {
    name: "product",
    enforce: "pre",
    resolveId(id, importer) {
      const source = sourceOf(id, importer);
      const build = source && join(dist, relative(root, source)).replace(/\.ts$/, ".js");
      return build && existsSync(build) ? (built ? build : source) : undefined;
    },
  };
}

/** Few tests run long enough to repay V8's optimising compiler, and its threads would take time from the other worker. */
const execArgv = [
  process.version.startsWith("v20.") ? "--interrupt-budget=1000000" : "--invocation-count-for-turbofan=30000",
  "--single-threaded-gc",
  "--min-semi-space-size=32",
];
const common = { execArgv, testTimeout: 300_000, hookTimeout: 120_000, restoreMocks: true, unstubEnvs: true };
/** A module can be replaced only where Vitest loads the source itself. */
const MOCKED = "test/**/*.mocked.test.ts";
/** Loading the product costs more than most files' tests, so files share a process and must undo what they change in it. */
const ALONE = [
  // These test what the product does to a process, or remembers of it.
  "test/programs/{bad-programs,blind-spots,faults,modules,real-node,real-world,requests,runtime,source-maps,time,unfounded-proofs}.test.ts",
  "test/checker/{outside-state,unknowns}.test.ts",
  // These load frameworks, which keep state of their own: LangGraph takes other steps after some of the other files.
  "test/{examples,released,programs/adapters,programs/model}/*.test.ts",
  "test/{docs/typescript,traces/frameworks,programs/stories,properties/programs}.test.ts",
];

function onBuild(name: string, include: string[], exclude: string[], isolate: boolean): TestProjectInlineConfiguration {
  const server = { deps: { external: [/\/dist\//] } };
  return {
    plugins: [product(true)],
    test: { ...common, name, include, exclude: [MOCKED, ...exclude], isolate, server },
  };
}

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      onBuild("alone", ALONE, [], true),
      onBuild("shared", ["test/**/*.test.ts"], ALONE, false),
      { plugins: [product(false)], test: { ...common, name: "source", include: [MOCKED] } },
    ],
  },
});
