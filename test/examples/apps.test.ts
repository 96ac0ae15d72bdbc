import { check } from "stopcheck";
import { expect, test } from "vitest";
import { Pacer } from "../../checker/search/budget.ts";
import { sample } from "../../checker/search/random.ts";
import ai from "../../examples/frameworks/apps/ai/app.check.ts";
import anthropic from "../../examples/frameworks/apps/anthropic/app.check.ts";
import gemini from "../../examples/frameworks/apps/gemini/app.check.ts";
import langgraph from "../../examples/frameworks/apps/langgraph/app.check.ts";
import openai from "../../examples/frameworks/apps/openai/app.check.ts";
import { replayed } from "../programs/support.ts";

test.each([openai, anthropic, gemini, ai, langgraph])(
  "the fault of $name is found, and its steps do not break the sound version",
  async (faulty, sound) => {
    const [property] = faulty.properties;
    // This is the default sampling, without the slow search for a shorter run.
    const session = faulty.system.open();
    const { path } = await sample(session, property, { ...session.effort, seed: 1, pacer: new Pacer({}) });
    expect((await replayed(faulty.system, property, path)).outcome).toBe("violates");
    expect((await replayed(sound.system, property, path)).outcome).not.toBe("violates");
  },
);

// The other proofs take several times as long. `npm run bench -- agents` makes all five.
test("the sound Gemini application is proved with no bounds", async () => {
  const { verdict, reason } = (await check(gemini[1], { runs: 1 })).results[0];
  expect([verdict, reason]).toEqual(["holds", undefined]);
});
