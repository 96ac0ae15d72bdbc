import { dirname } from "node:path";
import type { Finding, VerifyOptions } from "../../checker/finding.ts";
import { errorExample, type Replay, replay } from "../../checker/replay.ts";
import { RunError } from "../../checker/run-error.ts";
import { Pacer, type PacerOptions } from "../../checker/search/budget.ts";
import { pastErrors } from "../../checker/search/errors.ts";
import { numericSeed } from "../../checker/search/random.ts";
import { type StepName, stepLabel } from "../../checker/step.ts";
import { InputError, isInputError } from "../../checker/support/errors.ts";
import { groupBy } from "../../checker/support/group.ts";
import type { Session } from "../../checker/system.ts";
import type { Evidence } from "../../checker/verdict.ts";
import { verify } from "../../checker/verify.ts";
import type { View } from "../../models/view.ts";
import { type Allowing, allowing } from "../../properties/allow.ts";
import type { Property } from "../../properties/define.ts";
import type { Suite } from "../../properties/suite.ts";
import { replayCommand } from "../../report/command.ts";
import { type Example, mergeReports, type ProofPart, type Report, type Result } from "../../report/results.ts";
import { storyOf } from "../../report/story.ts";
import { unlist } from "../../sandbox/disk/tree.ts";
import { checkCommand, ENDED, type Job, type JobOutcome, withUndecided } from "../job.ts";
import { describeLikelyRuns } from "../likely-runs.ts";
import { byName } from "../load/find-suite.ts";
import { replayStored } from "../load/stored-steps.ts";
import { relativeTo } from "../paths.ts";
import { readCounterexample, savedFiles } from "../saved-files.ts";
import { shareOf } from "../shards/add-parts.ts";
import { canSplit, machineReader, partOf, partToSearch, type SplitNews } from "../shards/job-part.ts";
import { Causes, searchCauses } from "./causes.ts";
import { exampleOf } from "./example.ts";

export interface JobHooks extends Pick<VerifyOptions, "signal" | "onProgress"> {
  /** Called as soon as a property is decided. If its example has no story yet, it is a `draft`, and is called again. */
  readonly onResult?: (result: Result, draft: boolean) => void;
  readonly onSplit?: (news: SplitNews) => void;
}

/** The work on one job. What it has decided survives an error in the rest. */
class JobRun {
  readonly decided: Result[] = [];
  readonly warnings: string[] = [];
  readonly outOfTime = new Set<string>();
  /** For each property whose result is only a part of the proof. */
  readonly #parts = new Map<string, ProofPart>();
  /** For each violated property that can have several causes. */
  readonly #causes = new Map<string, Causes>();
  /** The saved file of each run that was replayed from one. */
  readonly #files = new Map<Replay, string>();
  /** The error that one of the results has as its counterexample. */
  error: RunError | undefined;

  constructor(
    readonly job: Job,
    readonly session: Session<View>,
    readonly hooks: JobHooks,
  ) {}

  get #limits(): PacerOptions {
    return { signal: this.hooks.signal, onProgress: this.hooks.onProgress, deadline: this.job.deadline };
  }

  #exampleOf(played: Replay, property: Property): Promise<Example> {
    return exampleOf(played, property, this.job.suite.source);
  }

  #conclude(finding: Omit<Finding, "path">, example?: Example, saved: Partial<Result> = {}, draft = false): void {
    const { suite, seed } = this.job;
    const { property, verdict, search, outOfTime, ...figures } = describeLikelyRuns(finding);
    if (outOfTime) this.outOfTime.add(property);
    const { kind = "always", expected = "holds" } = suite.properties.find((own) => own.name === property) ?? {};
    const part = this.#parts.get(property);
    const reproduce = checkCommand(this.job, property);
    const result: Result = {
      ...{ suite: suite.name, property, kind, verdict, expected, search, seed, ...figures },
      ...(example && (kind === "sometimes" && !example.error ? { witness: example } : { counterexample: example })),
      ...(reproduce && { reproduce }),
      source: suite.source,
      ...(part && { part }),
      ...saved,
    };
    this.decided.push(result);
    this.hooks.onResult?.(result, draft);
  }

  /** Replays the saved files of a property. Returns true if one still violates it, or ends in an error. */
  async replaySaved(property: Property, out: string): Promise<boolean> {
    const { name, source } = this.job.suite;
    for (const file of savedFiles(out, name, property.name)) {
      const causes = this.#causes.get(property.name);
      const saved = readCounterexample(file);
      if (saved.error ? causes : property.kind === "sometimes") continue;
      const played = await replayStored(this.session, property, saved, this.#limits);
      if (played.outcome === "changed") {
        const cause = `its step ${played.changedAt} is no longer possible`;
        this.warnings.push(
          `${file} no longer fits: ${cause}. ${played.explanation && `${played.explanation} `}It was left as it is.`,
        );
      }
      if (causes?.add(played)) this.#files.set(played, file);
      if (causes || (played.outcome !== "violates" && (!played.error || this.error))) continue;
      this.error ??= played.error;
      const verdict = played.error
        ? ({ verdict: "inconclusive", reason: ENDED } as const)
        : ({ verdict: "violated" } as const);
      const moved = relativeTo(saved, dirname(file), ".").suiteFile !== source.suiteFile;
      this.#conclude(
        { property: property.name, ...verdict, search: saved.search, runs: 0, states: 0 },
        { file, ...(await this.#exampleOf(played, property)) },
        { seed: saved.seed, replayed: true, reproduce: replayCommand(file, moved ? source.suiteFile : undefined) },
      );
      if (!this.#keepCause(property, played)) return true;
    }
    return this.#causes.has(property.name);
  }

  /** Notes a property's first counterexample. Returns whether there can be further causes. */
  #keepCause(property: Property, played: Replay): boolean {
    if (played.complaints) this.#causes.set(property.name, new Causes(property, played));
    return played.complaints !== undefined;
  }

  /** Looks for further causes. An error on the way ends only this search, since the verdicts do not rest on it. */
  async searchCauses(): Promise<void> {
    const { suite, split, runs } = this.job;
    // What a helper finds before the split, the owner of the job finds too.
    const isOwn = (result: Result): boolean => !split?.helper || shareOf(result).found.proof?.fingerprint !== undefined;
    const violated = withUndecided(this.job, this.decided, ENDED).filter(
      (result) => this.#causes.has(result.property) && isOwn(result),
    );
    const inputOf = ({ counterexample }: Result): StepName | undefined =>
      this.session.family && counterexample?.steps[0];
    const pacer = new Pacer(this.#limits).overtime();
    try {
      for (const group of groupBy(violated, (result) => JSON.stringify([result.seed, inputOf(result)])).values()) {
        const first = group[0] as Result;
        const search = { seed: numericSeed(first.seed, suite.name, ""), runs, pacer, value: inputOf(first) };
        await searchCauses(
          this.session,
          group.flatMap(({ property }) => this.#causes.get(property) ?? []),
          search,
        );
      }
    } catch (error) {
      if (!isInputError(error)) throw error;
      this.warnings.push(`${suite.name}: An error ended the search for further causes. ${error.message}`);
    }
  }

  /** The results so far, each with its further causes and the patterns of `allow` that matched nothing. */
  async results(properties: readonly Allowing[]): Promise<Result[]> {
    const complete = async (result: Result): Promise<Result> => {
      const property = byName("property", result.property, properties);
      const otherCauses: Example[] = [];
      for (const played of this.#causes.get(property.name)?.others ?? []) {
        const file = this.#files.get(played);
        otherCauses.push({ ...(file && { file }), ...(await this.#exampleOf(played, property)) });
      }
      const unmatched = [...(property.unmatched ?? [])];
      return { ...result, ...(otherCauses.length > 0 && { otherCauses }), ...(unmatched.length > 0 && { unmatched }) };
    };
    return Promise.all(withUndecided(this.job, this.decided, ENDED).map(complete));
  }

  /** Searches for the properties. Those that are `settled` need no result. */
  async search(properties: readonly Property[], settled: readonly Property[]): Promise<void> {
    const { search, seed, runs, maxStates, suite, split } = this.job;
    const onFinding = (finding: Finding): Promise<void> => this.#found(finding, properties);
    const options = { search, seed, runs, maxStates, suite: suite.name, ...this.#limits, onFinding };
    const machine = await machineReader(this.job);
    const onEvidence = (property: Property, evidence: Evidence): void => {
      const part = split && partOf(this.job, split, property, evidence, machine);
      if (part) this.#parts.set(property.name, part);
    };
    const sharing = split && {
      ...{ part: partToSearch(split, this.hooks.onSplit), proofOnly: split.helper, onEvidence },
      settled: settled.map(({ name }) => name),
    };
    await verify(this.session, properties, { ...options, ...sharing });
  }

  #found(finding: Finding, properties: readonly Property[]): Promise<void> {
    const { path, ...rest } = finding;
    // If the thread is ended while the story is told, the names of the steps are kept.
    const draft = path && { ...path, story: storyOf({ ...path, story: [] }), explanation: "" };
    this.#conclude(rest, draft, {}, draft !== undefined);
    return this.#addStory(byName("property", finding.property, properties), finding);
  }

  #undecided(properties: readonly Property[]): Property[] {
    const names = this.job.suite.properties.map(({ name }) => name);
    const open = names.filter((name) => !this.decided.some(({ property }) => property === name));
    return open.map((name) => byName("property", name, properties));
  }

  /** A rare error leaves nothing to prove, but must not hide what the other runs violate. */
  async #samplePastErrors(properties: readonly Property[]): Promise<void> {
    const { seed, runs, suite, split } = this.job;
    const open = this.#undecided(properties).filter(({ kind }) => kind !== "sometimes");
    const session = open.length > 0 && !split?.helper && (await pastErrors(this.session));
    if (!session) return;
    const onFinding = async (finding: Finding): Promise<void> => {
      if (finding.verdict === "violated") await this.#found(finding, open);
    };
    await verify(session, open, { search: "random", seed, runs, suite: suite.name, ...this.#limits, onFinding });
  }

  /** Gives a property that is not violated the error as its counterexample. Returns the error on its shrunk schedule. */
  async addError(error: RunError, properties: readonly Property[]): Promise<RunError> {
    const played = this.error ? undefined : await errorExample(this.session, error, this.#limits);
    // Whatever else goes wrong there, the error at hand is the one to report.
    if (error.details.kind === "throw") await this.#samplePastErrors(properties).catch(() => {});
    const [open] = this.#undecided(properties);
    if (open && played) {
      const finding = { property: open.name, verdict: "inconclusive", reason: ENDED, runs: 0, states: 0 } as const;
      const search = this.job.search === "exhaustive" ? this.job.search : "random";
      // The other properties' runs may be what found it, so the command for this one alone is no way to reproduce it.
      this.#conclude({ ...finding, search }, await this.#exampleOf(played, open), { reproduce: undefined });
    }
    return played?.error ?? error;
  }

  async #addStory(property: Property, { path, ...finding }: Finding): Promise<void> {
    if (path === undefined) return;
    const played = await replay(this.session, property, path);
    this.#keepCause(property, played);
    if (played.outcome === "violates") return this.#conclude(finding, await this.#exampleOf(played, property));
    if (played.error) throw played.error;
    const reason = `The same steps gave another answer for "${property.name}" when they were run again.`;
    this.#parts.delete(property.name);
    this.#conclude({ ...finding, verdict: "inconclusive", reason });
    const steps = path.steps.map(stepLabel).join("; ");
    throw new InputError(`${reason} The system and its predicates must be deterministic. Steps: ${steps || "none"}.`);
  }
}

/** Checks one suite under one seed, and writes nothing. An error is returned beside whatever was decided before it. */
export async function runJob(job: Job, suite: Suite, hooks: JobHooks): Promise<JobOutcome & { failure?: unknown }> {
  const session = suite.system.open();
  if (job.out !== undefined) unlist(job.out);
  const split = canSplit(session) ? job.split : undefined;
  if (job.split?.helper && !split) return { report: { results: [] }, outOfTime: [] };
  const run = new JobRun({ ...job, split }, session, hooks);
  const properties = suite.properties.map((property) => allowing(property, suite.allow));
  const outcome = async (coverage: Report["coverage"]): Promise<JobOutcome> => {
    const results = await run.results(properties);
    const noticed = (run.session.warnings?.() ?? []).map((warning) => `${suite.name}: ${warning}`);
    const lines = run.session.display.lines?.().map((file) => ({ suite: suite.name, ...file }));
    const report = mergeReports([{ results, warnings: [...run.warnings, ...noticed], coverage, lines }]);
    return { report, outOfTime: [...run.outOfTime] };
  };
  try {
    const open: Property[] = [];
    for (const { name } of job.suite.properties) {
      const property = byName("property", name, properties);
      if (!job.replays || job.out === undefined || !(await run.replaySaved(property, job.out))) open.push(property);
    }
    if (run.error) throw run.error;
    // This runs even if no property is open, because a search ends by testing that the system is deterministic.
    const all = split && split.count > 1 ? split.properties.map((name) => byName("property", name, properties)) : open;
    await run.search(
      all,
      all.filter((property) => !open.includes(property)),
    );
    await run.searchCauses();
    if (open.length === 0) return await outcome([]);
    return await outcome(run.session.display.coverage()?.map((machine) => ({ suite: suite.name, ...machine })));
  } catch (error) {
    // If the story cannot be told, the error is still the one to report.
    const failure = error instanceof RunError ? await run.addError(error, properties).catch(() => error) : error;
    return { ...(await outcome([])), failure: failure ?? new Error(String(failure)) };
  }
}
