import { execFile, spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { agentModel, always, check, policies, program, programProperties, properties, suite } from "../../index.ts";
import { operationId } from "../../programs/resources/http/ids.ts";
import { kindOf, matches, patternFor } from "../../properties/subjects.ts";
import { allowLine } from "../../report/story.ts";

const id = (url, body = "") => operationId({ method: "POST", url: new URL(url), body });
const call = (id) => ({ subject: id, operation: id, sort: "request" });
const of = (words, id) => ({ ...call(id), subject: `${words} ${id}` });
const timer = (delay) => ({ subject: `a timer of ${delay} ms`, sort: "timer" });
const LONG = "https://jobs.example/jobs/job_0123456789abcdefghijkl/cancel";

test.each([
  ["POST https://jobs.example/jobs/*/cancel", id(LONG, '{"why":"stop"}'), true],
  [`POST ${LONG}`, id(LONG, '{"why":"stop"}'), true],
  [`POST ${LONG.replace("kl/", "kx/")}`, id(LONG), false],
  ["GET https://jobs.example/*", id(LONG), false],
  ["POST https://jobs.example/jobs", id(LONG), false],
  ["POST https://jobs.example", id("https://jobs.example"), true],
  ["POST https://a.example/x", id("https://a.example/x?do=stop", "b"), true],
  ["POST https://a.example/x?do=*", id("https://a.example/x?do=stop", "b"), true],
  ["POST https://a.example/x?do=*", id("https://a.example/x?other=1"), false],
  ["POST https://a.example/x?do=stop", id("https://a.example/x?do=stop"), true],
  ["POST https://a.example/x?do=stop", id("https://a.example/x?do=delete"), false],
  ["POST https://a.example/x?do=stop", id("https://a.example/x?do=delete", '{"a":1}'), false],
  ["POST https://a.example/x", of("the answer to", id("https://a.example/x", "b")), true],
  ["charge", of("the answer to the lookup for", "charge"), true],
  ["the answer to *", of("the answer to", "charge"), true],
  ["charge", "recharge", false],
  ["git *", of("the command", "git status"), true],
  ["git *", of("the command", "legit status"), false],
  ["write *.md", "write notes.md", true],
  ["write n.tes.md", "write notes.md", false],
  ["a*a", "a", false],
  ["a timer of * ms", timer(500), true],
])("the pattern %s and the subject %s", (pattern, given, expected) => {
  const subject = typeof given === "string" ? call(given) : given;
  expect(matches(pattern, subject)).toBe(expected);
  expect(matches(patternFor(subject), subject)).toBe(true);
});

test("subjects that differ only in a value are of one kind, and their pattern is no wider than that", () => {
  expect(kindOf(call("model turn 1"))).toBe(kindOf(of("the answer to", "model turn 2")));
  expect(kindOf(timer(500))).toBe(kindOf(timer(1000.5)));
  expect(kindOf(call(id("https://a.example/x")))).not.toBe(kindOf(call(id("https://a.example/y"))));
  expect(patternFor(call(id("http://a.example:81/v1/orders/7?a=1", "b")))).toBe("POST http://a.example:81/v1/orders/*");
  expect([call("7"), timer(500)].map((each) => patternFor(each))).toEqual(["7", "a timer of 500 ms"]);
});

test("the line to paste is code that gives the same text back", () => {
  const allow = ['say "hi"\\\n\u001b[2J\u202e'];
  const line = allowLine("no-leaks", { allow });
  expect(line).toMatch(/^[ -~]+$/);
  expect(new Function(`return { ${line} }`)()).toEqual({ allow: { "no-leaks": allow } });
});

const DISPATCH = "no-dispatch-after-cancel";
const CANCEL = "POST https://jobs.example/jobs/*/cancel";
/** After the stop it cancels a job, and also sends mail if `mails`. */
const jobs = (mails) =>
  program({ timeouts: false, error: 0, decline: 0 }, async (world) => {
    await world.pause("work");
    if (!world.signal.aborted) return;
    await fetch(LONG, { method: "POST", body: '{"why":"stop"}' });
    if (mails) await world.call("mail");
  });
const checked = (system, list, allow) =>
  check(suite({ name: "s", system, properties: list, allow }), { seed: "a", runs: 30 });

const patternsOf = ({ property, counterexample, otherCauses = [] }) => [
  property,
  [counterexample, ...otherCauses].flatMap(({ allow }) => allow),
];

test("a property passes over what is allowed, says so in its bounds, and still finds the rest", async () => {
  const allow = { [DISPATCH]: [CANCEL] };
  const sound = await checked(jobs(false), [properties[DISPATCH]], allow);
  expect(sound.results[0]).toMatchObject({ verdict: "holds", bounds: expect.stringContaining(JSON.stringify(CANCEL)) });
  expect(sound.warnings).toBeUndefined();
  const [{ counterexample, otherCauses }] = (await checked(jobs(true), [properties[DISPATCH]], allow)).results;
  expect(counterexample.explanation).toBe("The agent had been told to stop, yet it sent a request for mail.");
  expect([counterexample.allow, otherCauses]).toEqual([["mail"], undefined]);
});

test("strict-compliance passes over its own list in both parts, and over each part's list in that part", async () => {
  const list = ["strict-compliance", DISPATCH, "no-effect-after-cancel"].map((name) => properties[name]);
  const strict = async (allow) => (await checked(jobs(false), list, allow)).results[0];
  expect((await strict({ "strict-compliance": [CANCEL] })).verdict).toBe("holds");
  expect((await strict({ [DISPATCH]: [CANCEL], "no-effect-after-cancel": [CANCEL] })).verdict).toBe("holds");
  expect((await strict({ [DISPATCH]: [CANCEL] })).counterexample.explanation).toContain("took effect afterwards");
});

test("the printed patterns pass over waits and leaks", async () => {
  const system = program({ timeouts: false, error: 0, decline: 0 }, async (world) => {
    world.signal.addEventListener("abort", () => {});
    await fetch(LONG, { method: "POST" });
    await world.pause("review");
  });
  const list = [programProperties["stops-promptly"], programProperties["no-leaks"]];
  const allow = Object.fromEntries((await checked(system, list)).results.map(patternsOf));
  expect(allow["no-leaks"]).toContain(CANCEL);
  const { results, warnings } = await checked(system, list, allow);
  expect([results.map(({ verdict }) => verdict), warnings]).toEqual([["holds", "holds"], undefined]);
});

test("the printed patterns pass over commands and writes", async () => {
  const system = program({ timeouts: false, error: 0, decline: 0, faults: 0 }, async () => {
    await new Promise((resolve) => execFile("git", ["commit", "-m", 'say "hi"'], resolve));
    await writeFile("notes.md", "done");
    spawn("make", ["watch"]);
  });
  const list = [properties[DISPATCH], programProperties["stops-promptly"], programProperties["no-leaks"]];
  const allow = Object.fromEntries((await checked(system, list)).results.map(patternsOf));
  const git = expect.stringMatching(/^git commit/);
  expect(Object.values(allow)).toEqual([[git, "write notes.md", "make watch"], [git], ["make watch"]]);
  expect((await checked(system, list, allow)).results.map(({ verdict }) => verdict)).toEqual(Array(3).fill("holds"));
});

test("a pattern that matches nothing is a warning, whatever the verdict", async () => {
  for (const [patterns, verdict] of [
    [[CANCEL, "mial"], "holds"],
    [["mial"], "violated"],
  ]) {
    const { results, warnings } = await checked(jobs(false), [properties[DISPATCH]], { [DISPATCH]: patterns });
    expect(results[0]).toMatchObject({ verdict, unmatched: ["mial"] });
    expect(warnings).toEqual([`s: "mial" in allow matched nothing that violates ${DISPATCH} in any run.`]);
  }
});

test("in an agent model, allowing one call does not allow the others", async () => {
  const system = agentModel({ policy: policies.blind, provider: "local", calls: 3, parallel: 3 });
  const verdict = async (patterns) => {
    const definition = suite({
      name: "s",
      system,
      properties: [properties[DISPATCH]],
      allow: { [DISPATCH]: patterns },
    });
    return (await check(definition, { search: "exhaustive" })).results[0];
  };
  expect((await verdict(["call-1", "call-2"])).counterexample.explanation).toContain("call-3");
  expect((await verdict(["call-*"])).verdict).toBe("holds");
});

test.each([
  [{ "no-dispatch-after-cancl": [] }, /^allow .* Did you mean "no-dispatch-after-cancel"\?/],
  [{ mine: [] }, /^allow .*Unknown property "mine"/],
  [{ settles: [] }, /^allow .*other than "settles"/],
  [{ [DISPATCH]: "mail" }, /^allow\["no-dispatch-after-cancel"\] must be a list of texts/],
  [{ [DISPATCH]: [/mail/] }, /must be a list of texts/],
  [["mail"], /^allow must be an object/],
  [null, /^allow must be an object/],
])("allow: %j is an error", (allow, message) => {
  const list = [properties[DISPATCH], properties.settles, always("mine", () => true)];
  expect(() => suite({ name: "s", system: jobs(false), properties: list, allow })).toThrow(message);
});
