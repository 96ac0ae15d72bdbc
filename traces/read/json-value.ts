import { InputError, messageOf } from "../../checker/errors.ts";
import { MEGABYTE } from "../../checker/files.ts";

const MAX_MEGABYTES = 64;
const MAX_NESTING = 100;

/** Takes the JSON values of one file. */
export interface Sink {
  readonly file: string;
  /** `line` is where `text`, the value's source, begins. */
  value(value: unknown, line: number, text: string): void;
  torn(line: number): void;
}

/** Cuts text into JSON values, as it arrives in pieces. */
export interface Splitter {
  push(text: string): void;
  end(): void;
}

export const errorAt = (file: string, line: number, problem: string): InputError =>
  new InputError(`${file}, line ${line}: ${problem}`);

export function checkSize(length: number, file: string, line: number): void {
  if (length > MAX_MEGABYTES * MEGABYTE) {
    throw errorAt(file, line, `too long. The limit for one line or JSON object is ${MAX_MEGABYTES} MB.`);
  }
}

/** Follows the brackets of JSON text, outside its strings, across any number of pieces. */
export class Brackets {
  depth = 0;
  private inString = false;
  private escaped = false;

  /** The index after the bracket that closes the value, or -1 if the text ends first. */
  close(text: string, from: number, file: string, line: number): number {
    for (let at = from; at < text.length; at++) {
      const character = text[at];
      if (this.escaped) this.escaped = false;
      else if (character === '"') this.inString = !this.inString;
      else if (this.inString) this.escaped = character === "\\";
      else if (character === "}" || character === "]") {
        if (--this.depth === 0) return at + 1;
      } else if ((character === "{" || character === "[") && ++this.depth > MAX_NESTING) {
        throw errorAt(file, line, `nested too deeply. The limit is ${MAX_NESTING} levels.`);
      }
    }
    return -1;
  }
}

/** Refuses a line past the limits. Nearly every line is too short or too flat to need a closer look. */
export function checkLine(text: string, file: string, line: number): void {
  if (text.length <= 2 * MAX_NESTING) return;
  checkSize(text.length, file, line);
  let opened = 0;
  for (const bracket of "{[") {
    for (let at = text.indexOf(bracket); at >= 0 && opened <= MAX_NESTING; at = text.indexOf(bracket, at + 1)) opened++;
  }
  if (opened > MAX_NESTING) new Brackets().close(text, 0, file, line);
}

const positionIn = (error: unknown): number => Number(/at position (\d+)/.exec(messageOf(error))?.[1]);

/** Whether the text is the beginning of a JSON object, as a writer that was stopped leaves it. */
export function isTorn(text: string): boolean {
  // A file system may pad an interrupted write with zeros.
  const written = text.replaceAll("\0", "").trim();
  try {
    JSON.parse(written);
    return false;
  } catch (error) {
    const ranOut = messageOf(error).startsWith("Unexpected end") || positionIn(error) >= written.length;
    return ranOut && (written === "" || written.startsWith("{"));
  }
}

/** The error for text that begins at `line` and is not JSON. It names the line of the fault where that is known. */
export function syntaxError(error: unknown, text: string, file: string, line: number): InputError {
  const breaks = text.slice(0, positionIn(error) || 0).split("\n").length - 1;
  const detail = messageOf(error)
    .replace(/(?: in JSON)? at position.*| is not valid JSON$/s, "")
    .replace(/\s+/g, " ");
  return errorAt(file, line + breaks, `not valid JSON (${detail}).`);
}
