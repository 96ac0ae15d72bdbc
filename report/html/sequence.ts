import { clip, drawingFont, textWidth, wrapToPixels } from "../drawing-text.ts";
import type { DrawnRun } from "../drawn-run.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { endingLabel, type Moment, type Timeline, timelineOf } from "../timeline.ts";
import { type Arrow, type Axes, arrowsOf, drawArrow, roomFor } from "./arrows.ts";

export const sequenceStyle = `
.sequence text { font: 13px ${drawingFont}; fill: var(--ink); }
.sequence .lane rect { fill: var(--shade); stroke: var(--line); }
.sequence .lane text { font-weight: 600; text-anchor: middle; }
.sequence .lifeline { stroke: var(--line); stroke-width: 2; }
.sequence :is(.heads, .margin) > rect { fill: var(--paper); }
.sequence .band { fill: transparent; }
.sequence .bar { fill: var(--paper); stroke: var(--ink); stroke-width: 1.5; }
.sequence .number { fill: var(--soft); text-anchor: end; }
.sequence .who { font-weight: 600; }
.sequence .message { color: var(--soft); pointer-events: none; }
.sequence .message :is(path, circle) { fill: none; stroke: currentColor; stroke-width: 1.4; }
.sequence .message .head { fill: currentColor; stroke: none; }
.sequence .message circle { fill: var(--paper); }
.sequence .message text { font-size: 11px; fill: currentColor; }
.sequence .message .remark { font-weight: 700; }
.sequence .late, .sequence .copied { color: var(--warn); }
.sequence .late .route { stroke-width: 2.2; }
.sequence .lost { color: var(--bad); }
.sequence .copied .route, .sequence .lost .route { stroke-dasharray: 6 4; }
.sequence .flying .route { stroke-dasharray: 2 3; }
.sequence .cancel-line { stroke: var(--ink); stroke-width: 2; stroke-dasharray: 8 4; }
.sequence .cancel rect { fill: var(--ink); }
.sequence .cancel text { font-size: 11px; font-weight: 700; fill: var(--paper); text-anchor: middle; }
.sequence .violation .band { fill: var(--bad); fill-opacity: .12; }
.sequence .violation .bar { fill: var(--bad); stroke: var(--bad); }
.ending { flex: none; padding-left: 4px; color: var(--soft); font-size: 13px; font-weight: 700; }
.ending.violation { color: var(--bad); }
.ending.witness { color: var(--good); }
.sequence .loop { fill: none; stroke: var(--bad); stroke-width: 2; }`;

const [GUTTER, HEADER, SLOT, LINE, STORY, CANCEL] = [38, 40, 22, 17, 310, 24];

interface Row {
  readonly top: number;
  readonly height: number;
  readonly words: readonly string[];
}

interface Grid extends Axes {
  readonly rows: readonly Row[];
  /** Where the steps' words begin. */
  readonly story: number;
  readonly bottom: number;
}

const tone = ({ role }: DrawnRun): string => (role === "error" ? "violation" : role);
const shown = (label: string): string => clip(label, 40);
const halfWidth = (lane: string): number => Math.round(textWidth(shown(lane), 14) / 2) + 10;

function gridOf({ scenes }: DrawnRun, { lanes, cancel }: Timeline, arrows: readonly Arrow[]): Grid {
  let bottom = HEADER;
  const rows = scenes.map(({ lane, text, places = [], hops }, step): Row => {
    const texts = [`${shown(lane)} ${clip(text, 300)}`, ...places.map((place) => `at ${clip(place, 200)}`)];
    const words = texts.flatMap((each) => wrapToPixels(each, 13, STORY - 16));
    const top = bottom + (step === cancel ? CANCEL : 0);
    const height = Math.max(hops.length * SLOT, words.length * LINE, SLOT) + 12;
    bottom = top + height;
    return { top, height, words };
  });
  const y = (moment: Moment | undefined): number =>
    moment ? (rows[moment.step]?.top ?? 0) + 20 + moment.slot * SLOT : HEADER - 4;
  const halves = lanes.map(halfWidth);
  const rooms = lanes.map((_, index) => roomFor(arrows.filter(({ gap }) => gap === index)));
  // Each lane, and then the steps' words.
  const lefts = [GUTTER + (halves[0] ?? 0)];
  for (const [index, { total }] of rooms.entries()) {
    const names = (halves[index] ?? 0) + (halves[index + 1] ?? 0) + 10;
    lefts.push((lefts[index] ?? 0) + Math.max(total, names));
  }
  const left = (index: number): number => lefts[index] ?? 0;
  const gap: Axes["gap"] = (index) => [left(index), left(index) + (rooms[index]?.words ?? 0)];
  return { rows, x: (lane) => left(lanes.indexOf(lane)), y, gap, story: left(lanes.length), bottom };
}

function drawStep(run: DrawnRun, step: number, grid: Grid): Content {
  const [scene, row] = [run.scenes[step], grid.rows[step]];
  if (!scene || !row) return [];
  const who = shown(scene.lane);
  const words = row.words.map((line, index) => {
    const named = index === 0 && line.startsWith(who);
    const content = named ? markup`<tspan class="who">${who}</tspan>${line.slice(who.length)}` : line;
    return markup`<text x="${grid.story}" y="${row.top + 22 + index * LINE}">${content}</text>`;
  });
  const marked = step >= (run.loop ?? run.scenes.length - 1);
  return markup`<g class="step${marked && ` ${tone(run)}`}" data-step="${step + 1}">
    <rect class="band" x="${GUTTER - 3}" y="${row.top}" width="${grid.story + STORY - GUTTER + 2}" height="${row.height}" rx="5"/>
    <rect class="bar" x="${grid.x(scene.lane) - 5}" y="${row.top + 9}" width="10" height="${Math.max(scene.hops.length, 1) * SLOT - 4}" rx="4"/>
    ${words}
  </g>`;
}

/** What must stay in sight when the diagram scrolls sideways: the steps' numbers, the cancel and the loop. */
function drawMargin(run: DrawnRun, { rows, bottom }: Grid, cancel: number | undefined): Markup {
  const numbers = rows.map(
    ({ top }, step) =>
      markup`<g data-step="${step + 1}"><text class="number" x="${GUTTER - 8}" y="${top + 22}">${step + 1}</text></g>`,
  );
  const loopTop = rows[run.loop ?? -1]?.top;
  return markup`<g class="margin"><rect x="-2" width="${GUTTER - 3}" height="${bottom + 4}"/>${numbers}
    ${cancel !== undefined && markup`<g class="cancel"><rect x="4" y="${cancel - 9}" width="68" height="18" rx="9"/><text x="38" y="${cancel + 4}">CANCEL</text></g>`}
    ${loopTop !== undefined && markup`<path class="loop" d="M12,${bottom - 4}h-7V${loopTop + 8}h8m-4,-4l4,4l-4,4"/>`}
  </g>`;
}

/**
 * One run as an `<svg>` in a frame that scrolls, with its ending below the frame. It needs `sequenceStyle`.
 * Each step's groups have its number in `data-step`.
 */
export function drawSequence(run: DrawnRun): Markup {
  const timeline = timelineOf(run);
  const arrows = arrowsOf(timeline.messages, timeline.lanes);
  const grid = gridOf(run, timeline, arrows);
  const [width, height] = [grid.story + STORY, grid.bottom + 6];
  const lines = timeline.lanes
    .map(grid.x)
    .map((x) => markup`<line class="lifeline" x1="${x}" x2="${x}" y1="30" y2="${grid.bottom + 4}"/>`);
  const heads = timeline.lanes.map((lane) => {
    const [x, half] = [grid.x(lane), halfWidth(lane)];
    return markup`<g class="lane"><rect x="${x - half}" y="4" width="${2 * half}" height="26" rx="6"/><text x="${x}" y="21">${shown(lane)}</text></g>`;
  });
  const cancelTop = grid.rows[timeline.cancel]?.top;
  const cancel = cancelTop && cancelTop - CANCEL / 2;
  const sign = { violation: "✕ ", error: "✕ ", witness: "✓ ", outdated: "" }[run.role];
  return markup`<div class="scroll"><svg class="sequence" role="group" aria-label="Sequence diagram" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
    ${lines}${grid.rows.map((_, step) => drawStep(run, step, grid))}
    ${cancel !== undefined && markup`<line class="cancel-line" x1="4" x2="${width - 4}" y1="${cancel}" y2="${cancel}"/>`}
    ${arrows.map((arrow) => drawArrow(arrow, grid))}${drawMargin(run, grid, cancel)}
    <g class="heads"><rect y="-2" width="${width}" height="34"/>${heads}</g>
  </svg></div><p class="ending ${tone(run)}">${sign}${endingLabel(run)}</p>`;
}
