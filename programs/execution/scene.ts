import type { Scene } from "../../checker/scene.ts";
import { PROVIDER_START } from "../../models/provider/table.ts";
import type { Rules } from "../environment/rules.ts";
import type { Environment } from "../environment/state.ts";
import type { Narration } from "../environment/transition.ts";
import { openWaits, waitsAtRest } from "../environment/waiting.ts";

/** A step as reports show it. Its lines are those of the requests that it made, or else that of the wait that it ended. */
export function sceneOf(
  { chartOf }: Rules,
  environment: Environment,
  narration: Narration | undefined,
  atRest = false,
): Scene {
  const { ledger, shown, operations } = environment;
  const marks = shown.marks as string[];
  const { lane = "agent", clauses = [], hops = [], began } = narration ?? {};
  const places = clauses.flatMap(({ place }) => place ?? []);
  const texts = clauses.flatMap(({ text, lane: own = lane }) =>
    text && own !== lane ? `the ${own} ${text}` : text || [],
  );
  const lines = places.length === 0 && began !== undefined ? [began] : [...new Set(places)];
  const resting = atRest ? waitsAtRest(environment) : [];
  const waits = resting.length > 0 ? resting : openWaits(environment);
  const waiting = waits.map(({ text, place }) => ({ text, ...(place && { place }) }));
  const active = operations
    .filter(({ keys, state }) => keys.length > 0 || state !== PROVIDER_START)
    .map(({ id, state }) => ({
      actor: `provider (${id})`,
      machine: chartOf(id).name,
      states: chartOf(id).activeStates(state),
    }));
  const data = { ledger, ...(marks.length > 0 && { marks }) };
  return {
    ...{
      lane,
      text: texts.join("; "),
      clauses: [...clauses],
      hops: [...hops],
      active,
      data: JSON.parse(JSON.stringify(data)),
    },
    ...(lines.length > 0 && { places: lines }),
    ...(waiting.length > 0 && { waiting }),
  };
}
