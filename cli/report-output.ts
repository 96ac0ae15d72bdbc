import { extname, join } from "node:path";
import { InputError } from "../checker/errors.ts";
import { writeText } from "../checker/files.ts";
import { type Dossier, exhibitsOf } from "../report/dossier.ts";
import type { Exhibit } from "../report/exhibit.ts";
import { toHtml } from "../report/html/page.ts";
import { parseInput } from "../report/inputs.ts";
import { toItf } from "../report/itf.ts";
import { toJunit } from "../report/junit.ts";
import { toMermaid, toMermaidMarkdown } from "../report/mermaid.ts";
import { counted } from "../report/terminal.ts";
import { fileStem } from "../runner/paths.ts";
import { assemble } from "./report-dossier.ts";
import { statOf } from "./report-inputs.ts";

export const formats = ["html", "mermaid", "itf", "junit"] as const;

export type Format = (typeof formats)[number];

/** A text and its file. With no file it is for the standard output. */
export interface Output {
  readonly file: string | undefined;
  readonly text: string;
}

function oneFileEach(
  exhibits: readonly Exhibit[],
  folder: string,
  ending: string,
  write: (exhibit: Exhibit) => string,
): Output[] {
  const taken = new Map<string, number>();
  return exhibits.map((exhibit) => {
    const stem = join(folder, fileStem(exhibit.suite), fileStem(exhibit.property));
    const number = (taken.get(stem) ?? 0) + 1;
    taken.set(stem, number);
    return { file: `${stem}${number > 1 ? `.${number}` : ""}${ending}`, text: write(exhibit) };
  });
}

/** A Mermaid or ITF file holds one run. Several need a folder or, for Mermaid, a Markdown page. */
function runOutputs(exhibits: readonly Exhibit[], format: "mermaid" | "itf", out: string | undefined): Output[] {
  const [write, ending] = format === "itf" ? ([toItf, ".itf.json"] as const) : ([toMermaid, ".mmd"] as const);
  const [first, second] = exhibits;
  const extension = extname(out ?? "").toLowerCase();
  const folder = out !== undefined && (statOf(out)?.isDirectory() ?? (/[/\\]$/.test(out) || (!extension && second)));
  if (folder && first) return oneFileEach(exhibits, out, ending, write);
  if (first && !second && !(format === "mermaid" && extension === ".md")) return [{ file: out, text: write(first) }];
  if (format === "mermaid" && extension !== ".mmd" && !folder) {
    return [{ file: out, text: first ? toMermaidMarkdown(exhibits) : "No counterexamples.\n" }];
  }
  if (!first) throw new InputError(`The inputs have no counterexample to write as ${format}.`);
  const runs = counted(exhibits.length, "run");
  throw new InputError(
    `The inputs have ${runs}, and a ${ending} file holds one. Name a folder with --out, or give one counterexample file.`,
  );
}

export async function outputsOf(dossier: Dossier, format: Format, out: string | undefined): Promise<Output[]> {
  if (format === "html") return [{ file: out, text: await toHtml(dossier) }];
  if (format === "junit") return [{ file: out, text: toJunit(dossier) }];
  return runOutputs(exhibitsOf(dossier), format, out);
}

/** For the `--html` flag of other commands: writes the report of what their `--json` would print. */
export async function writeHtml(file: string, printed: object): Promise<void> {
  const input = parseInput(printed, "The command's output");
  writeText(file, await toHtml(await assemble(input ? [input] : [], { draw: true })));
}
