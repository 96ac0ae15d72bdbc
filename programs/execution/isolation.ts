// Decides how much each life of a program evaluates afresh, so that it begins as a new process would.
//
// The modules of `world.import` are always fresh. The suite's files and the packages are shared, since that is quicker,
// and since a suite may start a server or share a variable with a predicate. They become fresh in every life once a
// comparison shows that sharing them changes a run. This is settled before the search starts, and by runs that depend
// on no seed, so a replay in another process comes to the same answer. What a later comparison finds is a guess.
import { type Caveat, guess } from "../../checker/caveat.ts";
import { NondeterminismError } from "../../checker/nondeterminism.ts";
import type { Step } from "../../checker/step.ts";
import type { View } from "../../models/view.ts";
import { madeInLibrary } from "../../sandbox/call-sites.ts";
import { hostDiskIsIdle } from "../../sandbox/real-io.ts";
import type { CancelGate, IdlePoolLines } from "../process/supervisor.ts";
import type { Program } from "./execution.ts";
import { affordable, departuresFrom, following, natural, type Plan, TRIED_POINTS } from "./plans.ts";
import { endsDiffer, isClean, isUncontrolled, type Outcome, onlyIn, outcomeOf, summarise } from "./repeat.ts";

export interface Fresh {
  /** The file that defines the program, and its plain imports. */
  readonly suite: boolean;
  readonly packages: boolean;
}

/** A copy of the program whose runs leave no trace in the session, and what its launcher has found by then. */
export type SetAside = (fresh: Fresh) => Program & { found(): readonly Caveat[] };

/** The guesses about something that was read or opened as a module loaded, each with whether fresh packages may lift it. */
const READ_AT_LOAD = new Map([
  ["load-time-date", false],
  ["unread-variable", false],
  ["lasting-database", false],
  ["unread-file", true],
  ["variable-of-other-suite", true],
]);
/** Beside the runs that take a new step, the search compares one in this many. */
const COMPARED_SHARE = 100;

/** Is seen when a computed key is sent again after a crash, though `world.durable` does not have it. */
export const RESENT_KEY = "resent key";

export const IMPORT_LINE = 'const app = await world.import("./your-module.ts");';

/** There is one for each program, since only its first session sees the code that runs once. */
export class Isolation {
  fresh: Fresh;
  /** Whether the suite's files can be evaluated afresh. That is not so for a closure that stopcheck did not load. */
  reloads: boolean;
  /** Whether a life has used `world.import`. */
  imports = false;
  readonly cancelGate: CancelGate = { waitsFor: undefined, isSettled: false };
  readonly idlePools: IdlePoolLines = { lines: new Set(), isSettled: false };
  readonly caveats: Caveat[] = [];
  readonly runsOnce: Program["runsOnce"];
  readonly #isInSuiteFile: boolean;
  readonly #isGiven: boolean;
  readonly #taken = new Set<string>();
  #settled = false;
  #runs = 0;

  /** With `given`, nothing is left to decide, and there is no warm-up. */
  constructor(reloads: boolean, runsOnce: Program["runsOnce"], given?: Fresh) {
    this.fresh = given ?? { suite: false, packages: false };
    this.#isGiven = given !== undefined;
    this.reloads = this.#isInSuiteFile = reloads;
    this.runsOnce = runsOnce;
  }

  /**
   * Call it before a session's first run. A library's first run may load modules, fill caches and start timers, which
   * says nothing about the program, so that run is set aside. The next must still come to the same end.
   */
  async warmUp(program: Program, aside: SetAside): Promise<void> {
    await hostDiskIsIdle();
    if (this.#isGiven) return;
    const settled = this.#settled;
    this.#settled = true;
    const first = settled ? await outcomeOf(aside(this.fresh), natural) : await this.#settle(program, aside);
    if (first.failure) throw first.failure.error;
    this.cancelGate.isSettled = true;
    const second = await outcomeOf(program, natural);
    if (second.failure) throw second.failure.error;
    const difference = first.ended && endsDiffer(first, second);
    if (difference) throw new NondeterminismError(namesOf(second), difference);
  }

  /** Whether stopcheck has compiled any of the program's code, and so can see which lines it reaches. */
  get isLoadedByUs(): boolean {
    return this.#isInSuiteFile || this.imports;
  }

  /** Whether runs of the search have to be shown to `compare`. */
  get compares(): boolean {
    return this.reloads && !this.fresh.suite && this.caveats.length === 0;
  }

  /** Repeats some runs of the search with the suite's files fresh. `view` is that of the run's last point. */
  async compare(picked: readonly Step[], view: View, aside: SetAside): Promise<void> {
    // The count of microtasks includes those of a fresh top level.
    if (picked.some(({ name }) => name.interrupted)) return;
    if (!this.#takesNewStep(picked) && ++this.#runs % COMPARED_SHARE !== 0) return;
    const again = await outcomeOf(aside({ ...this.fresh, suite: true }), following(picked), { length: picked.length });
    const isAlike =
      again.points.length === picked.length && again.points.every(({ step }, index) => step.id === picked[index]?.id);
    if (isAlike && isClean(again) && again.summary === summarise(view)) return;
    // A fresh top level may add steps that change nothing, such as those of a timer, so whole runs have the last word.
    const plan = following(picked);
    if (!(await this.#suiteMatters(await outcomeOf(aside(this.fresh), plan), plan, aside))) return;
    const text = `A run went another way once the suite's file and its plain imports were loaded afresh, so they keep something that a new process would not have. Load the module that keeps it within the program's function.`;
    this.caveats.push(guess("lasting-state", text, { paste: IMPORT_LINE }));
  }

  /** The cancel and a crash count as new after each other step. */
  #takesNewStep(steps: readonly Step[]): boolean {
    const known = this.#taken.size;
    for (const [index, { id, name }] of steps.entries())
      this.#taken.add(name.action in TRIED_POINTS ? steps[index - 1]?.id + id : id);
    return this.#taken.size > known;
  }

  /** Returns a natural run with what is fresh from here on. */
  async #settle(program: Program, aside: SetAside): Promise<Outcome> {
    const plain = await this.#repeat(program, aside);
    if (!isClean(plain) || !plain.ended) return plain;
    await this.#liftGuesses(plain, aside);
    if (this.reloads && !this.fresh.suite) {
      // A top level that starts a server, say, cannot be part of a run.
      const reloaded = await outcomeOf(aside({ ...this.fresh, suite: true }), natural);
      this.reloads = isClean(reloaded);
      if (this.reloads && differ(plain, reloaded)) this.fresh = { ...this.fresh, suite: true };
    }
    const resends = ({ program }: Outcome): boolean => program.caveats.has(RESENT_KEY);
    let hasTriedKey = false;
    // Only these runs can show that a crash needs fresh packages.
    const count =
      program.rules.settings.crash > 0 ? undefined : affordable(plain.points.length, plain.program.histories.weight);
    for (const plan of departuresFrom(plain.points).slice(0, count)) {
      const mayNeedPackages =
        program.rules.settings.crash > 0 && !this.fresh.packages && (this.reloads || this.imports);
      if (!mayNeedPackages && (!this.reloads || this.fresh.suite)) break;
      const shared = await outcomeOf(aside(this.fresh), plan);
      // A package may have made the key, and kept it.
      if (mayNeedPackages && !hasTriedKey && resends(shared)) {
        hasTriedKey = true;
        if (await this.#tryFresher(plan, aside, true, (run) => !resends(run))) continue;
      }
      // A package's queue may be waiting for a call that a crash has cut off.
      if (isUncontrolled(shared) && mayNeedPackages && (await this.#tryFresher(plan, aside, true, () => true)))
        continue;
      if (await this.#suiteMatters(shared, plan, aside)) this.fresh = { ...this.fresh, suite: true };
      else if (usedUp(shared) || !isClean(shared)) {
        const isAlike = (run: Outcome): boolean => !usedUp(run) && !differ(shared, run);
        if (isClean(shared) && (await this.#tryFresher(plan, aside, false, isAlike))) continue;
        this.runsOnce.reason ??= usedUp(shared);
        break;
      }
    }
    return this.fresh.suite || this.fresh.packages ? outcomeOf(aside(this.fresh), natural) : plain;
  }

  /** Makes the natural run twice. Where the two differ, it makes more fresh, so that every run is like the first. */
  async #repeat(program: Program, aside: SetAside): Promise<Outcome> {
    let first: Outcome;
    let known: number;
    // A run that has shown which timers are those of idle pools is unlike those that follow it.
    do {
      known = this.idlePools.lines.size;
      first = await outcomeOf(aside(this.fresh), natural, { traced: true });
    } while (this.idlePools.lines.size > known);
    this.idlePools.isSettled = true;
    // Another suite may have used the package, so the error of a library may be that of a second run already.
    const mayBeCured = madeInLibrary(Object(Object(first.failure?.error).cause).stack);
    if (first.failure && !mayBeCured) return first;
    const second = await outcomeOf(aside(this.fresh), natural, { traced: true });
    const difference = (first.ended || first.failure) && endsDiffer(first, second);
    const once = onlyIn(first, second) ?? usedUp(first);
    const isLikeFirst = (other: Outcome): boolean => !endsDiffer(first, other) && !onlyIn(first, other);
    const isCured =
      first.failure && second.failure
        ? mayBeCured && (await this.#tryFresher(natural, aside, true, () => true))
        : !isLikeFirst(second) && (await this.#tryFresher(natural, aside, Boolean(difference), isLikeFirst));
    if (isCured) return outcomeOf(aside(this.fresh), natural);
    this.runsOnce.reason ??= once ?? (difference ? `came to [${first.summary.slice(0, 300)}]` : undefined);
    for (const run of [first, second]) if (run.failure) throw run.failure.error;
    if (difference) throw new NondeterminismError(namesOf(second), difference);
    for (const caveat of first.program.caveats.list())
      if (["guess", "doubt"].includes(caveat.kind) && !READ_AT_LOAD.has(caveat.id)) program.caveats.add(caveat);
    return second;
  }

  /** Makes fresh the modules that read a variable, a file or the date as they loaded. */
  async #liftGuesses({ program }: Outcome, aside: SetAside): Promise<void> {
    const atLoad = ({ caveats }: Program): Caveat[] =>
      [...caveats.list(), ...aside(this.fresh).found()].filter(({ id }) => READ_AT_LOAD.has(id));
    const before = atLoad(program);
    const lifted = (run: Program): Caveat[] => before.filter(({ id }) => !atLoad(run).some((other) => other.id === id));
    const withPackages = before.some(({ id }) => READ_AT_LOAD.get(id));
    if (
      before.length === 0 ||
      (await this.#tryFresher(natural, aside, withPackages, (run) => lifted(run.program).length > 0))
    )
      return;
    // A trial that failed may have read what the shared modules will never read.
    this.caveats.push(...lifted(program).map((caveat) => ({ ...caveat, unless: [] })));
  }

  async #suiteMatters(shared: Outcome, plan: Plan, aside: SetAside): Promise<boolean> {
    if (!this.reloads || this.fresh.suite || isUncontrolled(shared)) return false;
    this.#takesNewStep(shared.points.map(({ step }) => step));
    return differ(shared, await outcomeOf(aside({ ...this.fresh, suite: true }), plan));
  }

  /** Takes the least that is fresher than now, and with which two runs in a row are clean and accepted. */
  async #tryFresher(
    plan: Plan,
    aside: SetAside,
    withPackages: boolean,
    accepts: (run: Outcome) => boolean,
  ): Promise<boolean> {
    const { suite, packages } = this.fresh;
    const candidates = [
      this.reloads && !suite && { suite: true, packages },
      withPackages && !packages && this.imports && { suite, packages: true },
      withPackages && !packages && this.reloads && !suite && { suite: true, packages: true },
    ];
    for (const fresh of candidates) {
      const isGood = async (): Promise<boolean> => {
        const run = fresh && (await outcomeOf(aside(fresh), plan, { traced: true }));
        return run && isClean(run) && accepts(run);
      };
      if (!fresh || !(await isGood()) || !(await isGood())) continue;
      this.fresh = fresh;
      return true;
    }
    return false;
  }
}

const namesOf = ({ points }: Outcome): Step["name"][] => points.map(({ step }) => step.name);

/** What a run did that the search may never see again, in words that follow "The program". */
const usedUp = ({ program }: Outcome): string | undefined => program.runsOnce.reason ?? program.realIo.own;

/** For a run with shared modules and one with fresh ones. The top level of a fresh module has places of its own. */
function differ(shared: Outcome, fresh: Outcome): boolean {
  const places = new Set<string>();
  const [one, other] = [
    { ...shared, places },
    { ...fresh, places },
  ];
  return Boolean(endsDiffer(one, other) ?? onlyIn(one, other) ?? onlyIn(other, one));
}
