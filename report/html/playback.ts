import type { Scene } from "../../checker/scene.ts";
import { clip } from "../drawing-text.ts";
import { type DrawnRun, isRecord } from "../drawn-run.ts";
import { placedText } from "../story.ts";
import type { Playback } from "./stepper-data.ts";

type Field = readonly [group: string, name: string, value: string];

const NOTHING = "–";
/** Objects nested deeper than this are shown as JSON. */
const DEPTH = 3;

/** An XState state value as the paths of its innermost states. */
function statePaths(value: unknown): string[] {
  if (!isRecord(value)) return [String(value)];
  return Object.entries(value).flatMap(([key, inner]) => {
    const paths = statePaths(inner);
    return paths.length > 0 ? paths.map((path) => `${key}.${path}`) : key;
  });
}

function flatten(group: string, name: string, value: unknown, depth = 0): Field[] {
  if (name === "state" && isRecord(value)) return [[group, name, clip(statePaths(value).join(", "), 400)]];
  if (isRecord(value) && depth < DEPTH && Object.keys(value).length > 0) {
    return Object.entries(value).flatMap(([key, item]) =>
      flatten(group, name ? `${name}.${key}` : key, item, depth + 1),
    );
  }
  if (value === undefined) return [];
  return [[group, name || "value", clip(typeof value === "string" && value ? value : JSON.stringify(value), 400)]];
}

/** A ledger has a group for the run and one for each call. Other data has a group for each of its names. */
function fieldsOf({ data }: Scene): Field[] {
  return Object.entries(data).flatMap(([name, value]) => {
    if (name !== "ledger" || !isRecord(value) || !Array.isArray(value.calls)) return flatten(name, "", value);
    const { calls, ...run } = value;
    const perCall = calls.filter(isRecord).flatMap(({ id, ...call }) => flatten(String(id), "", call));
    return [...flatten("the run", "", run), ...perCall];
  });
}

/** What the stepper shows at each step. Ledger fields that stay empty from start to end are left out. */
export function playbackOf(run: DrawnRun): Omit<Playback, "diagram"> {
  const scenes = [run.start, ...run.scenes];
  const hasLedger = scenes.some(({ data }) => isRecord(data.ledger));
  const values = new Map<string, { group: string; name: string; values: string[] }>();
  const actors = new Map<string, { name: string; machine: string; values: (readonly string[])[] }>();
  for (const [step, scene] of scenes.entries()) {
    for (const [group, name, value] of fieldsOf(scene)) {
      const key = JSON.stringify([group, name]);
      const field = values.get(key) ?? { group, name, values: scenes.map(() => NOTHING) };
      field.values[step] = value;
      values.set(key, field);
    }
    for (const { actor, machine, states } of scene.active) {
      const key = JSON.stringify([actor, machine]);
      const known = actors.get(key) ?? { name: actor, machine, values: scenes.map(() => []) };
      known.values[step] = states;
      actors.set(key, known);
    }
  }
  const empty = new Set(hasLedger ? [NOTHING, "0", "false", "null"] : []);
  const shown = [...values.values()].filter((field) => field.values.some((value) => !empty.has(value)));
  return {
    captions: run.scenes.map((scene) => clip(`${scene.lane} ${placedText(scene)}`, 600)),
    heading: hasLedger ? "Ledger" : "State",
    fields: shown.map(({ values, ...field }) => ({ ...field, changes: changesOf(values) })),
    actors: [...actors.values()].map(({ values, ...actor }) => ({ ...actor, changes: changesOf(values) })),
  };
}

function changesOf<T>(values: readonly T[]): [number, T][] {
  return [...values.entries()].filter(([step, value]) => JSON.stringify(value) !== JSON.stringify(values[step - 1]));
}
