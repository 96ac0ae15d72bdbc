import { inspect } from "node:util";
import { messageOf } from "../checker/errors.ts";
import type { Progress } from "../checker/finding.ts";
import { replay } from "../checker/replay.ts";
import type { StepName } from "../checker/step.ts";
import { verify } from "../checker/verify.ts";
import type { MatrixCell, MatrixRow } from "../report/matrix.ts";
import type { Example, ModelSpec, Report, Result } from "../report/results.ts";
import type { Job, Outline } from "./job.ts";
import { byName, locateCounterexample, openSuite } from "./open.ts";
import { outlinesOf, type Target } from "./outline.ts";
import { exampleOf, runJob } from "./run-job.ts";

/** What a task tells the main thread while it runs. */
export type News = { readonly progress: Progress } | { readonly result: Result };

export interface TaskContext {
  readonly signal: AbortSignal;
  tell(news: News): void;
  /** Says that users' modules have loaded, so the limit on endless loops applies from here. */
  loaded(): void;
}

/** What `stopcheck replay --json` prints. `steps` and `story` are those that were taken. */
export interface Replayed extends Example {
  readonly suite: string;
  readonly property: string;
  readonly outcome: "violates" | "fixed" | "changed";
  /** With `changed`: the number of the step that is no longer possible, its name, and what is possible there. */
  readonly changedAt?: number;
  readonly missing?: StepName;
  readonly enabled?: readonly StepName[];
}

/** An error for the main thread. Its stack stays behind unless `STOPCHECK_DEBUG` asks for it. */
export const errorText = (error: unknown): string => (process.env.STOPCHECK_DEBUG ? inspect(error) : messageOf(error));

async function checkJob(job: Job, { signal, tell, loaded }: TaskContext): Promise<Report> {
  const suite = await openSuite(job.suite.name, job.suite.source);
  loaded();
  const { report, failure } = await runJob(job, suite, {
    signal,
    onProgress: (progress) => tell({ progress }),
    onResult: (result) => tell({ result }),
  });
  return failure === undefined ? report : { ...report, errors: [errorText(failure)] };
}

async function replayFile(input: { file: string; suiteFile?: string }, { loaded }: TaskContext): Promise<Replayed> {
  const { saved, suite, property } = await locateCounterexample(input.file, input.suiteFile);
  loaded();
  const played = await replay(suite.system.open(), property, saved);
  const { outcome, changedAt, enabled } = played;
  const change = changedAt && { changedAt, missing: saved.steps[changedAt - 1], enabled };
  return { file: input.file, suite: suite.name, property: property.name, outcome, ...change, ...exampleOf(played) };
}

async function proveModel(
  { model, properties }: { model: ModelSpec; properties: readonly string[] },
  { signal, tell, loaded }: TaskContext,
): Promise<Pick<MatrixRow, "states" | "cells">> {
  const suite = await openSuite("matrix", { model });
  loaded();
  const findings = await verify(
    suite.system.open(),
    properties.map((name) => byName("property", name, suite.properties)),
    { search: "exhaustive", seed: "", suite: suite.name, signal, onProgress: (progress) => tell({ progress }) },
  );
  const cells = findings.map(({ property, verdict, path }): [string, MatrixCell] => [property, { verdict, ...path }]);
  return { states: Math.max(...findings.map(({ states }) => states)), cells: Object.fromEntries(cells) };
}

/** Everything that runs users' code or takes long. Inputs and outputs are plain data. */
export const tasks = {
  outline: (target: Target): Promise<Outline[]> => outlinesOf(target),
  check: checkJob,
  replay: replayFile,
  prove: proveModel,
};

export type Tasks = typeof tasks;
