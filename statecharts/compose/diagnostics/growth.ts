import { memo } from "../../../checker/support/memo.ts";
import { chartsAmong } from "../../actors/actor-tree.ts";
import { describe } from "../../actors/plain.ts";
import type { ActorPart } from "../actor-part.ts";

/** The most states of one actor that are looked at, spread evenly over all that were stored. */
const SAMPLE = 250;

/** For each thing that can grow, the values that it was seen to have. */
function valuesSeen(actor: ActorPart): Map<string, Set<unknown>> {
  const seen = new Map<string, Set<unknown>>();
  const note = (what: string, value: unknown): unknown => memo(seen, what, () => new Set()).add(value);
  const sample = <T>(items: readonly T[]): T[] =>
    items.filter((_, index) => index % Math.ceil(items.length / SAMPLE) === 0);
  for (const { tree } of sample(actor.table.states)) {
    note(`the number of children of "${actor.name}"`, tree.actors.length);
    note(`the number of timers of "${actor.name}"`, tree.timers.flat().length);
    for (const { actor, snapshot } of chartsAmong(tree.actors)) {
      for (const [field, value] of Object.entries(snapshot.context ?? {}))
        note(`the context field "${field}" of "${actor}"`, describe(value));
    }
  }
  for (const { inbox } of sample(actor.cells))
    note(`the number of messages in flight to "${actor.name}"`, inbox.length);
  return seen;
}

/** A sentence that names the likeliest cause of a state space that does not end. */
export function growthOf(actors: readonly ActorPart[]): string {
  const [what, values] = actors
    .flatMap((actor) => [...valuesSeen(actor)])
    .reduce((most, next) => (next[1].size > most[1].size ? next : most));
  return values.size < 8
    ? "No context field has many values; the states come from their combinations."
    : `What keeps growing most is ${what}.`;
}
