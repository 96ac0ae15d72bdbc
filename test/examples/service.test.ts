import { check } from "stopcheck";
import { expect, test } from "vitest";
import suites from "../../examples/service/service.check.ts";
import { server } from "../programs/resources/postgres/support.ts";

// Two deliveries at once need two sessions, which PGlite lacks.
test.skipIf(!server).each(suites)("$name gets the verdicts that it expects", async (suite) => {
  const isSound = suite.name.startsWith("sound");
  const { results } = await check(suite, {
    seed: "service",
    search: isSound ? "auto" : "random",
    runs: isSound ? 1 : 50,
  });
  const verdicts = results.map(({ verdict }) => verdict);
  expect(verdicts, results[0]?.reason).toEqual(suite.properties.map(() => (isSound ? "holds" : "violated")));
});
