import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, node, root } from "../../runner/support.ts";

const { peerDependencies, peerDependenciesMeta } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

// npm refuses an install if the newest release of a listed peer, even an optional one, has peers that do not fit the project.
// pnpm and Yarn take a name in `peerDependenciesMeta` alone for an optional peer of any version.
test.each(Object.keys(peerDependenciesMeta))("the optional peer %s cannot block an install", (name) => {
  expect([peerDependencies[name], peerDependenciesMeta[name]]).toEqual([undefined, { optional: true }]);
});

/** What an adapter says to a model being made, when `name` is a package of this version with this code. */
async function errorBeside(adapter, name, version, code) {
  const base = folder({
    "app/package.json": '{ "type": "module" }',
    [`app/node_modules/${name}/package.json`]: JSON.stringify({ version, type: "module", exports: "./index.js" }),
    [`app/node_modules/${name}/index.js`]: code,
    "app/main.js": `
      import("./dist/programs/adapters/${adapter}.js")
        .then(({ scriptedModel }) => scriptedModel({ pause() {}, call() {} }, []))
        .catch((error) => console.log(error.name, error.message));`,
  });
  symlinkSync(join(root, "node_modules"), join(base, "node_modules"), "junction");
  cpSync(join(root, "dist"), join(base, "app/dist"), { recursive: true });
  return (await node(base, ["app/main.js"]).done).stdout.trim();
}

test.each([
  ["ai", "ai", "4.3.19", "5.0.0", ""],
  ["openai-agents", "@openai/agents", "0.3.0", "0.20.0", "export let setTraceProcessors, setTracingDisabled, Usage;"],
  ["langgraph", "@langchain/langgraph", "0.4.9", "1.0.0", "export let emptyCheckpoint;"],
])(
  "stopcheck/%s refuses %s %s, and names the oldest version that it serves",
  async (adapter, name, version, oldest, code) => {
    expect(await errorBeside(adapter, name, version, code)).toBe(
      `InputError stopcheck cannot serve ${name} ${version}. Install ${name} ${oldest} or later.`,
    );
  },
);

test("a later ai is served if it takes the model, and named if it does not", async () => {
  const wrapping = (body) =>
    errorBeside("ai", "ai", "10.0.0", `export function wrapLanguageModel({ model }) { ${body} }`);
  expect(await wrapping("console.log(model.specificationVersion);")).toBe("v3");
  expect(await wrapping('throw new Error("only v9");')).toMatch(
    /^InputError stopcheck cannot serve ai 10.0.0.*only v9/,
  );
});
