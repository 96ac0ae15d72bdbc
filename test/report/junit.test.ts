import { expect, test } from "vitest";
import { toJunit } from "../../report/junit.ts";
import { hostile, hostileNames, reportOf, resultOf, stormy } from "./support.ts";

const xmlOf = (results, errors = []) =>
  toJunit({ entries: results.map((more) => ({ result: resultOf(more) })), errors });

test.each([
  ["holds", "holds", "system-out"],
  ["passed", "holds", "system-out"],
  ["violated", "violated", "system-out"],
  ["violated", "holds", "failure"],
  ["passed", "violated", "failure"],
  ["inconclusive", "holds", "error"],
  ["inconclusive", "violated", "error"],
])("%s where %s is expected gives <%s>", (verdict, expected, tag) => {
  const xml = xmlOf([{ verdict, expected }]);
  expect(/<testcase .*\n *<([\w-]+)/.exec(xml)?.[1]).toBe(tag);
  expect(xml).toContain(`tests="1" failures="${Number(tag === "failure")}" errors="${Number(tag === "error")}"`);
});

test("a failure has the story and the command", async () => {
  expect(toJunit(reportOf([await stormy()]))).toMatch(
    /message="It was not so.">.*\n {3}1 {2}tool +sends call-1.*▸ 6.*Fix: .*Reproduce: npx stopcheck replay x/s,
  );
});

test("a check that broke off is an error even with no results", () => {
  expect(xmlOf([], ["The predicate threw."])).toContain('<error type="error" message="The predicate threw.">');
});

test("results of one property get different names", () => {
  const xml = xmlOf([{ seed: "a" }, { seed: "b" }, { seed: "b", verdict: "violated" }]);
  expect(new Set(xml.match(/<testcase .*/g)).size).toBe(3);
});

test.each(hostileNames)("the name %j adds no element and no character that XML forbids", async (name) => {
  const xml = toJunit(reportOf([await hostile(name)]));
  expect(xml.match(/<\w+/g)).toEqual(["<testsuites", "<testsuite", "<testcase", "<failure"]);
  expect(xml.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\uffff]|\]\]>/u);
});
