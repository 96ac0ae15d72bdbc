import { clip, drawingFont, textWidth, wrapToPixels } from "../drawing-text.ts";
import type { DrawnRun } from "../drawn-run.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { endingLabel, type Message, type Moment, remarks, type Timeline, timelineOf } from "../timeline.ts";

export const sequenceStyle = `
.sequence text { font: 13px ${drawingFont}; fill: var(--ink); }
.sequence .lane rect { fill: var(--shade); stroke: var(--line); }
.sequence .lane text { font-weight: 600; text-anchor: middle; }
.sequence .lane line { stroke: var(--line); stroke-width: 2; }
.sequence .band { fill: transparent; }
.sequence .bar { fill: var(--paper); stroke: var(--ink); stroke-width: 1.5; }
.sequence .number { fill: var(--soft); text-anchor: end; }
.sequence .who { font-weight: 600; }
.sequence .message { color: var(--soft); pointer-events: none; }
.sequence .message path { fill: none; stroke: currentColor; stroke-width: 1.4; }
.sequence .message .head { fill: currentColor; stroke: none; }
.sequence .message text { font-size: 11px; fill: currentColor; paint-order: stroke; stroke: var(--paper); stroke-width: 3; stroke-opacity: .85; stroke-linejoin: round; }
.sequence .message .remark { font-weight: 700; }
.sequence .late, .sequence .copied { color: var(--warn); }
.sequence .late .route { stroke-width: 2.2; }
.sequence .lost { color: var(--bad); }
.sequence .copied .route, .sequence .lost .route { stroke-dasharray: 6 4; }
.sequence .flying .route { stroke-dasharray: 2 3; }
.sequence .cancel line { stroke: var(--ink); stroke-width: 2; stroke-dasharray: 8 4; }
.sequence .cancel rect { fill: var(--ink); }
.sequence .cancel text { font-size: 11px; font-weight: 700; fill: var(--paper); text-anchor: middle; }
.sequence .violation .band { fill: var(--bad); fill-opacity: .12; }
.sequence .violation .bar { fill: var(--bad); stroke: var(--bad); }
.sequence .ending { font-weight: 700; fill: var(--soft); }
.sequence .violation .ending { fill: var(--bad); }
.sequence .witness .ending { fill: var(--good); }
.sequence .loop { fill: none; stroke: var(--bad); stroke-width: 2; }`;

const [GUTTER, HEADER, SLOT, LINE, STORY, CANCEL] = [38, 40, 19, 17, 330, 24];

interface Row {
  readonly top: number;
  readonly height: number;
  readonly words: readonly string[];
}

interface Grid {
  readonly rows: readonly Row[];
  /** The distance between two lanes. */
  readonly gap: number;
  readonly x: (lane: string) => number;
  readonly y: (moment: Moment) => number;
  /** Where the steps' words begin. */
  readonly story: number;
  readonly bottom: number;
}

const tone = ({ role }: DrawnRun): string => (role === "error" ? "violation" : role);
const shown = (label: string): string => clip(label, 40);

function gridOf({ scenes }: DrawnRun, { lanes, messages, cancel }: Timeline): Grid {
  const remarked = new Set(messages.filter((message) => remarks(message).length > 0).map(({ ended }) => ended?.step));
  let bottom = HEADER;
  const rows = scenes.map(({ lane, text, places = [], hops }, step): Row => {
    const texts = [`${shown(lane)} ${clip(text, 300)}`, ...places.map((place) => `at ${clip(place, 200)}`)];
    const words = texts.flatMap((each) => wrapToPixels(each, 13, STORY - 16));
    const top = bottom + (step === cancel ? CANCEL : 0);
    const height = Math.max(hops.length * SLOT, words.length * LINE, SLOT) + (remarked.has(step) ? 22 : 14);
    bottom = top + height;
    return { top, height, words };
  });
  const labels = messages.map(({ label }) => textWidth(shown(label), 11) + 30);
  const names = lanes.map((lane) => textWidth(shown(lane), 14) + 28);
  const gap = [...labels, ...names].reduce((a, b) => Math.max(a, b), 110);
  const margin = names.reduce((a, b) => Math.max(a, b), 60) / 2;
  const x = (lane: string): number => Math.round(GUTTER + margin + lanes.indexOf(lane) * gap);
  const last = lanes.at(-1) ?? "";
  const loopsBack = messages.some(({ from, to }) => from === last && to === last);
  const y = ({ step, slot }: Moment): number => (rows[step]?.top ?? 0) + 19 + slot * SLOT;
  return { rows, gap, x, y, story: Math.round(x(last) + (loopsBack ? gap : margin + 8)), bottom };
}

/** An arrow curves down from the step that sent it to the step at which it ends, so racing messages cross. */
function drawMessage(message: Message, grid: Grid): { line: Markup; words: Markup } {
  const { sent, ended, fate } = message;
  const [origin, target] = [grid.x(message.from), grid.x(message.to)];
  const way = target < origin ? -1 : 1;
  const y1 = sent ? grid.y(sent) : HEADER;
  const y2 = ended ? grid.y(ended) + (origin === target && sent === ended ? 8 : 0) : y1 + 10;
  const arrives = fate === "delivered" || fate === "copied";
  const x1 = origin + way * 6;
  const x2 = arrives ? (origin === target ? x1 : target - way * 6) : Math.round(x1 + way * grid.gap * 0.4);
  const bend = origin === target && arrives ? x1 + 44 : Math.round((x1 + x2) / 2);
  const back = origin === target ? 1 : -way;
  const head = arrives
    ? markup`<path class="head" d="M${x2},${y2}l${back * 9},-4v8z"/>`
    : fate === "lost"
      ? markup`<path d="M${x2 - 5},${y2 - 5}l10,10m0,-10l-10,10"/>`
      : markup`<path d="M${x2},${y2}a3,3 0 1 0 ${way * 6},0a3,3 0 1 0 ${way * -6},0"/>`;
  const side = arrives ? back : way;
  const anchor = (direction: number): string => (direction > 0 ? "start" : "end");
  const remark = remarks(message).join(", ");
  const group = (content: Content): Markup =>
    markup`<g class="message ${ended ? fate : "flying"}${message.late && " late"}">${content}</g>`;
  return {
    line: group([markup`<path class="route" d="M${x1},${y1}C${bend},${y1} ${bend},${y2} ${x2},${y2}"/>`, head]),
    words: group([
      markup`<text x="${x1 + way * 5}" y="${y1 - 5}" text-anchor="${anchor(way)}">${shown(message.label)}</text>`,
      remark &&
        markup`<text class="remark" x="${x2 + side * 11}" y="${y2 + (arrives ? 14 : 4)}" text-anchor="${anchor(side)}">${remark}</text>`,
    ]),
  };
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
    <rect class="band" x="1" y="${row.top}" width="${grid.story + STORY - 2}" height="${row.height}" rx="5"/>
    <text class="number" x="${GUTTER - 8}" y="${row.top + 22}">${step + 1}</text>
    <rect class="bar" x="${grid.x(scene.lane) - 5}" y="${row.top + 9}" width="10" height="${Math.max(scene.hops.length, 1) * SLOT - 1}" rx="4"/>
    ${words}
  </g>`;
}

function drawCancel(row: Row | undefined, grid: Grid): Content {
  if (!row) return [];
  const y = row.top - CANCEL / 2;
  return markup`<g class="cancel">
    <line x1="4" x2="${grid.story + STORY - 4}" y1="${y}" y2="${y}"/>
    <rect x="4" y="${y - 9}" width="68" height="18" rx="9"/>
    <text x="38" y="${y + 4}">CANCEL</text>
  </g>`;
}

/** One run as an `<svg>` that needs `sequenceStyle`. Each step is a group with its number in `data-step`. */
export function drawSequence(run: DrawnRun): Markup {
  const timeline = timelineOf(run);
  const grid = gridOf(run, timeline);
  const [width, height] = [grid.story + STORY, grid.bottom + 30];
  const lanes = timeline.lanes.map((lane) => {
    const [x, half] = [grid.x(lane), Math.round(textWidth(shown(lane), 14) / 2) + 10];
    return markup`<g class="lane">
      <line x1="${x}" x2="${x}" y1="30" y2="${grid.bottom + 4}"/>
      <rect x="${x - half}" y="4" width="${2 * half}" height="26" rx="6"/><text x="${x}" y="21">${shown(lane)}</text>
    </g>`;
  });
  const messages = timeline.messages.map((message) => drawMessage(message, grid));
  const loopTop = grid.rows[run.loop ?? -1]?.top;
  const sign = { violation: "✕ ", error: "✕ ", witness: "✓ ", outdated: "" }[run.role];
  return markup`<svg class="sequence" role="group" aria-label="Sequence diagram" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
    ${lanes}${grid.rows.map((_, step) => drawStep(run, step, grid))}
    ${drawCancel(grid.rows[timeline.cancel], grid)}${messages.map(({ line }) => line)}${messages.map(({ words }) => words)}
    ${loopTop !== undefined && markup`<path class="loop" d="M12,${grid.bottom - 4}h-7V${loopTop + 8}h8m-4,-4l4,4l-4,4"/>`}
    <g class="${tone(run)}"><text class="ending" x="12" y="${grid.bottom + 22}">${sign}${endingLabel(run)}</text></g>
  </svg>`;
}
