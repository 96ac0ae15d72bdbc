import { expect, test } from "vitest";
import suites from "../../examples/service/service.check.ts";
import { server } from "../programs/resources/postgres/support.ts";
import { findings } from "../programs/support.ts";

// Two deliveries at once need two sessions, which PGlite lacks.
test.skipIf(!server).each(suites)("$name gets the verdicts that it expects", async (suite) => {
  const isSound = suite.name.startsWith("sound");
  const results = await findings(suite.system, suite.properties, {
    seed: "service",
    search: isSound ? "auto" : "random",
    runs: isSound ? 1 : 50,
    // This leaves no room for a level that the proof does not need.
    ...(suite.name === "sound-crash" && { maxStates: 150 }),
  });
  const verdicts = results.map(({ verdict }) => verdict);
  expect(verdicts, results[0]?.reason).toEqual(suite.properties.map(() => (isSound ? "holds" : "violated")));
});
