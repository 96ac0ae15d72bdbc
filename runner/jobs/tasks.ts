import { inspect } from "node:util";
import type { Progress } from "../../checker/finding.ts";
import { RunError } from "../../checker/run-error.ts";
import { messageOf } from "../../checker/support/errors.ts";
import { verify } from "../../checker/verify.ts";
import type { MatrixCell, MatrixRow } from "../../report/matrix.ts";
import type { ModelSpec, Replayed, Result } from "../../report/results.ts";
import { unlist } from "../../sandbox/disk/tree.ts";
import type { Job, JobOutcome } from "../job.ts";
import { byName, locateCounterexample, openSuite } from "../load/find-suite.ts";
import { replayStored } from "../load/stored-steps.ts";
import { listSuites } from "../load/suite-info.ts";
import { outOf } from "../saved-files.ts";
import type { SplitNews } from "../shards/job-part.ts";
import type { Observation, Trial } from "../trial/observation.ts";
import { drawRun } from "./draw-run.ts";
import { exampleOf } from "./example.ts";
import { runJob } from "./run-job.ts";

/** What a task sends to the main thread while it runs. */
export type Update = { readonly progress: Progress } | { readonly result: Result; readonly draft: boolean } | SplitNews;

export interface TaskContext {
  readonly signal: AbortSignal;
  send(update: Update): void;
  /** Call this once users' modules have loaded. From then on the stall limit applies, not the longer one for loading. */
  loaded(): void;
}

/** An error as text for the main thread. The stack is included only with `STOPCHECK_DEBUG`. */
export const errorText = (error: unknown): string => (process.env.STOPCHECK_DEBUG ? inspect(error) : messageOf(error));

async function checkJob(job: Job, { signal, send, loaded }: TaskContext): Promise<JobOutcome> {
  const suite = await openSuite(job.suite.name, job.suite.source);
  loaded();
  const { report, outOfTime, failure } = await runJob(job, suite, {
    signal,
    onProgress: (progress) => send({ progress }),
    onResult: (result, draft) => send({ result, draft }),
    onSplit: send,
  });
  if (failure === undefined) return { report, outOfTime };
  const hasStory = report.results.some(({ counterexample }) => counterexample?.error);
  const isBrief = hasStory && failure instanceof RunError && !process.env.STOPCHECK_DEBUG;
  return { report: { ...report, errors: [isBrief ? failure.problem : errorText(failure)] }, outOfTime };
}

async function replayFile(
  input: { file: string; suiteFile?: string },
  { loaded, send }: TaskContext,
): Promise<Replayed> {
  const { saved, source, suite, property } = await locateCounterexample(input.file, input.suiteFile);
  loaded();
  unlist(outOf(input.file));
  const played = await replayStored(suite.system.open(), property, saved, {
    onProgress: (progress) => send({ progress }),
  });
  const { outcome, changedAt, missing, enabled } = played;
  const change = changedAt && { changedAt, missing, enabled };
  const example = { ...(saved.error && { error: saved.error }), ...(await exampleOf(played, property, source)) };
  return { file: input.file, suite: suite.name, property: property.name, outcome, ...change, ...example };
}

type ToProve = { model: ModelSpec; properties: readonly string[] };
type Proved = Pick<MatrixRow, "states" | "cells">;

async function proveModel({ model, properties }: ToProve, { signal, send, loaded }: TaskContext): Promise<Proved> {
  const suite = await openSuite("matrix", { model });
  loaded();
  const findings = await verify(
    suite.system.open(),
    properties.map((name) => byName("property", name, suite.properties)),
    { search: "exhaustive", seed: "", suite: suite.name, signal, onProgress: (progress) => send({ progress }) },
  );
  const cells = findings.map(({ property, verdict, path }): [string, MatrixCell] => [property, { verdict, ...path }]);
  return { states: Math.max(...findings.map(({ states }) => states)), cells: Object.fromEntries(cells) };
}

async function trial(input: Trial, { loaded }: TaskContext): Promise<Observation> {
  const { runTrial } = await import("../trial/trial.ts");
  loaded();
  return runTrial(input);
}

/** What a worker can be asked to do: whatever runs users' code or takes long. Inputs and outputs are plain data. */
export const tasks = { list: listSuites, check: checkJob, replay: replayFile, prove: proveModel, draw: drawRun, trial };

export type Tasks = typeof tasks;
