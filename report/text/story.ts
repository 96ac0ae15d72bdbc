import widthOf from "fast-string-width";
import type { Example, StoryLine } from "../results.ts";
import { loopSentence, waitingSentence } from "../story.ts";
import { type Colors, printable } from "../terminal.ts";
import { padded, paragraph, WIDTH, wrap } from "./columns.ts";

const MARGIN = 6;
const MAX_COLUMNS = 4;
const agentLanes = ["agent", "tool", "provider"];

function lanesOf(story: readonly StoryLine[]): string[] {
  const used = [...new Set(story.map(({ lane }) => lane))];
  return used.every((lane) => agentLanes.includes(lane)) ? agentLanes.filter((lane) => used.includes(lane)) : used;
}

/** A step's words, and then its places. Each place stays whole, so that a terminal can make a link of it. */
function wrapped({ text, places = [] }: StoryLine, width: number): string[] {
  return [...wrap(text, width), ...places.map((place) => `at ${printable(place)}`)];
}

interface Layout {
  readonly heading: string[];
  readonly lines: (line: StoryLine) => string[];
}

/** A column for each lane. A step starts in its own column and may run over those to its right. */
function columns(lanes: readonly string[], gap: number, colors: Colors): Layout {
  const rail = padded("│", gap);
  const lines = (line: StoryLine): string[] => {
    const column = lanes.indexOf(line.lane);
    return wrapped(line, WIDTH - MARGIN - column * gap).map((words) => {
      const covered = Math.min(Math.floor(widthOf(words) / gap) + 1, lanes.length - column);
      const after = rail.repeat(lanes.length - column - covered).trimEnd();
      const own = after === "" ? words : padded(words, covered * gap) + colors.dim(after);
      return colors.dim(rail.repeat(column)) + own;
    });
  };
  const heading = lanes.map((lane) => padded(printable(lane), gap)).join("");
  return { heading: [" ".repeat(MARGIN) + colors.bold(heading.trimEnd())], lines };
}

/** Used when the lanes do not fit side by side: each step starts with the name of its lane. */
function rows(lanes: readonly string[], colors: Colors): Layout {
  const width = Math.min(Math.max(...lanes.map((lane) => widthOf(printable(lane)))), 24);
  const lines = (line: StoryLine): string[] =>
    wrapped(line, WIDTH - MARGIN - width - 2).map(
      (words, index) => `${padded(index === 0 ? colors.bold(printable(line.lane)) : "", width)}  ${words}`,
    );
  return { heading: [], lines };
}

/** The numbered steps in lanes, then the explanation. The steps of a loop are marked. */
export function storyLines(
  example: Pick<Example, "story" | "loop" | "waiting" | "explanation">,
  colors: Colors,
): string[] {
  const { story, loop = story.length, explanation } = example;
  const lanes = lanesOf(story);
  const gap = lanes.length < MAX_COLUMNS ? 18 : 14;
  const fits = lanes.length <= MAX_COLUMNS && lanes.every((lane) => widthOf(printable(lane)) < gap);
  const layout = fits ? columns(lanes, gap, colors) : rows(lanes, colors);
  const steps = story.flatMap((line, index) => {
    const number = `${index >= loop ? "↻" : ""}${index + 1}`;
    return layout.lines(line).map((text, row) => `${(row === 0 ? number : "").padStart(MARGIN - 2)}  ${text}`);
  });
  const closing = [loopSentence(example), explanation].filter(Boolean).join(" ");
  const waiting = waitingSentence(example);
  return [
    ...(story.length === 0 ? ["  At the start, before any step:"] : [...layout.heading, ...steps]),
    ...(waiting === undefined ? [] : paragraph(waiting)),
    ...(closing === "" ? [] : paragraph(closing)),
  ];
}
