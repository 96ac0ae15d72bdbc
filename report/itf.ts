import { types } from "node:util";
import { stepLabel } from "../checker/step.ts";
import { type DrawnRun, isRecord } from "./drawn-run.ts";

const none = { tag: "None", value: { "#tup": [] } };

/** ITF has no null and no fractions, and gives a meaning of its own to fields named `tag` or starting with `#`. */
function encode(value: unknown): unknown {
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "bigint" || (typeof value === "number" && Number.isInteger(value)))
    return { "#bigint": BigInt(value).toString() };
  if (value === null || value === undefined) return none;
  if (Array.isArray(value)) return value.map(encode);
  if (types.isSet(value)) return { "#set": [...value].map(encode) };
  if (types.isMap(value)) return { "#map": [...value].map(encode) };
  if (!isRecord(value)) return { "#unserializable": String(value) };
  const entries = Object.entries(value).map(([key, item]) => [key, encode(item)] as const);
  return entries.some(([key]) => key === "tag" || key.startsWith("#"))
    ? { "#map": entries }
    : Object.fromEntries(entries);
}

const ACTION = "mbt::actionTaken";
const ACTIVE = "stopcheck::active";

/** One run in the Informal Trace Format of Apalache and Quint. State 0 is the start; state N follows step N. */
export function toItf(run: DrawnRun): string {
  const { start, scenes, steps, loop } = run;
  const all = [start, ...scenes].map((scene) => ({ ...scene, data: scene.typedData ?? scene.data }));
  // Every state must give every variable a value, also before an actor is spawned.
  const names = [...new Set(all.flatMap(({ data }) => Object.keys(data)))];
  const variable = (name: string): string => (/^(#|mbt::|stopcheck::)/.test(name) ? `stopcheck::data::${name}` : name);
  const states = all.map(({ data, active, lane, text }, index) => {
    const step = steps[index - 1];
    return {
      "#meta": { index, ...(index > 0 && { description: `${lane} ${text}` }) },
      ...Object.fromEntries(
        names.map((name) => [variable(name), encode(Object.hasOwn(data, name) ? data[name] : null)]),
      ),
      [ACTIVE]: { "#map": active.map(({ actor, states }) => [actor, { "#set": states }]) },
      [ACTION]: step ? stepLabel(step) : "init",
    };
  });
  const trace = {
    "#meta": {
      format: "ITF",
      "format-description": "https://apalache-mc.org/docs/adr/015adr-trace.html",
      source: run.suite,
      status: run.role === "violation" || run.role === "error" ? "violation" : "ok",
      description: [`${run.property}:`, run.explanation, run.warning].filter(Boolean).join(" "),
    },
    vars: [...names.map(variable), ACTIVE, ACTION],
    states,
    ...(loop !== undefined && { loop }),
  };
  return `${JSON.stringify(trace, null, 2)}\n`;
}
