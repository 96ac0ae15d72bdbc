// Replays the steps of a saved file or a report, which another release, Node or library may have written.
import { about } from "../../checker/complaints.ts";
import type { VerifyOptions } from "../../checker/finding.ts";
import type { Property } from "../../checker/property.ts";
import { type Replay, replay } from "../../checker/replay.ts";
import type { ErrorKind } from "../../checker/run-error.ts";
import type { Path } from "../../checker/step.ts";
import type { Session } from "../../checker/system.ts";
import { asFormat1, readings } from "./format-1.ts";

const recurs = ({ outcome }: Replay): boolean => outcome === "violates" || outcome === "error";

/**
 * The same path with its cancel before each other microtask of that step, the nearest first. A new version of Node or of a
 * library changes how many microtasks lead to a place in the code.
 */
async function otherOffsets(path: Path, attempt: (path: Path) => Promise<Replay>): Promise<Path[]> {
  const index = path.steps.findIndex(({ microtask }) => microtask !== undefined);
  const saved = path.steps[index];
  if (saved === undefined) return [];
  const withOffset = (microtask: string): Path => ({ ...path, steps: path.steps.with(index, { ...saved, microtask }) });
  const { changedAt, enabled = [] } = await attempt(withOffset("none"));
  const offsets = changedAt === index + 1 ? enabled.flatMap(({ microtask }) => microtask ?? []) : [];
  const distance = (offset: string): number => Math.abs(Number(offset) - Number(saved.microtask));
  return [...new Set(offsets)]
    .filter((offset) => distance(offset) > 0)
    .sort((a, b) => distance(a) - distance(b))
    .map(withOffset);
}

interface Stored extends Path {
  readonly error?: ErrorKind | undefined;
  readonly format?: number | undefined;
  readonly subjects?: readonly string[] | undefined;
}

type Hooks = Pick<VerifyOptions, "signal" | "onProgress" | "deadline">;

/** `replay`, for steps that were stored. A JSON report has no `format`, so its steps may be of format 1. */
export async function replayStored<V>(
  session: Session<V>,
  property: Property<V>,
  { subjects, ...stored }: Stored,
  hooks: Hooks = {},
): Promise<Replay> {
  // The run of a further cause may pass an earlier one. If its own is gone, it is still no fixed run while that is left.
  const own = subjects && (await replayStored(session, about(property, subjects), stored, hooks));
  if (own?.outcome === "violates") return { ...own, subjects };
  const today = await replayIn(session, property, stored, hooks);
  const isAsSaved = ({ outcome }: Replay): boolean => outcome === (stored.error ? "error" : "violates");
  if (isAsSaved(today) || (stored.format ?? 1) !== 1 || !(session.prove || session.family)) return today;
  const then = await replayIn(asFormat1(session), property, stored, hooks);
  return isAsSaved(then) ? then : today;
}

async function replayIn<V>(session: Session<V>, property: Property<V>, stored: Stored, hooks: Hooks): Promise<Replay> {
  const play = (path: Path, on = session): Promise<Replay> =>
    replay(on, property, { ...path, error: stored.error }, hooks);
  const asStored = await play(stored);
  if (recurs(asStored)) return asStored;
  let best: { path: Path; played: Replay } | undefined;
  for await (const path of readings(session, stored, (stored.format ?? 1) === 1)) {
    const played = await play(path);
    if (recurs(played)) return played;
    if (best === undefined || played.scenes.length > best.played.scenes.length) best = { path, played };
  }
  // A story takes a stack for each promise, which is too slow to do for every offset.
  const run: Session<V>["run"] = (scheduler, options) => session.run(scheduler, { ...options, narrate: false });
  const untold = session.family ? session : { ...session, run };
  for (const path of await otherOffsets(best?.path ?? stored, (other) => play(other, untold))) {
    if (hooks.signal?.aborted) break;
    if (recurs(await play(path, untold))) return play(path);
  }
  return best?.played ?? asStored;
}
