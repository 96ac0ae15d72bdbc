import { expect, test } from "vitest";
import { stopcheck } from "../cli/run.ts";
import { folder, suiteFile } from "./support.ts";

test.each(["counterexamples", "found"])(
  "a program that lists its folder does not see what is saved in %s",
  async (out) => {
    const system = `program({ timeouts: false }, async (world) => { await world.call(readdirSync(".").join(" ")); })`;
    const imports = 'import { readdirSync } from "node:fs";';
    const base = folder({ "a.check.ts": suiteFile("a", system, 'properties["no-effect-after-cancel"]', imports) });
    const run = async (...args) => JSON.parse((await stopcheck(base, [...args, "--json"])).stdout);
    const { counterexample } = (await run("check", "--out", out)).results[0];
    expect(counterexample.steps.at(-1).call).toBe("a.check.ts");
    expect((await run("replay", counterexample.file)).outcome).toBe("violates");
    expect((await run("check", "--out", out)).results[0].replayed).toBe(true);
  },
);
