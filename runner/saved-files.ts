import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { withoutFolders } from "../checker/scene.ts";
import { messageOf } from "../checker/support/errors.ts";
import { readText, writeText } from "../io/files.ts";
import { replayCommand } from "../report/command.ts";
import { formatCounterexample, parseCounterexample, type Saved } from "../report/files/counterexample.ts";
import { parseJson } from "../report/files/schemas.ts";
import { type Example, mergeReports, type Report, type Result } from "../report/results.ts";
import { loopSentence, numberedLines, waitingSentence } from "../report/story.ts";
import { manifest } from "./load/modules.ts";
import { digest, FILE_MEGABYTES, fileStem, relativeTo, slashed } from "./paths.ts";

// Counterexamples are kept as OUT/SUITE/PROPERTY.json. A file is never replaced or deleted: a different one for the
// same property, such as a further cause, goes beside it, as PROPERTY.DIGEST.json. A run that ends in an error has ".error" after PROPERTY.

export function readCounterexample(file: string): Saved {
  return parseCounterexample(parseJson(readText(file, FILE_MEGABYTES), file), file);
}

/** The saved files of one property. PROPERTY.json comes first. */
export function savedFiles(out: string, suite: string, property: string): string[] {
  const folder = join(out, fileStem(suite));
  const stem = fileStem(property);
  let names: string[];
  try {
    names = readdirSync(folder);
  } catch {
    return [];
  }
  return names
    .filter((name) => name.startsWith(stem) && /^(\.error)?(\.[0-9a-f]{8})?\.json$/.test(name.slice(stem.length)))
    .sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
    .map((name) => slashed(join(folder, name)));
}

function fileText(result: Result, example: Example, folder: string): string {
  const { suite, property, seed, search, source = {} } = result;
  const { steps, loop, story, explanation, error, subjects } = example;
  const fastCheck: string = createRequire(import.meta.url)("fast-check/package.json").version;
  return formatCounterexample(
    { suite, property, ...relativeTo(source, ".", folder), seed, search, error, subjects, steps, loop },
    {
      versions: { stopcheck: manifest().version, "fast-check": fastCheck },
      story: numberedLines(story).map(withoutFolders),
      explanation: withoutFolders(
        [loopSentence(example), explanation, waitingSentence(example)].filter(Boolean).join(" "),
      ),
    },
  );
}

function fileHasText(file: string, text: string): boolean {
  try {
    return readText(file, Math.ceil(text.length / 100_000)) === text;
  } catch {
    return false;
  }
}

export interface SaveOptions {
  readonly out: string;
  /** Gives every file name a digest, where other seeds or shards may save other runs for the same property. */
  readonly alwaysDigest?: boolean;
}

function save(result: Result, example: Example, { out, alwaysDigest }: SaveOptions): string {
  const folder = join(out, fileStem(result.suite));
  const stem = slashed(join(folder, fileStem(result.property))) + (example.error ? ".error" : "");
  const text = fileText(result, example, folder);
  for (let attempt = alwaysDigest ? 1 : 0; ; attempt++) {
    const file = attempt === 0 ? `${stem}.json` : `${stem}.${digest(`${attempt}${text}`, 8)}.json`;
    if (!existsSync(file)) writeText(file, text);
    else if (!fileHasText(file, text)) continue;
    return file;
  }
}

/** Saves each new counterexample and notes its file. A failed write becomes one of `errors`; the verdict stays. */
export function saveCounterexamples(report: Report, options: SaveOptions): Report {
  const errors: string[] = [];
  const results = report.results.map((result) => {
    const { counterexample } = result;
    if (counterexample === undefined) return result;
    try {
      const file = counterexample.file ?? save(result, counterexample, options);
      const reproduce = result.reproduce ?? replayCommand(file);
      const otherCauses = result.otherCauses?.map((other) => ({
        file: other.file ?? save(result, other, { ...options, alwaysDigest: true }),
        ...other,
      }));
      return { ...result, counterexample: { file, ...counterexample }, ...(otherCauses && { otherCauses }), reproduce };
    } catch (error) {
      errors.push(messageOf(error));
      return result;
    }
  });
  return mergeReports([{ ...report, results, errors: [...(report.errors ?? []), ...errors.slice(0, 1)] }]);
}

/** The `out` under which a file was saved. */
export const outOf = (file: string): string => join(file, "../..");
