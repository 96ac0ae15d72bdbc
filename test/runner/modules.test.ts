import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { cli, folder, node, root, suiteFile } from "./support.ts";

test("an error in a suite file names its true column", async () => {
  const text = `import { program, properties, suite } from "stopcheck"; const fail = (_: unknown): never => { throw new Error("no"); };
    export default suite({ name: "s", system: program({}, fail), properties: [properties.settles] });`;
  const { stdout, stderr } = await cli(folder({ "s.check.ts": text }), "check");
  expect(stdout + stderr).toContain(`s.check.ts:1:${text.indexOf("new Error") + 1}`);
});

const agent = `const queue: string[] = [];
  export async function run(signal: AbortSignal) {
    queue.push("job");
    for (const job of queue) await fetch("https://shop.example/" + job, { method: "POST", signal });
  }`;
const body = 'async (world) => (await world.import("./src/agent.ts")).run(world.signal)';

test("on the command line, a module's state starts afresh in each run", async () => {
  const suite = suiteFile("s", `program({}, ${body})`, 'properties["no-duplicate-effects"]');
  const { code, stdout } = await cli(folder({ "app/s.check.ts": suite, "app/src/agent.ts": agent }), "check");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/no-duplicate-effects +holds/)]);
});

test("so it does with check() in plain Node", async () => {
  const main = `import { check, program, properties } from "${pathToFileURL(join(root, "dist/index.js"))}";
    const result = await check({ name: "s", system: program({}, ${body}), properties: [properties["no-duplicate-effects"]] });
    console.log(result.results[0].verdict);`;
  const base = folder({ "app/main.mjs": main, "app/src/agent.ts": agent });
  expect(await node(base, ["app/main.mjs"]).done).toEqual({
    code: 0,
    stdout: "holds\n",
    stderr: "",
  });
});
