import widthOf from "fast-string-width";
import { partsOf } from "../../checker/scene.ts";
import { faultyPlace } from "../outline.ts";
import type { Outline, OutlineLine } from "../results.ts";
import { STOP } from "../short-lines.ts";
import { type Colors, printable } from "../terminal.ts";
import { clipped, padded, paragraph, WIDTH, wrap } from "./columns.ts";

/** Places begin in this column, or further right if the texts need that. */
const PLACE_COLUMN = 52;
/** A longer name pushes its own text to the right, and no other. */
const MAX_WHO = 16;

/** The number, the actor and the words of a line, wrapped. */
function wordsOf(
  { who, text, faulty, repeats }: OutlineLine,
  number: string,
  whoWidth: number,
  colors: Colors,
): string[] {
  const actor = padded(printable(who), whoWidth);
  const start = ` ${faulty ? colors.red("▸") : repeats ? "↻" : " "}${number}  ${who === STOP ? colors.bold(colors.yellow(actor)) : actor}  `;
  const indent = Math.min(widthOf(start), WIDTH / 2);
  return wrap(text, WIDTH - indent, true).map((words, row) =>
    ((row === 0 ? start : " ".repeat(indent)) + (faulty && words ? colors.bold(words) : words)).trimEnd(),
  );
}

/** Each place stays whole, so that a terminal can make a link of it. One that does not fit has a row to itself. */
function stepLines(lines: readonly OutlineLine[], colors: Colors): string[] {
  const whoWidth = Math.min(MAX_WHO, Math.max(...lines.map(({ who }) => widthOf(printable(who)))));
  const rows = lines.map((line, index) => {
    const words = wordsOf(line, String(index + 1).padStart(String(lines.length).length + 1), whoWidth, colors);
    const place = printable(line.place ?? "");
    const [end, latest] = [widthOf(words.at(-1) ?? "") + 2, WIDTH - widthOf(place)];
    return { words, place, end, latest };
  });
  const column = Math.max(
    PLACE_COLUMN,
    ...rows.flatMap(({ place, end, latest }) => (place && end <= latest ? end : [])),
  );
  return rows.flatMap(({ words, place, end, latest }) => {
    if (place === "") return words;
    const placed = (start: string): string => padded(start, Math.min(column, latest)) + colors.dim(place);
    return end <= latest ? [...words.slice(0, -1), placed(words.at(-1) ?? "")] : [...words, placed("  ")];
  });
}

function codeLine(place: string, code: string, colors: Colors): string {
  const margin = `${String(partsOf(place)[1]).padStart(4)} │ `;
  return colors.dim(margin) + clipped(code, WIDTH - widthOf(margin));
}

/** The numbered lines, what they do not tell, the faulty line's code, and the fix. */
export function storyLines(outline: Outline, colors: Colors): string[] {
  const { lines, note, code, fix } = outline;
  const place = faultyPlace(outline);
  const closing = [
    ...(place && code ? [codeLine(place, code, colors)] : []),
    ...(note ? paragraph(note) : []),
    ...(fix ? [`  ${colors.green("Fix:")} ${printable(fix)}`] : []),
  ];
  const steps = lines.length === 0 ? ["  At the start, before any step:"] : stepLines(lines, colors);
  return [...steps, ...(lines.length > 0 && closing.length > 0 ? [""] : []), ...closing];
}
