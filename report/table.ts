import { stripVTControlCharacters } from "node:util";

const wide = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;

/** About how many columns a terminal gives the text. */
export function widthOf(text: string): number {
  return [...stripVTControlCharacters(text).replace(/\p{M}/gu, "").replace(wide, "  ")].length;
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

/** One mark for each row and column, under headings that step down so that long ones fit narrow columns. */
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
