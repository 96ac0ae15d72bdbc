import type { Property } from "../property.ts";
import type { Path } from "../step.ts";
import type { Effort, Session } from "../system.ts";
import type { Limits, Pacer } from "./budget.ts";
import { reexecute } from "./reexecute.ts";
import { type Candidate, follow, shrink } from "./shrink.ts";
import { searchSpace } from "./states/search-space.ts";

const LIMITS: Limits = { states: 100_000, snapshots: 10_000, characters: 5_000_000 };

export type ShortenOptions = { readonly effort: Effort; readonly pacer: Pacer };

/** Shrinks a path, then spends a small budget on looking for a shorter one that goes another way. */
export async function shorten<V>(
  session: Session<V>,
  property: Property<V>,
  path: Path,
  options: ShortenOptions,
): Promise<Candidate> {
  let best = await shrink(session, property, path, options.pacer);
  while (best.path.steps.length > 0 && !options.pacer.stopped) {
    const rival = await within(session, property, best.path.steps.length - 1, options);
    // The search may have answered from memory, so a real run has the last word.
    const next =
      rival &&
      (await follow(session, property, rival.steps)) &&
      (await shrink(session, property, rival, options.pacer));
    if (next === undefined || next.path.steps.length >= best.path.steps.length) break;
    if (next.unlikely && !best.unlikely) break;
    best = next;
    // What a search of the space finds is already the best that it can find.
    if (session.space) break;
  }
  return best;
}

async function within<V>(
  session: Session<V>,
  property: Property<V>,
  maxSteps: number,
  { effort, pacer }: ShortenOptions,
): Promise<Path | undefined> {
  const { space } = session;
  const search = { schedules: effort.shortenRuns, maxSteps, pacer, fromMemory: "always" } as const;
  if (space === undefined) return (await reexecute(session, [property], search))[0]?.path;
  return (await searchSpace(space, [property], { limits: LIMITS, pacer, maxDepth: maxSteps }))[0]?.path;
}
