import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { defineConfig, type Plugin } from "vitest/config";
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

const timeouts = { testTimeout: 300_000, hookTimeout: 120_000 };
/** A module can be replaced only where Vitest loads the source itself. */
const MOCKED = "test/**/*.mocked.test.ts";

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        plugins: [product(true)],
        test: {
          ...timeouts,
          name: "built",
          include: ["test/**/*.test.ts"],
          exclude: [MOCKED],
          server: { deps: { external: [/\/dist\//] } },
        },
      },
      { plugins: [product(false)], test: { ...timeouts, name: "source", include: [MOCKED] } },
    ],
  },
});
