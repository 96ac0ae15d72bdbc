import widthOf from "fast-string-width";
import { wrapAnsi } from "fast-wrap-ansi";
import { printable } from "../terminal.ts";

/** Terminal text fits this many columns, except for commands and paths, which must stay whole. */
export const WIDTH = 80;

/** Breaks text at spaces into printable lines. A word longer than the width stays whole, unless the breaks are `hard`. */
export function wrap(text: string, width: number, hard = false): string[] {
  return wrapAnsi(printable(text), width, { hard }).split("\n");
}

/** The most columns that `clipped` gives up to end at a space. */
const SLACK = 16;

/** As much of the text as fits, and then `…`. */
export function clipped(text: string, width: number): string {
  const whole = printable(text);
  if (widthOf(whole) <= width) return whole;
  const [words = ""] = wrap(text, width - 2, true);
  if (widthOf(words) >= width - SLACK) return `${words} …`;
  return `${wrapAnsi(whole, width - 1, { hard: true, wordWrap: false }).split("\n")[0]}…`;
}

/** Text wrapped to `WIDTH`, with each line indented. */
export function paragraph(text: string, indent = 2): string[] {
  return wrap(text, WIDTH - indent).map((line) => " ".repeat(indent) + line);
}

/** Joins blocks of lines into one text, with an empty line between them. Empty blocks are left out. */
export function joinBlocks(blocks: readonly (readonly string[])[]): string {
  return `${blocks.flatMap((lines) => (lines.length === 0 ? [] : lines.join("\n"))).join("\n\n")}\n`;
}

export const padded = (text: string, width: number): string => text + " ".repeat(Math.max(0, width - widthOf(text)));

/** Aligned lines. Cells may be coloured, and must already be `printable`. `right` lists right-aligned columns. */
export function table(rows: readonly (readonly string[])[], { right = [] }: { right?: number[] } = {}): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const fit = (cell: string, column: number): string => {
    const gap = " ".repeat((widths[column] ?? 0) - widthOf(cell));
    return right.includes(column) ? gap + cell : cell + gap;
  };
  return rows.map((row) => row.map(fit).join("  ").trimEnd());
}

/** A table of one-character marks. Each heading has a line of its own, since it is wider than its column. */
export function grid(
  headings: readonly string[],
  rows: readonly { readonly label: string; readonly marks: readonly string[] }[],
): string[] {
  const width = Math.max(0, ...rows.map(({ label }) => widthOf(label))) + 2;
  return [
    ...headings.map((heading, column) => `${" ".repeat(width)}${"│ ".repeat(column)}┌ ${heading}`),
    ...rows.map(({ label, marks }) => (padded(label, width) + marks.join(" ")).trimEnd()),
  ];
}
