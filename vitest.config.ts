import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { defineConfig, type Plugin, type TestProjectInlineConfiguration } from "vitest/config";
import manifest from "./package.json" with { type: "json" };
import { nodeFlags } from "./test/node-flags.ts";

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

const execArgv = [...nodeFlags, "--min-semi-space-size=32"];
const setupFiles = ["test/set-up.ts"];
const common = {
  execArgv,
  setupFiles,
  testTimeout: 300_000,
  hookTimeout: 120_000,
  restoreMocks: true,
  unstubEnvs: true,
};
/** A module can be replaced only where Vitest loads the source itself. */
const MOCKED = "test/**/*.mocked.test.ts";
/** Loading the product costs more than most files' tests, so files share a process and must undo what they change in it. */
const ALONE = [
  // These test what the product does to a process, or remembers of it.
  "test/programs/{bad-programs,caveats,faults,lasting-state,real-world,runtime,unfounded-proofs}.test.ts",
  "test/programs/resources/{commands,postgres,sockets}/*.test.ts",
  "test/programs/resources/{files,sqlite,tables}.test.ts",
  "test/programs/resources/http/{clients,real-node,requests}.test.ts",
  "test/sandbox/{modules,time,variables}.test.ts",
  "test/sandbox/disk/*.test.ts",
  "test/statecharts/{outside-state,unknowns}.test.ts",
  // A computed key lasts through a crash only if no earlier file of the process has read the date or a random value.
  "test/examples/service.test.ts",
  // This instruments LangChain for good, which changes the microtasks that saved counterexamples count.
  "test/traces/frameworks.test.ts",
];
/** Frameworks change globals and turn on async hooks, so the files that load them share a process only with each other. */
const FRAMEWORKS = [
  "test/{examples,released,programs/adapters,programs/resources/model}/*.test.ts",
  "test/{docs/typescript,programs/stories,properties/programs}.test.ts",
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
    // One more than two cores, since some tests wait for a stall limit or a browser.
    maxWorkers: 3,
    projects: [
      onBuild("alone", ALONE, [], true),
      onBuild("frameworks", FRAMEWORKS, ALONE, false),
      onBuild("shared", ["test/**/*.test.ts"], [...ALONE, ...FRAMEWORKS], false),
      { plugins: [product(false)], test: { ...common, name: "source", include: [MOCKED] } },
    ],
  },
});
