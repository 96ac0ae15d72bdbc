import { clip, wrapToPixels } from "./drawing-text.ts";
import type { DrawnRun } from "./drawn-run.ts";
import { placedText } from "./story.ts";
import { endingLabel, type Message, remarks, timelineOf } from "./timeline.ts";

/** Writes all but letters and harmless punctuation as entity codes, so Mermaid cannot read a user's text as syntax. */
function escaped(text: string): string {
  return text.replace(/[^\p{L}\p{N} .,'"()/?!=+_…-]/gu, (character) => `#${character.codePointAt(0)};`);
}

const label = (text: string): string => escaped(clip(text, 200).trim()) || "#160;";
const paragraph = (text: string, width: number): string =>
  wrapToPixels(clip(text, 600), 14, width).map(escaped).join("<br>");

/** One run as a Mermaid sequence diagram. Mermaid has only horizontal arrows, so each is drawn at its arrival. */
export function toMermaid(run: DrawnRun): string {
  const { scenes, loop = scenes.length } = run;
  const { lanes, messages, cancel } = timelineOf(run);
  const id = (lane: string): string => `p${lanes.indexOf(lane) + 1}`;
  const everyLane = lanes.length > 1 ? `p1,p${lanes.length}` : "p1";
  const arrow = (message: Message): string => {
    const { from, to, sent, ended, fate } = message;
    const delayed = sent && sent.step !== ended?.step;
    const notes = [...remarks(message), ...(delayed ? [`sent at ${sent.step + 1}`] : [])];
    const line = { delivered: delayed ? "-)" : "->>", copied: "--)", lost: "--x", "in flight": "-->" }[fate];
    return `${id(from)}${line}${id(to)}: ${label(message.label)}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
  };
  const body = scenes.flatMap((scene, step) => {
    const here = messages.filter(({ ended }) => ended?.step === step);
    const arrivals = here.filter(({ sent }) => sent?.step !== step);
    const lines = [
      ...(step === cancel ? [`Note over ${everyLane}: CANCEL`] : []),
      ...arrivals.map(arrow),
      `Note over ${id(scene.lane)}: ${step + 1}. ${paragraph(placedText(scene), 260)}`,
      ...here.filter((message) => !arrivals.includes(message)).map(arrow),
    ];
    const violates = step === scenes.length - 1 && ["violation", "error"].includes(run.role) && run.loop === undefined;
    if (violates) return ["rect rgba(220, 60, 50, 0.18)", ...lines, "end"];
    return step === loop ? ["loop for ever", ...lines] : lines;
  });
  const closing = [`${endingLabel(run).replace(":", ",")}.`, run.explanation, run.warning].filter(Boolean).join(" ");
  const lines = [
    `%% ${label(run.suite)} / ${label(run.property)}`,
    ...(lanes.length > 0 ? lanes : ["system"]).map((lane, index) => `participant p${index + 1} as ${label(lane)}`),
    ...body,
    ...(loop < scenes.length ? ["end"] : []),
    ...messages.filter(({ ended }) => !ended).map(arrow),
    `Note over ${everyLane}: ${paragraph(closing, 420)}`,
  ];
  return `sequenceDiagram\n${lines.map((line) => `  ${line}\n`).join("")}`;
}

/** Several runs as Markdown, each a heading and a fenced diagram. */
export function toMermaidMarkdown(runs: readonly DrawnRun[]): string {
  const plain = (text: string): string =>
    clip(text, 200).replace(/[^\p{L}\p{N} ,=+-]/gu, (character) => `&#${character.codePointAt(0)};`);
  const section = (run: DrawnRun): string =>
    `### ${plain(run.suite)}: ${plain(run.property)}\n\n\`\`\`mermaid\n${toMermaid(run)}\`\`\`\n`;
  return runs.map(section).join("\n");
}
