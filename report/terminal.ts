import picocolors from "picocolors";

export type Colors = ReturnType<typeof picocolors.createColors>;

export const noColors: Colors = picocolors.createColors(false);

/** Control characters, lone surrogates, line separators, and the marks that change the direction of text. */
export const unprintable = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** GitHub Actions obeys a line that begins like this, and wrapping could put any word at the start of a line. */
const WORKFLOW_COMMAND = /(?<=^|\s):(?=:[a-z][a-z-]*(?:::| ))/gi;

/** Puts text on one line, and writes each character that could control a terminal as an escape such as `\u001b`. */
export function printable(text: string): string {
  const plain = text.replace(unprintable, (character) => (character === "\n" ? "\\n" : escaped(character)));
  return plain.replace(WORKFLOW_COMMAND, escaped);
}

/** As `printable`, for a message that may have several lines. */
export function printableLines(text: string): string {
  return text.split(/\r?\n/).map(printable).join("\n");
}

/** Indented JSON and a line break. It also escapes the unprintable characters that JSON allows. */
export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(unprintable, (found) => (found === "\n" ? found : escaped(found)))}\n`;
}

/** Such as "1 step" or "1,200 steps". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? noun : `${noun}s`}`;
}
