// An agent that asks before it acts does nothing until it is told yes, and the tools behind that question matter most.
import { stripVTControlCharacters } from "node:util";
import { RETURNS } from "../trial/observation.ts";
import type { Tried } from "./draft.ts";
import { missesOf } from "./repairs.ts";
import { FUNCTION, samplesFor } from "./samples.ts";
import { codeOf, type Edit, pathsIn, quoted, type Value, valueAt } from "./values.ts";

const AGREES: Value = { [RETURNS]: "true" };
const MAX_CALLBACKS = 3;

/** Edits that give a callback which agrees, or an option that spares the question. `other` is a run that did not call this tool. */
export function approvals(tried: Tried, other: Tried): Edit[] {
  const { values } = tried.draft;
  const silent = pathsIn(values).filter((path) => codeOf(valueAt(values, path)) === codeOf(FUNCTION));
  const named = [...missesOf(tried), ...silent].flatMap((path) => {
    const yes = samplesFor(path.at(-1) ?? "").find((sample) => [sample, valueAt(sample, [RETURNS])].includes("true"));
    return yes ? [[path, yes] as const] : [];
  });
  const usual = new Set(other.seen.misses.map(String));
  const own = missesOf(tried).filter((path) => !usual.has(String(path)));
  return [named, ...own.slice(0, MAX_CALLBACKS).map((path): Edit => [[path, AGREES]])];
}

/** For a program that has stopped short in a tool call: the word of its last output that offers a "y", such as "[y/N]". */
export function questionOf({ seen }: Tried): string | undefined {
  if (seen.call === undefined || seen.replies > seen.call.turn + 1) return undefined;
  const words = stripVTControlCharacters(seen.output.slice(-300)).match(/\S*\by(es)?\b\S*/gi);
  return words ? quoted(words.at(-1) ?? "") : undefined;
}
