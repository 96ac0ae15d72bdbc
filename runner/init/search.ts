// Looks for a way to make one module do its work. Each candidate is repaired as a fuzzer improves an input: a draft is
// built on only if its run showed something new. Candidates take turns, in proportion to their weights.

import { type Draft, doesWork, gradeOf, isClean, linesOf, TOP_GRADE, type Tried, withEdit, works } from "./draft.ts";
import type { Project } from "./project.ts";
import { repairsOf } from "./repairs.ts";
import { exportsOfModule } from "./shapes/calls.ts";
import { mainProgram } from "./shapes/main.ts";

import type { Trials } from "./trials.ts";

/** The trials that a candidate gets for each unit of its weight: when the best so far is complete, works, or does not. */
const PATIENCE = { complete: 1, working: 3, failing: 12 };

/** A candidate is given up after this many trials in a row that have shown nothing new. */
const MAX_STALE = { probe: 8, working: 10, failing: 25 };

/** A step, such as a statement or a request, shows as much progress as this many lines. A failure has lines of its own. */
const STEP_WORTH = 5;

/** Of two with one grade, the one that runs more of the application is ahead, so that an agent beats its own parts. */
function rankOf(tried: Tried): number {
  const acts = isClean(tried) && tried.seen.effects.length > 0;
  return (
    (2 * gradeOf(tried) + Number(acts)) * 1e6 + linesOf(tried).length + STEP_WORTH * Math.min(tried.seen.steps, 50)
  );
}

interface Entry {
  readonly draft: Draft;
  /** The same for one edit of runs that failed in one way. Only the first of those is tried. */
  readonly key: string;
  /** That of the run which it repairs. */
  readonly rank: number;
}

class Candidate {
  best: Tried | undefined;
  #trials = 0;
  #stale = 0;
  /** The drafts to try. Those of the parent with the highest rank come first. */
  #queue: Entry[];
  readonly #seen = new Set<string>();
  readonly #done = new Set<string>();
  readonly #weight: number;

  constructor(draft: Draft) {
    this.#queue = [{ draft, key: "", rank: 0 }];
    this.#weight = draft.shape.weight;
  }

  /** The lowest goes next. */
  get turn(): number {
    const boost = this.best && doesWork(this.best) && !works(this.best) ? 2 : 1;
    return this.#queue.length === 0 ? Number.POSITIVE_INFINITY : (this.#trials + 1) / (this.#weight * boost);
  }

  /** Its parent has come further, so it gets the values that did that. */
  restartFrom(draft: Draft): void {
    if (this.best && works(this.best)) return;
    this.#queue = [{ draft, key: JSON.stringify(draft.values), rank: 0 }];
    [this.#trials, this.#stale] = [0, 0];
  }

  /** Makes the next trial, and returns the candidates that it has brought to light. */
  async advance(trials: Trials, project: Project): Promise<Draft[]> {
    const { draft, key } = this.#queue[0] as Entry;
    this.#done.add(key);
    const { shape } = draft;
    // A program's first runs that fail may not have reached its packages yet.
    const repeats = shape === mainProgram && this.#trials < 3 && !(this.best && isClean(this.best));
    const tried = await trials.fit(draft, repeats);
    const rank = rankOf(tried);
    const isBest = this.best === undefined || gradeOf(tried) > gradeOf(this.best);
    this.#trials += 1;
    const isNew = this.#isNew(tried);
    if (isBest || (isNew && !works(this.best as Tried) && rank >= rankOf(this.best as Tried))) this.best = tried;
    const followers = shape.followers?.(tried) ?? [];
    const hasServed = isClean(tried) && followers.length > 0 && (shape.role === "probe" || tried.seen.port);
    this.#stale = isNew || isBest ? 0 : this.#stale + 1;
    const isStale =
      this.#stale >= MAX_STALE[shape.role === "probe" ? "probe" : works(this.best as Tried) ? "working" : "failing"];
    if (hasServed || isStale || gradeOf(tried) === TOP_GRADE) this.#queue = [];
    else if (isNew || isBest) this.#enqueue(tried, rank, project);
    this.#queue = this.#queue.filter((entry) => !this.#done.has(entry.key));
    return followers;
  }

  #isNew(tried: Tried): boolean {
    const { failure, doubt, steps, misses, complaints } = tried.seen;
    const known = this.#seen.size;
    const facts = [[failure, doubt, doesWork(tried) || steps], complaints, ...misses].map((fact) =>
      JSON.stringify(fact),
    );
    for (const fact of [...linesOf(tried), ...facts]) this.#seen.add(fact);
    return this.#seen.size > known;
  }

  /** The repairs of a run go ahead of those of any run that is no better. */
  #enqueue(tried: Tried, rank: number, project: Project): void {
    const { failure, doubt, steps, output } = tried.seen;
    const state = [gradeOf(tried) || -steps, failure, doubt, output.slice(-100)];
    const entries = repairsOf(tried, project).map((edit) => ({
      draft: withEdit(tried.draft, edit),
      key: JSON.stringify([state, edit]),
      rank,
    }));
    this.#queue = [...entries, ...this.#queue].sort((one, other) => other.rank - one.rank);
  }
}

/** The best run of each candidate, the best first. `deadline` is in the seconds of `trials`. */
export async function search(
  { file, values }: Draft,
  project: Project,
  trials: Trials,
  deadline: number,
): Promise<Tried[]> {
  const candidates = new Map<string, Candidate>();
  const add = (draft: Draft, isBetter = false): void => {
    const known = candidates.get(draft.shape.label);
    if (known === undefined) candidates.set(draft.shape.label, new Candidate(draft));
    else if (isBetter) known.restartFrom(draft);
  };
  const results = (): Tried[] => [...candidates.values()].flatMap(({ best }) => best ?? []);
  // The program goes first, while no package has kept anything.
  const first = new Candidate({ file, shape: mainProgram, values });
  candidates.set(mainProgram.label, first);
  add({ file, shape: exportsOfModule, values });
  for (let next = first; ; ) {
    const before = next.best ? gradeOf(next.best) : 0;
    const followers = await next.advance(trials, project);
    for (const draft of followers) add(draft, gradeOf(next.best as Tried) > before);
    const isComplete = results().some((tried) => gradeOf(tried) === TOP_GRADE);
    const patience = PATIENCE[isComplete ? "complete" : results().some(works) ? "working" : "failing"];
    next = [...candidates.values()].reduce((one, other) => (other.turn < one.turn ? other : one));
    if (next.turn > patience || trials.seconds > deadline) break;
  }
  return results().sort((one, other) => rankOf(other) - rankOf(one));
}
