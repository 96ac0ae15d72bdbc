import { NondeterminismError } from "../nondeterminism.ts";
import type { Property } from "../property.ts";
import { type Path, type Step, type StepName, stepId } from "../step.ts";
import { memo } from "../support/memo.ts";
import type { RunOptions, Session } from "../system.ts";
import type { Pacer } from "./budget.ts";
import { type Chooser, judgedRun } from "./judge.ts";

/** A longer run is not shrunk: that takes quadratic time, and such runs come from exhaustive search and are minimal. */
const MAX_STEPS = 2000;
/** A run of this many steps may go round a loop, whose rounds can be left out whole. */
const LONG_RUN = 12;

/** A run that decides the property. */
export interface Candidate {
  readonly path: Path;
  /** Whether it has a step that is `unlikely`. */
  readonly unlikely: boolean;
  /** For each step: the enabled steps of its kind that are simpler, and the last of its kind. */
  readonly simpler: readonly (readonly StepName[])[];
  readonly last: readonly StepName[];
  readonly kinds: readonly string[];
}

/**
 * Deletes named steps until no single one can be removed, and replaces steps by simpler ones of their kind.
 * Deleting a step also drops the later ones that it made possible. A path that does not replay is an error.
 * `keeps` can refuse a simpler path.
 */
export async function shrink<V>(
  session: Session<V>,
  property: Property<V>,
  path: Path,
  pacer: Pacer,
  keeps?: (path: Path) => Promise<boolean>,
): Promise<Candidate> {
  const improve = async (current: Candidate): Promise<Candidate | undefined> => {
    for (const { names, kinds } of attempts(current)) {
      if (pacer.due) await pacer.pause();
      if (pacer.stopped) break;
      const recalled = await follow(session, property, names, { kinds, fromMemory: "always" });
      // A predicate may read a variable that only a real run sets.
      const other = recalled && isSimpler(recalled, current) && (await follow(session, property, recalled.path.steps));
      if (other && isSimpler(other, current) && (keeps === undefined || (await keeps(other.path)))) return other;
    }
    return undefined;
  };
  let best: Candidate | undefined;
  for (let next = await follow(session, property, path.steps); next !== undefined; next = await improve(next))
    best = next;
  if (best === undefined) throw new NondeterminismError(path.steps);
  return best;
}

/** Steps that differ only in a number, such as those of two rounds of a loop, are of one kind here. */
const kindOf = ({ kind }: Step): string => kind.replace(/\d+/g, "");

function* attempts(current: Candidate): Generator<{ names: readonly StepName[]; kinds?: readonly string[] }> {
  const { path, kinds, last } = current;
  const { steps } = path;
  if (steps.length > MAX_STEPS) return;
  // Leaving out rounds renames the later steps, so those are matched by their kinds.
  const repeated = steps.length < LONG_RUN ? undefined : kinds.find((kind, index) => kinds.includes(kind, index + 1));
  const rounds = [...kinds.keys()].filter((index) => kinds[index] === repeated);
  for (let size = rounds.length - 1; size >= 1; size = Math.floor(size / 2)) {
    for (let round = 0; round + size < rounds.length; round += size) {
      const [start = 0, end = 0] = [rounds[round], rounds[round + size]];
      yield { names: steps.toSpliced(start, end - start), kinds: kinds.toSpliced(start, end - start) };
    }
  }
  for (const names of variations(current)) yield { names };
  // A later value of a choice may lead to fewer steps.
  for (const [index, name] of last.entries()) if (name !== steps[index]) yield { names: steps.with(index, name) };
}

function* variations({ path: { steps }, simpler }: Candidate): Generator<readonly StepName[]> {
  for (let size = 2 ** Math.floor(Math.log2(steps.length)); size >= 1; size /= 2) {
    for (let start = 0; start < steps.length; start += size) yield steps.toSpliced(start, size);
  }
  for (const [index, names] of simpler.entries()) for (const name of names) yield steps.with(index, name);
  // Some steps can only go together, such as a timeout and the back-off after it. The other pairs were tried above.
  for (let start = 1; start < steps.length - 1; start += 2) yield steps.toSpliced(start, 2);
}

/** Shorter, or as long and simpler where the two first differ. This order has no cycles, so shrinking ends. */
function isSimpler(a: Candidate, b: Candidate): boolean {
  const [mine, theirs] = [a.path.steps.map(stepId), b.path.steps.map(stepId)];
  if (mine.length !== theirs.length) return mine.length < theirs.length;
  const index = mine.findIndex((id, other) => id !== theirs[other]);
  return b.simpler[index]?.some((name) => stepId(name) === mine[index]) ?? false;
}

/** Whether `name` is `other` with fewer details: each of its fields has the same value there. */
function isPlainer(name: StepName, other: StepName): boolean {
  return Object.entries(name).every(([field, value]) => other[field] === value);
}

const ids = new WeakMap<StepName, string>();

/** The step of that name or, failing that, a plainer one. */
function match(steps: readonly Step[], name: StepName): Step | undefined {
  const wanted = memo(ids, name, () => stepId(name));
  return steps.find(({ id }) => id === wanted) ?? steps.find((step) => isPlainer(step.name, name));
}

/** The step of this kind whose name has most in common with `name`. */
function nearest(steps: readonly Step[], name: StepName, kind: string | undefined): Step | undefined {
  const shared = (step: Step): number => Object.keys(name).filter((field) => step.name[field] === name[field]).length;
  return steps.filter((step) => kindOf(step) === kind).sort((a, b) => shared(b) - shared(a))[0];
}

function simplerThan(step: Step, steps: readonly Step[]): StepName[] {
  const earlier = steps.slice(0, steps.indexOf(step));
  // A variant may also differ from its step in the action alone.
  const action = step.onDemand && { action: step.name.action };
  const isSimple = ({ kind, name }: Step): boolean =>
    kind === step.kind || isPlainer({ ...name, ...action }, step.name);
  return earlier.filter(isSimple).map(({ name }) => name);
}

/** Takes the steps in order, leaving out those that are not enabled when their turn comes. With `kinds`, another of its kind will do. */
export async function follow<V>(
  session: Session<V>,
  property: Property<V>,
  names: readonly StepName[],
  { kinds, fromMemory }: RunOptions & { readonly kinds?: readonly string[] | undefined } = {},
): Promise<Candidate | undefined> {
  const offered: (readonly Step[])[] = [];
  let next = 0;
  const choose: Chooser = ({ steps }) => {
    let step: Step | undefined;
    for (; step === undefined && next < names.length; next++) {
      const name = names[next] as StepName;
      step = match(steps, name) ?? (kinds && nearest(steps, name, kinds[next]));
    }
    offered.push(steps);
    return step;
  };
  const judge = await judgedRun(session, property, choose, { fromMemory });
  if (judge.state !== "found") return undefined;
  const { taken, unlikely } = judge;
  const among = (index: number): readonly Step[] => offered[index] ?? [];
  return {
    path: judge.path(),
    unlikely: unlikely !== undefined,
    simpler: taken.map((step, index) => simplerThan(step, among(index))),
    last: taken.map((step, index) => (among(index).findLast(({ kind }) => kind === step.kind) ?? step).name),
    kinds: taken.map(kindOf),
  };
}
