import type { Scene } from "../../checker/scene.ts";
import { clip } from "../drawing-text.ts";
import { type DrawnRun, isRecord } from "../drawn-run.ts";
import { placedText, waitingList } from "../story.ts";
import type { Playback, ProgramPlayback } from "./client/data.ts";

/** `blank` is set for a field of the ledger. It is the value before the ledger has the field's call. */
type Field = readonly [group: string, name: string, value: string, blank?: string];

const NOTHING = "–";
/** The counts of a call that are shown even if they stay at 0. */
const MAIN_COUNTS = ["dispatches", "effects"];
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
    return [...flatten("the run", "", run), ...perCall].map(([group, field, text]): Field => {
      const blank = /^\d+$/.test(text) ? "0" : text === "true" || text === "false" ? "false" : NOTHING;
      return [group, field, text, blank];
    });
  });
}

function programOf(scenes: readonly Scene[], { excerpts = {} }: DrawnRun): ProgramPlayback | undefined {
  if (!scenes.some(({ places, waiting }) => places ?? waiting)) return undefined;
  const steps = scenes.map(({ places = [], waiting = [] }) => ({
    places,
    waiting: waitingList({ waiting }).map((text) => clip(text, 400)),
    waitsAt: [...new Set(waiting.flatMap(({ place }) => place ?? []))],
  }));
  return { steps, excerpts: Object.entries(excerpts) };
}

/** What the stepper shows at each step. The ledger's other counts that stay at 0 from start to end are left out. */
export function playbackOf(run: DrawnRun): Omit<Playback, "diagram"> {
  const scenes = [run.start, ...run.scenes];
  const hasLedger = scenes.some(({ data }) => isRecord(data.ledger));
  const values = new Map<string, { group: string; name: string; values: string[] }>();
  const counts = new Set<string>();
  const actors = new Map<string, { name: string; machine: string; values: (readonly string[])[] }>();
  for (const [step, scene] of scenes.entries()) {
    for (const [group, name, value, blank = NOTHING] of fieldsOf(scene)) {
      const key = JSON.stringify([group, name]);
      if (blank === "0" && !MAIN_COUNTS.includes(name)) counts.add(key);
      const field = values.get(key) ?? { group, name, values: scenes.map(() => blank) };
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
  const shown = [...values].flatMap(([key, field]) =>
    counts.has(key) && field.values.every((value) => value === "0") ? [] : field,
  );
  return {
    captions: run.scenes.map((scene) => clip(`${scene.lane} ${placedText(scene)}`, 600)),
    heading: hasLedger ? "Ledger" : "State",
    fields: shown.map(({ values, ...field }) => ({ ...field, changes: changesOf(values) })),
    actors: [...actors.values()].map(({ values, ...actor }) => ({ ...actor, changes: changesOf(values) })),
    program: programOf(scenes, run),
  };
}

function changesOf<T>(values: readonly T[]): [number, T][] {
  return [...values.entries()].filter(([step, value]) => JSON.stringify(value) !== JSON.stringify(values[step - 1]));
}
