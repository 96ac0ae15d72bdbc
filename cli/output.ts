import { fstatSync, writeFileSync } from "node:fs";
import picocolors from "picocolors";
import { fileError } from "../io/files.ts";
import type { Annotated } from "../report/annotations.ts";
import type { Result } from "../report/results.ts";
import { type Colors, printableLines } from "../report/terminal.ts";
import { annotationsHere } from "../runner/github.ts";
import type { PageOptions } from "../runner/reports/report.ts";

/** Colour on a terminal or with `FORCE_COLOR`, and never with `NO_COLOR`. */
export function colorsFor(stream: { readonly isTTY?: boolean } = process.stdout): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const wanted = FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY === true && TERM !== "dumb";
  return picocolors.createColors(wanted && !NO_COLOR);
}

let lost = false;

/** Whether any output could not be written. */
export const outputWasLost = (): boolean => lost;

function write(stream: typeof process.stdout | typeof process.stderr, text: string): void {
  const done = (error?: NodeJS.ErrnoException | null): void => {
    // EPIPE means that the reader, such as `head`, has seen enough. That changes neither the files nor the exit code.
    if (!error || error.code === "EPIPE" || lost) return;
    lost = true;
    if (stream === process.stdout) printProblems("error", [fileError("write", "the standard output", error).message]);
  };
  try {
    // For a file, Node's stream does not notice when a full disk cuts a write short.
    if (fstatSync(stream.fd).isFile()) writeFileSync(stream.fd, text);
    else stream.write(text, done);
  } catch (error) {
    done(error as NodeJS.ErrnoException);
  }
}

/** Writes to stdout. A failure does not stop the command, whose files are still worth writing, but it will exit with 2. */
export const print = (text: string): void => write(process.stdout, text);

/** As `print`, for stderr. */
export const printNote = (text: string): void => write(process.stderr, text);

export function printProblems(label: "warning" | "error", messages: readonly string[] = []): void {
  for (const message of messages) printNote(`${label}: ${printableLines(message)}\n`);
}

/** Annotates the counterexamples that were not expected. GitHub reads both streams, so JSON has stdout to itself. */
export function annotate(results: readonly (Annotated & Partial<Result>)[], json = false): void {
  const text = annotationsHere(
    results.filter(({ expected, counterexample }) => expected !== "violated" || counterexample?.error),
  );
  if (text !== "") (json ? printNote : print)(text);
}

/** Writes the page that `--html` asks for, if it does. The code that draws pages is loaded only then. */
export async function saveHtml(file: string | undefined, printed: object, options: PageOptions = {}): Promise<void> {
  if (file !== undefined) await (await import("../runner/reports/report.ts")).writeHtml(file, printed, options);
}
