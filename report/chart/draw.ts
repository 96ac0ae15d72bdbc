import type { AnyStateMachine } from "xstate";
import { drawingFont } from "../drawing-text.ts";
import { type Content, Markup, markup } from "../markup.ts";
import { type Chart, chartOf, hidesName } from "../statechart.ts";
import { type Arrow, layOut, type Placed, type Point, SIZES } from "./layout.ts";
import { themeStyle } from "./theme.ts";

export const chartStyle = `
.chart text { font: ${SIZES.note}px ${drawingFont}; fill: var(--soft); }
.chart .name { font-size: ${SIZES.name}px; font-weight: 600; fill: var(--ink); }
.chart rect { fill: var(--paper); stroke: var(--stroke); }
.chart .compound > rect, .chart .parallel > rect { fill: var(--shade); fill-opacity: .6; stroke-opacity: .6; }
.chart .root > rect { fill: var(--paper); fill-opacity: 1; stroke: none; }
.chart .region > rect { stroke-dasharray: 6 4; }
.chart path { fill: none; stroke: var(--stroke); }
.chart polygon, .chart circle { fill: var(--stroke); }`;

const pair = ([x, y]: Point): string => `${Math.round(x)},${Math.round(y)}`;

function lines(texts: readonly string[], [x, y]: Point): Content {
  return texts.map(
    (text, index) => markup`<text x="${Math.round(x)}" y="${Math.round(y + 11 + index * SIZES.line)}">${text}</text>`,
  );
}

function drawState({ state, box, children }: Placed, role: string): Markup {
  const [x, y] = [Math.round(box.x), Math.round(box.y)];
  const named = role !== " root" || !hidesName(state);
  const border = (inset: number): Markup =>
    markup`<rect x="${x + inset}" y="${y + inset}" width="${Math.round(box.width) - 2 * inset}" height="${Math.round(box.height) - 2 * inset}" rx="${8 - inset}"/>`;
  return markup`<g class="${state.type}${role}" data-state="${state.id}">
    ${border(0)}${state.type === "final" && border(3)}
    ${named && markup`<text class="name" x="${x + SIZES.padding}" y="${y + 18}">${state.name}</text>`}
    ${lines(state.notes, [x + SIZES.padding, y + 23])}
    ${children.map((child) => drawState(child, state.type === "parallel" ? " region" : ""))}
  </g>`;
}

function drawArrow({ curve, tip, labels, labelAt, initial }: Arrow): Markup {
  const [start = tip, ...rest] = curve;
  const [x, y] = curve.at(-1) ?? tip;
  const [dx, dy] = [(tip[1] - y) * 0.42, (x - tip[0]) * 0.42];
  return markup`<path d="M${pair(start)}C${rest.map(pair).join(" ")}"/>
    <polygon points="${pair(tip)} ${pair([x + dx, y + dy])} ${pair([x - dx, y - dy])}"/>
    ${initial && markup`<circle cx="${Math.round(start[0])}" cy="${Math.round(start[1]) - 2}" r="4"/>`}
    ${lines(labels, labelAt)}`;
}

/** A statechart as an `<svg>` that needs `chartStyle`. Each state is a group with its ID in `data-state`. */
export async function drawChart(chart: Chart, style?: Markup): Promise<Markup> {
  const { size, root, arrows } = await layOut(chart);
  const [width, height] = [Math.ceil(size.width), Math.ceil(size.height)];
  return markup`<svg xmlns="http://www.w3.org/2000/svg" class="chart" role="img" aria-label="Statechart of ${chart.root.name}" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
    ${style}${drawState(root, " root")}${arrows.map(drawArrow)}
  </svg>`;
}

/** A machine as an SVG file that carries its own styles. */
export async function chartFile(machine: AnyStateMachine): Promise<string> {
  const svg = await drawChart(chartOf(machine), new Markup(`<style>${themeStyle}${chartStyle}\n</style>`));
  return `${svg.source.replace(/<(g|path) /g, "\n<$1 ")}\n`;
}
