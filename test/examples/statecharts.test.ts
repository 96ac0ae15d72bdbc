import { expect, test } from "vitest";
import { verify } from "../../checker/verify.ts";
import agents from "../../examples/statecharts/agent.check.ts";
import parents from "../../examples/statecharts/sub-agent.check.ts";

test.each([...agents, ...parents])("$name gets the verdicts that it expects", async (suite) => {
  const findings = await verify(suite.system.open(), suite.properties, { search: "exhaustive", seed: "", suite: "" });
  expect(findings.map(({ property, verdict }) => [property, verdict])).toEqual(
    suite.properties.map(({ name }) => [name, suite.expect[name] ?? "holds"]),
  );
});
