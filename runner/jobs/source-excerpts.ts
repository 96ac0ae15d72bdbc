// Reads the lines of the user's source that a page or a story shows. People share these, so it takes as little as it can.
import { extname } from "node:path";
import { traverseFast } from "@babel/types";
import { partsOf, type Scene } from "../../checker/scene.ts";
import { readText } from "../../io/files.ts";
import type { Excerpt } from "../../report/drawn-run.ts";
import { parseSource } from "../../sandbox/modules/syntax.ts";
import { portablePath, statOf } from "../paths.ts";

const LIMITS = { linesAround: 4, lineLength: 200, placesInRun: 100, fileMegabytes: 1 };
const SOURCE_ENDINGS = [".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx"];

/** Whether a file is the project's own source, wherever its links lead: not outside it, hidden, or in a package. */
function mayBeShown(file: string): boolean {
  if (!statOf(file)?.isFile()) return false;
  const path = portablePath(file);
  const foreign = (name: string): boolean => name.startsWith(".") || name.endsWith(":") || name === "node_modules";
  return SOURCE_ENDINGS.includes(extname(path)) && !path.split("/").some(foreign);
}

/** The line breaks that JavaScript counts. */
const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/;

const OTHER_LITERALS = ["NumericLiteral", "BigIntLiteral", "RegExpLiteral"];

const blank = (text: string): string => text.replace(/\S.*/g, "…");

/**
 * Any literal may be a secret, also one in code that has been commented out. With `isShown`, every comment is hidden, and
 * every literal of any type that it does not accept. Throws if the file cannot be parsed.
 */
function withoutLiterals(file: string, source: string, isShown?: (text: string) => boolean): string {
  const changes = new Map<number, [end: number, shown: string]>();
  const hide = (text: string): string => (isShown?.(text) ? text : blank(text));
  const hideQuoted = (text: string): string => text.replace(/(?<!\w)(["'`]).*\1/g, "$1…$1");
  const change = (start: number, end: number, show = hide): void =>
    void changes.set(start, [end, show(source.slice(start, end))]);
  traverseFast(parseSource(file, source), (node) => {
    const [start, end] = [node.start ?? 0, node.end ?? 0];
    if (node.type === "StringLiteral" || node.type === "DirectiveLiteral") change(start + 1, end - 1);
    else if (node.type === "TemplateElement" || node.type === "JSXText") change(start, end);
    else if (isShown && OTHER_LITERALS.includes(node.type)) change(start, end);
    for (const comment of [node.leadingComments, node.innerComments, node.trailingComments].flat())
      if (comment)
        change(comment.start ?? 0, comment.end ?? 0, isShown ? (text) => text.replace(/.+/g, "") : hideQuoted);
  });
  let done = 0;
  const pieces = [...changes]
    .sort(([a], [b]) => a - b)
    .map(([start, [end, shown]]) => {
      const before = source.slice(done, start);
      done = end;
      return before + shown;
    });
  return pieces.join("") + source.slice(done);
}

function linesOf(file: string, mask: (file: string, source: string) => string): string[] {
  try {
    if (!mayBeShown(file)) return [];
    const source = readText(file, LIMITS.fileMegabytes);
    return mask(file, source).split(LINE_BREAK);
  } catch {
    return [];
  }
}

/** The line at a replay's FILE:LINE, if it may be shown. It keeps only the literals that are whole words of the `story`. */
export function codeAt(place: string, story: string): string | undefined {
  const [file, line] = partsOf(place);
  const tokens = (text: string): string => `\0${text.match(/\w+|\W/g)?.join("\0")}\0`;
  const told = tokens(story);
  const isShown = (text: string): boolean => text === "0" || told.includes(tokens(text));
  const lines = linesOf(file, (_, source) => withoutLiterals(file, source, isShown));
  return lines[line - 1]?.trim().slice(0, LIMITS.lineLength);
}

function excerptOf(all: readonly string[], marked: number): Excerpt {
  const first = Math.max(1, marked - LIMITS.linesAround);
  const lines = all.slice(first - 1, marked + LIMITS.linesAround).map((line) => line.replaceAll("\t", "  ").trimEnd());
  const indent = Math.min(...lines.filter(Boolean).map((line) => line.search(/\S/)));
  const cut = (line: string): string =>
    line.length > LIMITS.lineLength ? `${line.slice(0, LIMITS.lineLength)}…` : line;
  return { first, marked, lines: lines.map((line) => cut(line.slice(indent))) };
}

/**
 * The lines around each FILE:LINE of a run, for the files that may be shown and can be read.
 * The scenes must come from a replay. Those of an input file could name any file, and lines that have since moved.
 * Only with `full` do they keep the contents of string literals.
 */
export function excerptsOf(scenes: readonly Scene[], full = false): Record<string, Excerpt> {
  const named = scenes.flatMap(({ places = [], waiting = [] }) => [
    ...places,
    ...waiting.flatMap(({ place }) => place ?? []),
  ]);
  const files = new Map<string, string[]>();
  const excerpts = [...new Set(named)].slice(0, LIMITS.placesInRun).flatMap((place) => {
    const [file, line] = partsOf(place);
    const lines = files.get(file) ?? linesOf(file, full ? (_, source) => source : withoutLiterals);
    files.set(file, lines);
    return lines[line - 1] === undefined ? [] : [[place, excerptOf(lines, line)] as const];
  });
  return Object.fromEntries(excerpts);
}
