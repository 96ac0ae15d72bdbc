import { describe, type TestContext, test } from "vitest";
import { InputError } from "../checker/support/errors.ts";
import { knownKeys, wholeNumber } from "../checker/support/validate.ts";
import { requirePeer } from "../programs/adapters/peers.ts";
import { type Suite, suite } from "../properties/suite.ts";
import { fileWord, shellWord } from "../report/command.ts";
import { type Report, type Result, standing } from "../report/results.ts";
import { noColors, printable } from "../report/terminal.ts";
import { resultLines } from "../report/text/check.ts";
import { type CheckOptions, searchOptions, sharedOptions } from "./check.ts";
import { annotationsHere } from "./github.ts";
import { withProperties } from "./job.ts";
import { byName } from "./load/find-suite.ts";
import { distinctNames } from "./load/load.ts";
import { pasteable } from "./package-manager.ts";
import { portablePath } from "./paths.ts";
import { SuiteTests } from "./suite-tests.ts";

requirePeer("vitest", "3.0.0");

/** The options of `check`, and a timeout. The environment variable `STOPCHECK_SEED` overrides `seed`. */
export interface TestSuiteOptions extends Omit<CheckOptions, "signal"> {
  /** Milliseconds for the search of a test, after which it fails. Default: five minutes more than `timeLimit`. */
  readonly timeout?: number;
}

const MAX_TIMEOUT = 2 ** 31 - 1;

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

/** Whether a filter such as `-t` has left this test to run. */
const isSelected = ({ mode }: Test): boolean => mode !== "skip" && mode !== "todo";

/**
 * Registers one Vitest test for each property of a suite, or of several suites. The tests of a suite share one search.
 * A test fails on an unexpected or inconclusive verdict, with the story and a command that reproduces it.
 * Call it where you would call `describe`. It throws at once if a suite or an option is not valid.
 *
 * @example
 * const system = agentModel({ policy: policies.reconciling });
 * testSuite(suite({ name: "shop", system, properties: [properties["honest-status"]] }), { seed: "ci" });
 */
export function testSuite(suites: Suite | readonly Suite[], options: TestSuiteOptions = {}): void {
  knownKeys("testSuite option", options, [...sharedOptions, "timeout"]);
  const { timeout: given, ...rest } = options;
  const { timeLimit = 0 } = searchOptions(rest);
  const timeout = wholeNumber("timeout", given ?? 300_000 + Math.ceil(timeLimit * 1000), 0, MAX_TIMEOUT);
  const all = [suites].flat().map((each) => suite(each));
  if (all.length === 0) throw new InputError("testSuite() needs at least one suite.");
  distinctNames(all);
  const searches = new SuiteTests(rest, timeout);
  const registered: { readonly suite: Suite; readonly property: string; readonly task: Test }[] = [];
  for (const { name, properties } of withProperties(all, options.properties)) {
    const whole = byName("suite", name, all);
    // A test may make two searches, each with its own timeout. Vitest's is for code that never lets a search end.
    const testOptions = { timeout: Math.min(timeout * 3, MAX_TIMEOUT), concurrent: false };
    const block = describe(name, { concurrent: false }, () => {
      for (const { name: property } of properties) {
        test(property, testOptions, async ({ task, signal, expect }) => {
          const seed = process.env.STOPCHECK_SEED || rest.seed;
          const toRun = registered.filter((each) => isSelected(each.task));
          const selected = toRun.filter((each) => each.suite === whole).map((each) => each.property);
          const request = { suite: whole, property, selected, tests: toRun.length, seed, signal };
          const report = await searches.report(request).catch((error) => {
            const told = (error as { report?: Report }).report?.results.find(
              ({ counterexample }) => counterexample?.error,
            );
            if (told)
              error.message += `\n${resultLines({ ...told, reproduce: commandFor(told, task) }, noColors).join("\n")}`;
            throw error;
          });
          for (const warning of report.warnings ?? []) console.warn(printable(warning));
          const unexpected = report.results.filter((result) => standing(result) !== "expected");
          // Vitest would put a heading before what `console` prints, and a reporter may be writing JSON to stdout.
          process.stderr.write(annotationsHere(unexpected));
          const failures = unexpected.flatMap((result) =>
            resultLines({ ...result, reproduce: commandFor(result, task) }, noColors),
          );
          const message = [...failures, ...(report.errors ?? []).map(printable)].join("\n");
          if (message !== "") throw new Error(message);
          // Some projects set `expect.requireAssertions`, which fails a test that has none.
          expect(report.results.map(standing)).toEqual(["expected"]);
        });
        registered.push({ suite: whole, property, task: block.tasks.at(-1) as Test });
      }
    });
  }
}
