// Reads the lines of the user's source that a page shows. People share these pages, so it takes as little as it can.
import { extname } from "node:path";
import { readText } from "../checker/files.ts";
import type { Scene } from "../checker/scene.ts";
import type { Excerpt } from "../report/drawn-run.ts";
import { portablePath, statOf } from "./paths.ts";

const LIMITS = { linesAround: 4, lineLength: 200, placesInRun: 100, fileMegabytes: 1 };
const SOURCE_ENDINGS = [".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx"];

/** Whether a file is the project's own source, wherever its links lead: not outside it, hidden, or in a package. */
function mayBeShown(file: string): boolean {
  if (!statOf(file)?.isFile()) return false;
  const path = portablePath(file);
  const foreign = (name: string): boolean => name.startsWith(".") || name.endsWith(":") || name === "node_modules";
  return SOURCE_ENDINGS.includes(extname(path)) && !path.split("/").some(foreign);
}

/** Hides what looks like a credential: text given to a name such as `apiKey`, a login, or a long mix of letters and digits. */
function withoutSecrets(line: string): string {
  return line
    .replace(
      /((?:secret|password|token|api[-_]?key|authorization)\w*["']?\s*(?:[:=]|\?\?|\|\|)\s*(["'`])).+?\2/gi,
      "$1…$2",
    )
    .replace(/\/\/[^\s/@]+@/g, "//…@")
    .replace(/[\w+=-]{20,}/g, (word) => (/\d\D+\d|\d{4}/.test(word) ? "…" : word));
}

function linesOf(file: string): string[] {
  try {
    // These are the line breaks that JavaScript counts.
    return mayBeShown(file) ? readText(file, LIMITS.fileMegabytes).split(/\r\n|[\n\r\u2028\u2029]/) : [];
  } catch {
    return [];
  }
}

function excerptOf(all: readonly string[], marked: number): Excerpt {
  const first = Math.max(1, marked - LIMITS.linesAround);
  // A line is cut twice: first to bound the work, and again once no secret can be cut in half.
  const lines = all
    .slice(first - 1, marked + LIMITS.linesAround)
    .map((line) => withoutSecrets(line.slice(0, 10 * LIMITS.lineLength).replaceAll("\t", "  ")).trimEnd());
  const indent = Math.min(...lines.filter(Boolean).map((line) => line.search(/\S/)));
  const cut = (line: string): string =>
    line.length > LIMITS.lineLength ? `${line.slice(0, LIMITS.lineLength)}…` : line;
  return { first, marked, lines: lines.map((line) => cut(line.slice(indent))) };
}

/**
 * The lines around each FILE:LINE of a run, for the files that may be shown and can be read.
 * The scenes must come from a replay. Those of an input file could name any file, and lines that have since moved.
 */
export function excerptsOf(scenes: readonly Scene[]): Record<string, Excerpt> {
  const named = scenes.flatMap(({ places = [], waiting = [] }) => [
    ...places,
    ...waiting.flatMap(({ place }) => place ?? []),
  ]);
  const files = new Map<string, string[]>();
  const excerpts = [...new Set(named)].slice(0, LIMITS.placesInRun).flatMap((place) => {
    const colon = place.lastIndexOf(":");
    const [file, line] = [place.slice(0, colon), Number(place.slice(colon + 1))];
    const lines = files.get(file) ?? linesOf(file);
    files.set(file, lines);
    return lines[line - 1] === undefined ? [] : [[place, excerptOf(lines, line)] as const];
  });
  return Object.fromEntries(excerpts);
}
