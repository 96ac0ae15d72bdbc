import { describe, test } from "vitest";
import { InputError } from "../checker/errors.ts";
import { knownKeys, wholeNumber } from "../checker/validate.ts";
import { type Suite, suite } from "../properties/suite.ts";
import { shellWord } from "../report/command.ts";
import { type Result, standing } from "../report/results.ts";
import { noColors, printable } from "../report/terminal.ts";
import { resultLines } from "../report/text.ts";
import { type CheckOptions, check } from "./check.ts";
import { withProperties } from "./job.ts";
import { outlineOf } from "./outline.ts";
import { portablePath } from "./paths.ts";

/** The options of `check`, and a time limit. The environment variable `STOPCHECK_SEED` overrides `seed`. */
export interface TestSuiteOptions extends Omit<CheckOptions, "signal"> {
  /** Milliseconds for each test. Default five minutes. */
  readonly timeout?: number;
}

function rerunCommand({ suite: name, property, seed }: Result, testFile: string): string {
  const pattern = `${name} ${property}`.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const words = ["npx", "vitest", "run", portablePath(testFile), `--testNamePattern=${pattern}$`];
  return `STOPCHECK_SEED=${shellWord(seed)} ${words.map(shellWord).join(" ")}`;
}

/**
 * Registers one Vitest test for each property of a suite, or of several suites.
 * A test fails on an unexpected or inconclusive verdict, with the story and a command that reproduces it.
 */
export function testSuite(suites: Suite | readonly Suite[], options: TestSuiteOptions = {}): void {
  knownKeys("testSuite option", options, [
    "search",
    "seed",
    "runs",
    "maxStates",
    "properties",
    "out",
    "file",
    "timeout",
  ]);
  const { timeout = 300_000, ...rest } = options;
  const testOptions = { timeout: wholeNumber("timeout", timeout, 0, 2 ** 31 - 1), concurrent: false };
  const all = new Map([suites].flat().map((each) => [outlineOf(suite(each)), each]));
  if (all.size === 0) throw new InputError("testSuite() needs at least one suite.");
  for (const { name, properties } of withProperties([...all.keys()], options.properties)) {
    describe(name, () => {
      for (const { property } of properties) {
        test(property, testOptions, async ({ task, signal, expect }) => {
          const seed = process.env.STOPCHECK_SEED || rest.seed;
          const own = [...all.values()].filter((each) => each.name === name);
          const {
            results,
            warnings = [],
            errors = [],
          } = await check(own, { ...rest, seed, signal, properties: [property] });
          for (const warning of warnings) console.warn(printable(warning));
          const failures = results
            .filter((result) => standing(result) !== "expected")
            .map((result) =>
              result.replayed ? result : { ...result, reproduce: rerunCommand(result, task.file.filepath) },
            )
            .flatMap((result) => resultLines(result, noColors));
          const message = [...failures, ...errors.map(printable)].join("\n");
          if (message !== "") throw new Error(message);
          // A project may require an assertion in every test.
          expect(results.map(standing)).toEqual(["expected"]);
        });
      }
    });
  }
}
