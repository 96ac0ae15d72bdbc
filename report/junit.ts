import { groupBy } from "../checker/support/group.ts";
import { assumptionNotes, blindSpotNotes } from "./blind-spots.ts";
import { withNpx } from "./command.ts";
import { type DrawnReport, evidence, reasonOf } from "./drawn-report.ts";
import { type Markup, markup } from "./markup.ts";
import { type Result, standing } from "./results.ts";
import { noColors } from "./terminal.ts";
import { resultLines } from "./text/check.ts";

interface TestCase {
  readonly suite: string;
  readonly name: string;
  readonly problem?: { readonly tag: "failure" | "error"; readonly type: string; readonly message: string };
  readonly details: string;
}

function detailsOf(result: Result): string {
  const { verdict, bounds, counterexample, witness } = result;
  const reproduce = result.reproduce && withNpx(result.reproduce);
  const rest = (counterexample ?? witness) ? resultLines({ ...result, reproduce }, noColors) : [];
  const notes = [
    reasonOf(result),
    bounds && `Bounds: ${bounds}`,
    ...assumptionNotes([result]),
    ...blindSpotNotes([result]),
    rest.length === 0 && reproduce && `Reproduce: ${reproduce}`,
  ];
  return [`${verdict} (${evidence(result)})`, ...notes].filter(Boolean).concat(rest).join("\n");
}

function problemOf(result: Result): TestCase["problem"] {
  const { verdict, reason, counterexample } = result;
  if (standing(result) === "expected") return undefined;
  if (verdict === "inconclusive")
    return { tag: "error", type: verdict, message: reason ?? "The search did not decide." };
  if (verdict !== "violated")
    return { tag: "failure", type: "not-violated", message: "The expected violation was not found." };
  const message = counterexample?.explanation || reason || `Violated: ${evidence(result)}.`;
  return { tag: "failure", type: verdict, message };
}

/** CI servers identify a test by class and name. Where two results share both, the name gets the seed or a number. */
function casesOf(results: readonly Result[]): TestCase[] {
  const seen = new Map<string, number>();
  const count = (...key: string[]): number => {
    const times = (seen.get(JSON.stringify(key)) ?? 0) + 1;
    seen.set(JSON.stringify(key), times);
    return times;
  };
  return results.map((result) => {
    const { suite, property, seed } = result;
    const [again, sameSeed] = [count(suite, property) > 1, count(suite, property, seed)];
    const seeded = again ? `${property} (seed ${seed})` : property;
    const name = sameSeed > 1 ? `${property} (${sameSeed}${seed && `, seed ${seed}`})` : seeded;
    return { suite, name, problem: problemOf(result), details: detailsOf(result) };
  });
}

function counts(cases: readonly TestCase[]): Markup {
  const count = (tag: string): number => cases.filter(({ problem }) => problem?.tag === tag).length;
  return markup`tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}"`;
}

function caseLines({ suite, name, problem, details }: TestCase): Markup[] {
  return [
    markup`    <testcase classname="${suite}" name="${name}" time="0">`,
    problem
      ? markup`      <${problem.tag} type="${problem.type}" message="${problem.message}">${details}</${problem.tag}>`
      : markup`      <system-out>${details}</system-out>`,
    markup`    </testcase>`,
  ];
}

/** A test case for each result: an unexpected verdict is a failure, and an inconclusive one or bad input an error. */
export function toJunit({ entries, errors }: Pick<DrawnReport, "entries" | "errors">): string {
  const broken = errors.map((message, index): TestCase => {
    const problem = { tag: "error", type: "error", message } as const;
    return { suite: "stopcheck", name: `error ${index + 1}`, problem, details: message };
  });
  const cases = [...casesOf(entries.map(({ result }) => result)), ...broken];
  const suites = [...groupBy(cases, ({ suite }) => suite)].flatMap(([name, own]) => [
    markup`  <testsuite name="${name}" ${counts(own)} skipped="0" time="0">`,
    ...own.flatMap(caseLines),
    markup`  </testsuite>`,
  ]);
  const lines = [
    markup`<?xml version="1.0" encoding="UTF-8"?>`,
    markup`<testsuites name="stopcheck" ${counts(cases)}>`,
    ...suites,
    markup`</testsuites>`,
  ];
  return lines.map(({ source }) => `${source}\n`).join("");
}
