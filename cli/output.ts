import picocolors from "picocolors";
import { type Colors, printableLines } from "../report/terminal.ts";

/** Colour on a terminal or with `FORCE_COLOR`, and never with `NO_COLOR`. */
export function colorsFor(stream: { readonly isTTY?: boolean } = process.stdout): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const wanted = FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY === true && TERM !== "dumb";
  return picocolors.createColors(wanted && !NO_COLOR);
}

export function print(text: string): void {
  process.stdout.write(text);
}

export function printProblems(label: "warning" | "error", messages: readonly string[] = []): void {
  for (const message of messages) process.stderr.write(`${label}: ${printableLines(message)}\n`);
}

/** Writes the page that `--html` asks for, if it does. The code that draws pages is loaded only then. */
export async function saveHtml(file: string | undefined, printed: object, stallSeconds?: number): Promise<void> {
  if (file !== undefined) await (await import("../runner/report.ts")).writeHtml(file, printed, stallSeconds);
}
