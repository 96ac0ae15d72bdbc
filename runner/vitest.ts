import { describe, type TestContext, test } from "vitest";
import { InputError } from "../checker/errors.ts";
import { knownKeys, wholeNumber } from "../checker/validate.ts";
import { type Suite, suite } from "../properties/suite.ts";
import { fileWord, shellWord } from "../report/command.ts";
import { type Report, type Result, standing } from "../report/results.ts";
import { noColors, printable } from "../report/terminal.ts";
import { resultLines } from "../report/text/check.ts";
import { type CheckOptions, check, sharedOptions } from "./check.ts";
import { withProperties } from "./job.ts";
import { pasteable } from "./package-manager.ts";
import { portablePath } from "./paths.ts";

/** The options of `check`, and a time limit. The environment variable `STOPCHECK_SEED` overrides `seed`. */
export interface TestSuiteOptions extends Omit<CheckOptions, "signal"> {
  /** Milliseconds for each test. Default five minutes. */
  readonly timeout?: number;
}

type Test = TestContext["task"];

/** A pattern for one test's full name. Vitest 3 and 4 join the names of its blocks with " ", and Vitest 5 with " > ". */
function namePattern({ name, suite: parent }: Pick<Test, "name" | "suite">): string {
  // `printable` writes escapes such as \n and \u001b, which a regex reads as those characters.
  const own = printable(name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return parent ? `${namePattern(parent)} (> )?${own}` : own;
}

/** The command that shows a failure again: the replay of its saved file, or else this test with the same seed. */
function commandFor({ seed, replayed, reproduce }: Result, task: Test): string {
  if (replayed && reproduce) return pasteable(reproduce, "npx");
  const words = [
    "vitest",
    "run",
    fileWord(portablePath(task.file.filepath)),
    `--testNamePattern=^${namePattern(task)}$`,
  ];
  return `STOPCHECK_SEED=${shellWord(seed)} ${pasteable(words.map(shellWord).join(" "), "npx")}`;
}

/**
 * Registers one Vitest test for each property of a suite, or of several suites.
 * A test fails on an unexpected or inconclusive verdict, with the story and a command that reproduces it.
 * Call it where you would call `describe`. It throws at once if a suite or an option is not valid.
 *
 * @example
 * const system = agentModel({ policy: policies.reconciling });
 * testSuite(suite({ name: "shop", system, properties: [properties["honest-status"]] }), { seed: "ci" });
 */
export function testSuite(suites: Suite | readonly Suite[], options: TestSuiteOptions = {}): void {
  knownKeys("testSuite option", options, [...sharedOptions, "timeout"]);
  const { timeout = 300_000, ...rest } = options;
  const testOptions = { timeout: wholeNumber("timeout", timeout, 0, 2 ** 31 - 1), concurrent: false };
  const all = [suites].flat().map((each) => suite(each));
  if (all.length === 0) throw new InputError("testSuite() needs at least one suite.");
  for (const { name, properties } of withProperties(all, options.properties)) {
    const named = all.filter((each) => each.name === name);
    describe(name, () => {
      for (const { name: property } of properties) {
        test(property, testOptions, async ({ task, signal, expect }) => {
          const seed = process.env.STOPCHECK_SEED || rest.seed;
          const report = await check(named, { ...rest, seed, signal, properties: [property] }).catch((error) => {
            const told = (error as { report?: Report }).report?.results.find(
              ({ counterexample }) => counterexample?.error,
            );
            if (told)
              error.message += `\n${resultLines({ ...told, reproduce: commandFor(told, task) }, noColors).join("\n")}`;
            throw error;
          });
          for (const warning of report.warnings ?? []) console.warn(printable(warning));
          const failures = report.results
            .filter((result) => standing(result) !== "expected")
            .flatMap((result) => resultLines({ ...result, reproduce: commandFor(result, task) }, noColors));
          const message = [...failures, ...(report.errors ?? []).map(printable)].join("\n");
          if (message !== "") throw new Error(message);
          // Some projects set `expect.requireAssertions`, which fails a test that has none.
          expect(report.results.map(standing)).toEqual(["expected"]);
        });
      }
    });
  }
}
