import type { Caveat } from "../checker/caveat.ts";
import { mergeCoverage, mergeLines } from "../checker/coverage.ts";
import type { Finding } from "../checker/finding.ts";
import type { PartEvidence } from "../checker/parts.ts";
import type { ErrorKind } from "../checker/run-error.ts";
import type { Coverage, Lines, Pending } from "../checker/scene.ts";
import type { Path, StepName } from "../checker/step.ts";
import type { AgentModelOptions } from "../models/agent/options.ts";

/** An agent model as plain data. `policy` is a built-in name, unless there is a `policyFile`. So is `provider`. */
export interface ModelSpec extends Omit<AgentModelOptions, "policy" | "provider"> {
  readonly policy: string;
  readonly policyFile?: string;
  readonly provider?: string;
  readonly providerFile?: string;
}

/** Where to load a suite from. It has one field, or none if the suite was passed to `check()` with no `file`. */
export interface Source {
  /** The module that exports the suite. */
  readonly suiteFile?: string;
  /** The model, to which the built-in properties apply. */
  readonly model?: ModelSpec;
}

/** One step in plain words. `lane` is who acted, and the two read as a sentence: "provider" "commits call-1". */
export interface StoryLine {
  readonly lane: string;
  readonly text: string;
  /** The lines of a program that had a part in the step, each as FILE:LINE. */
  readonly places?: readonly string[];
}

/** One line of an outline. A step of a program may have several lines, or none. */
export interface OutlineLine {
  /** Who acts, or `STOP`. */
  readonly who: string;
  readonly text: string;
  /** FILE:LINE. */
  readonly place?: string | undefined;
  readonly faulty?: boolean | undefined;
  /** Set if it is part of an endless loop. */
  readonly repeats?: boolean | undefined;
}

/** A story in its short form, as the terminal shows it. */
export interface Outline {
  /** What went wrong with a built-in property. */
  readonly wrong?: string | undefined;
  readonly lines: readonly OutlineLine[];
  /** What the lines do not tell. */
  readonly note?: string | undefined;
  /** The code at the first faulty line's place, without its comments and the literals that the story does not show. */
  readonly code?: string | undefined;
  readonly fix?: string | undefined;
}

/** A counterexample, or a witness: a run on which a `sometimes` becomes true. */
export interface Example extends Path {
  /** Where it is saved, if it is. */
  readonly file?: string;
  /** One line for each step. */
  readonly story: readonly StoryLine[];
  /** Reports of earlier versions have none. */
  readonly outline?: Outline;
  /** What a program was still waiting for after the last step. */
  readonly waiting?: readonly Pending[];
  /** What was claimed and what was true, or else what the error was. */
  readonly explanation: string;
  /** Set if the run ends in an error, and not in a violation. Its result is `inconclusive`. */
  readonly error?: ErrorKind;
  /** For a further cause: the operations, waits or leaks that it is about. The run may pass other causes on its way. */
  readonly subjects?: readonly string[];
  /** For a built-in property of a program: the patterns with which the suite's `allow` would pass over it. */
  readonly allow?: readonly string[];
}

/** The verdict on one property of one suite, under one seed. Paths are relative to the working directory. */
export interface Result extends Omit<Finding, "coveredLikely" | "outOfTime" | "path"> {
  readonly suite: string;
  /** A `leadsTo` is an `eventually` here. An `everyStep` or a `monitor` is an `always`. */
  readonly kind: "always" | "eventually" | "sometimes";
  readonly expected: "holds" | "violated";
  readonly seed: string;
  /** Set if a proof that was cut short had covered every run with the cancel between steps. */
  readonly provedBetweenSteps?: boolean;
  /** The counterexample comes from a saved file, so nothing was searched. */
  readonly replayed?: boolean;
  readonly counterexample?: Example;
  /** For a built-in property of a program: a counterexample for each further cause, up to four. */
  readonly otherCauses?: readonly Example[];
  readonly witness?: Example;
  /** The property's patterns in the suite's `allow` that matched nothing in any run. */
  readonly unmatched?: readonly string[];
  /** A shell command that gives this result again. */
  readonly reproduce?: string;
  readonly source?: Source;
  /** Set if this is one shard's part of a proof. It never `holds`: `stopcheck report` merges the parts. */
  readonly part?: ProofPart;
}

export interface ProofPart {
  /** From 1. */
  readonly index: number;
  readonly count: number;
  /** What the merge needs. Its form may change with any version. */
  readonly evidence: unknown;
}

/** The states and transitions of one machine that no run of one suite reached. */
export interface SuiteCoverage extends Coverage {
  readonly suite: string;
}

/** The lines of one file that the runs of one program did and did not reach. */
export interface SuiteLines extends Lines {
  readonly suite: string;
}

/** What `check()` resolves to and `stopcheck check --json` prints. Empty lists other than `results` are left out. */
export interface Report {
  readonly results: readonly Result[];
  /** The part of the work that this report covers, such as `1/4`. */
  readonly shard?: string;
  readonly coverage?: readonly SuiteCoverage[];
  readonly lines?: readonly SuiteLines[];
  readonly warnings?: readonly string[];
  /** Bad input and failed writes. A property that an error left undecided is `inconclusive`. */
  readonly errors?: readonly string[];
}

/** What `stopcheck replay --json` prints. `steps` and `story` go as far as the replay got. */
export interface Replayed extends Example {
  readonly suite: string;
  readonly property: string;
  readonly outcome: "violates" | "fixed" | "changed" | "error";
  /** With `changed`: the number of the step that is no longer possible, its name, and what is possible there. */
  readonly changedAt?: number;
  readonly missing?: StepName;
  readonly enabled?: readonly StepName[];
}

/** How a verdict compares with what its suite expects. An expected `holds` accepts `passed`, even a guessed one. */
export function standing(
  result: Pick<Result, "verdict" | "expected" | "part">,
): "expected" | "unexpected" | "inconclusive" {
  if (result.verdict === "inconclusive") return "inconclusive";
  // An expected violation may lie in another part.
  if (result.part && result.verdict === "passed") return "expected";
  return (result.verdict === "violated") === (result.expected === "violated") ? "expected" : "unexpected";
}

/** The first that applies: 2 for an error, 1 for an unexpected verdict, 3 for an inconclusive one, or else 0. */
export function exitCode({ results, errors = [] }: Report): 0 | 1 | 2 | 3 {
  const standings = results.map(standing);
  if (errors.length > 0) return 2;
  if (standings.includes("unexpected")) return 1;
  return standings.includes("inconclusive") ? 3 : 0;
}

/** The warning names no property, so all the results of a suite give the same one, which is shown once. */
const guessWarning = ({ suite, reason = "" }: Result): string =>
  `Suite ${JSON.stringify(suite)} is not proved, because its search rests on a guess. ${reason}`;

/** By warning about a pattern of `allow`, whether it stands. Another seed or another part of a proof may have had a match. */
function unmatchedWarnings(results: readonly Result[]): Map<string, boolean> {
  const warnings = new Map<string, boolean>();
  for (const { suite, property, unmatched = [] } of results) {
    for (const pattern of unmatched) {
      const same = results.filter((other) => other.suite === suite && other.property === property);
      const isJudged = same.some(({ part, verdict }) => !part && verdict !== "inconclusive");
      const hint = /\?.*=[^*]/.test(pattern) ? " If the request has a body, write * for each value of its query." : "";
      const text = `${suite}: ${JSON.stringify(pattern)} in allow matched nothing that violates ${property} in any run.${hint}`;
      warnings.set(text, isJudged && same.every((other) => other.unmatched?.includes(pattern)));
    }
  }
  return warnings;
}

/**
 * Joins the reports of several suites, seeds or shards, in order. What any of them reached counts as reached.
 * Every report of a check passes through here, so this is also where a guessed result gets its warning.
 */
export function mergeReports(reports: readonly Report[]): Report {
  const coverage = mergeCoverage(
    reports.flatMap((report) => report.coverage ?? []),
    ({ suite, machine }) => JSON.stringify([suite, machine]),
  );
  const lines = mergeLines(
    reports.flatMap((report) => report.lines ?? []),
    ({ suite, file }) => JSON.stringify([suite, file]),
  );
  const results = reports.flatMap((report) => report.results);
  const guesses = results.filter(({ guessed }) => guessed).map(guessWarning);
  const unmatched = unmatchedWarnings(results);
  const given = reports.flatMap((report) => report.warnings ?? []);
  const warnings = [...new Set([...given, ...guesses, ...unmatched.keys()])].filter(
    (text) => unmatched.get(text) ?? true,
  );
  const errors = [...new Set(reports.flatMap((report) => report.errors ?? []))];
  return {
    results,
    ...(coverage.length > 0 && { coverage }),
    ...(lines.length > 0 && { lines }),
    ...(warnings.length > 0 && { warnings }),
    ...(errors.length > 0 && { errors }),
  };
}

/** The `evidence` of a result's `part`. It has no path: the result has that, as its counterexample or witness. */
export interface Share {
  /** The place of the suite and seed among all of the check's, and the shard that samples it. */
  readonly job: { readonly number: number; readonly owner: number };
  /** Digests of what was checked, by name. Parts may know different names, but must agree on those that they share. */
  readonly code: Readonly<Record<string, string>>;
  readonly claim: { readonly trigger: boolean; readonly needs: readonly string[] };
  readonly caveats: readonly Caveat[];
  readonly found: PartEvidence;
}
