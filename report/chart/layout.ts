import type { Viz } from "@viz-js/viz";
import { z } from "zod";
import { textWidth } from "../drawing-text.ts";
import { type Chart, type ChartState, hidesName, statesOf } from "../statechart.ts";

export type Point = readonly [x: number, y: number];

export interface Box {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export interface Arrow {
  /** A start, then three points for each cubic curve. */
  readonly curve: readonly Point[];
  readonly tip: Point;
  readonly labels: readonly string[];
  /** The top left corner of the labels. */
  readonly labelAt: Point;
  /** Leads from the dot that marks an initial state. */
  readonly initial: boolean;
}

export interface Placed {
  readonly state: ChartState;
  readonly box: Box;
  readonly children: readonly Placed[];
}

export interface Layout {
  readonly size: Box;
  readonly root: Placed;
  readonly arrows: readonly Arrow[];
}

/** In pixels: the fonts of names and notes, the height of a line, and the padding of a state. */
export const SIZES = { name: 13, note: 11, line: 14, padding: 10 } as const;

const ROOT = "s0";

const widest = (lines: readonly string[]): number => Math.max(0, ...lines.map((line) => textWidth(line, SIZES.note)));
const spacer = (width: number, height: number): string =>
  `<<table border="0" fixedsize="true" width="${width}" height="${height}"><tr><td></td></tr></table>>`;

function stateDot(state: ChartState, names: ReadonlyMap<string, string>): string {
  const name = names.get(state.id);
  const width = Math.max(Math.ceil(textWidth(state.name, SIZES.name) * 1.08), widest(state.notes)) + 2 * SIZES.padding;
  const height = 28 + state.notes.length * SIZES.line + (state.notes.length > 0 ? 3 : 0);
  if (state.children.length === 0) return `${name} [width=${width / 72} height=${height / 72}]`;
  const dot = state.initial === undefined ? "" : `start_${name} [shape=point width=0.1]`;
  const children = state.children.map((child) => stateDot(child, names)).join("\n");
  const frame = name === ROOT && hidesName(state) ? "margin=6" : `label=${spacer(width, height - 10)} margin=14`;
  return `subgraph cluster_${name} { ${frame}\n${dot}\n${children} }`;
}

/** Graphviz joins only plain nodes, so an edge of a nested state goes to a node inside it and is cut at the border. */
function endOf(state: ChartState, end: "head" | "tail", names: ReadonlyMap<string, string>): string {
  const child =
    state.children.filter(({ type }) => type !== "history").at(end === "head" ? 0 : -1) ?? state.children[0];
  if (child === undefined) return `${names.get(state.id)}`;
  return end === "head" && state.initial !== undefined ? `start_${names.get(state.id)}` : endOf(child, end, names);
}

function contains(outer: ChartState, inner: ChartState): boolean {
  return outer === inner || outer.children.some((child) => contains(child, inner));
}

/**
 * The chart in Graphviz's language. It holds only sizes and generated names, so no user's text reaches the parser.
 * A large chart gets fewer rounds of optimisation, or its layout would take a minute.
 */
function toDot({ root, edges }: Chart, names: ReadonlyMap<string, string>): string {
  const states = new Map(statesOf(root).map((state) => [state.id, state]));
  const cut = (state: ChartState, end: string): string =>
    state.children.length > 0 ? `l${end}=cluster_${names.get(state.id)}` : "";
  const initials = [...states.values()].flatMap(({ id, initial }) => {
    const first = states.get(initial ?? "");
    return first ? `start_${names.get(id)} -> ${endOf(first, "head", names)} [weight=4 ${cut(first, "head")}]` : [];
  });
  const transitions = edges.flatMap(({ from, to, labels }, index) => {
    const [tail, head] = [states.get(from), states.get(to)];
    if (!tail || !head) return [];
    const label = spacer(widest(labels) + 12, labels.length * SIZES.line);
    const options = `id=${index} label=${label} ${cut(tail, "tail")} ${cut(head, "head")}`;
    const source = endOf(tail, "tail", names);
    // Invisible edges to the top of the nested state that is entered keep the label outside it, clear of its children.
    const entered = [...states.values()].find((state) => contains(state, head) && !contains(state, tail)) ?? head;
    const tops = entered === head ? [] : entered.initial === undefined ? entered.children : [entered];
    const above = tops.map((top) => `${source} -> ${endOf(top, "head", names)} [style=invis weight=0]`);
    return [`${source} -> ${endOf(head, "head", names)} [${options}]`, ...above];
  });
  return `digraph { compound=true newrank=true labeljust=l nodesep=0.18 ranksep=0.24 ${edges.length > 60 ? "nslimit=2 mclimit=0.2" : ""}
    node [shape=box fixedsize=true label=""] edge [arrowsize=0.7]
    ${stateDot(root, names)}\n${[...initials, ...transitions].join("\n")} }`;
}

const text = z.string().optional();
const laidOut = z.object({
  bb: z.string(),
  objects: z.array(z.object({ name: z.string(), bb: text, pos: text, width: text, height: text })),
  edges: z.array(z.object({ id: text, pos: text, lp: text, style: text })).default([]),
});
type LaidOut = z.infer<typeof laidOut>;

function pointOf(pair = ""): Point {
  const [x = 0, y = 0] = pair.replace("e,", "").split(",").map(Number);
  return [x, y];
}

function boxOf(object: LaidOut["objects"][number] | undefined): Box {
  if (object?.bb !== undefined) {
    const [left = 0, a = 0, right = 0, b = 0] = object.bb.split(",").map(Number);
    return { x: left, y: Math.min(a, b), width: right - left, height: Math.abs(a - b) };
  }
  const [x, y] = pointOf(object?.pos);
  const [width, height] = [Number(object?.width) * 72, Number(object?.height) * 72];
  return { x: x - width / 2, y: y - height / 2, width, height };
}

function arrowOf({ id, pos, lp }: LaidOut["edges"][number], chart: Chart): Arrow[] {
  const [tip, ...curve] = (pos?.split(" ") ?? []).map((pair) => pointOf(pair));
  const labels = chart.edges[Number(id)]?.labels ?? [];
  const [x, y] = pointOf(lp);
  const labelAt: Point = [x - widest(labels) / 2 - 2, y - (labels.length * SIZES.line) / 2];
  return tip ? [{ curve, tip, labels, labelAt, initial: labels.length === 0 }] : [];
}

let graphviz: Promise<Viz> | undefined;

/** Places the states and routes the transitions with Graphviz, which is loaded on first use. */
export async function layOut(chart: Chart): Promise<Layout> {
  graphviz ??= import("@viz-js/viz").then(({ instance }) => instance());
  const names = new Map(statesOf(chart.root).map(({ id }, index) => [id, `s${index}`]));
  const output = (await graphviz).renderString(toDot(chart, names), { format: "json0", yInvert: true });
  const { bb, objects, edges } = laidOut.parse(JSON.parse(output));
  const byName = new Map(objects.map((object) => [object.name.replace("cluster_", ""), object]));
  const place = (state: ChartState): Placed => ({
    state,
    box: boxOf(byName.get(`${names.get(state.id)}`)),
    children: state.children.map(place),
  });
  const arrows = edges.flatMap((edge) => (edge.style === "invis" ? [] : arrowOf(edge, chart)));
  const size = boxOf({ name: "graph", bb });
  // Graphviz lets a label stick out of its cluster, and so out of the picture.
  const width = Math.max(size.width, ...arrows.map(({ labelAt, labels }) => labelAt[0] + widest(labels)));
  return { size: { ...size, width }, root: place(chart.root), arrows };
}
