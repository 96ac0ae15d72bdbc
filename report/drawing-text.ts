import { legible } from "./markup.ts";

/** The font of every drawing. No browser is there to measure text, so `textWidth` makes a generous estimate for it. */
export const drawingFont = '"Helvetica Neue", Arial, "Liberation Sans", sans-serif';

function emWidth(character: string): number {
  if (character > "\u2e7f") return 1.1;
  if (/[ijlft.,:;'!|()[\] \u00a0r-]/.test(character)) return 0.34;
  return /[mwMW@%→]/.test(character) ? 0.95 : /[A-Z]/.test(character) ? 0.72 : 0.58;
}

export function textWidth(text: string, size: number): number {
  return Math.ceil([...text].reduce((sum, character) => sum + emWidth(character), 0) * size);
}

/** One line of at most `length` characters. */
export function clip(text: string, length: number): string {
  const characters = [...legible(text).replace(/\s+/g, " ")];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : characters.join("");
}

/** Breaks text into lines of at most `width` pixels. A word is split only if it is too long for a line of its own. */
export function wrapToPixels(text: string, size: number, width: number): string[] {
  const lines: string[] = [];
  let line = "";
  for (const word of text.split(" ")) {
    const pieces = textWidth(word, size) > width ? [...word] : [word];
    for (const [index, piece] of pieces.entries()) {
      const longer = line + (line && index === 0 ? " " : "") + piece;
      const fits = line === "" || textWidth(longer, size) <= width;
      if (!fits) lines.push(line);
      line = fits ? longer : piece;
    }
  }
  return [...lines, line];
}
