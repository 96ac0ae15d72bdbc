// Scrolls the stepper's panels, and the page if it must, so that the current step can be seen.
import { part } from "./dom.ts";
import { showOnlyChanges } from "./ledger.ts";

/** The least scroll that brings a span into a window. Of a span that does not fit, the start is shown. */
export function distance(start: number, end: number, from: number, to: number): number {
  return Math.min(start - from, Math.max(0, end - to));
}

export function revealStep(frame: Element): void {
  const [row, bar] = [".current .band", ".current .bar"].map((it) => frame.querySelector(it)?.getBoundingClientRect());
  const { top, bottom, x, right } = frame.getBoundingClientRect();
  const left = x + (frame.querySelector(".margin > rect")?.getBoundingClientRect().width ?? 0);
  if (!row || !bar) {
    frame.scrollTo(0, 0);
    return;
  }
  // The names of the lanes cover the top of the frame.
  frame.scrollTop += distance(row.top, row.bottom + 6, top + 36, bottom);
  const labels = [...frame.querySelectorAll(".message.now text")].map((label) => label.getBoundingClientRect());
  const edges = [bar, ...labels].flatMap((box) => [box.left, box.right]);
  frame.scrollLeft += distance(Math.min(...edges) - 12, Math.max(...edges) + 12, left, right);
  const moved = frame.querySelector(".current .bar")?.getBoundingClientRect() ?? bar;
  frame.scrollLeft += distance(moved.left - 12, moved.right + 12, left, right);
}

/** Keeps the names of the lanes at the top of a diagram's frame, and the steps' numbers at its left. */
export function pinEdges(frame: Element): void {
  const svg = frame.querySelector("svg");
  const scale = (svg?.clientHeight ?? 0) / (svg?.viewBox.baseVal.height ?? 1) || 1;
  frame.querySelector(".heads")?.setAttribute("transform", `translate(0 ${frame.scrollTop / scale})`);
  frame.querySelector(".margin")?.setAttribute("transform", `translate(${frame.scrollLeft / scale})`);
}

export function revealChanges(frame: Element): void {
  const rows = [...frame.querySelectorAll(".changed")];
  const [first, last] = [rows[0], rows.at(-1)];
  if (!first || !last) return;
  // The caption of a table covers the top of the frame.
  const caption = first.closest("table")?.caption?.offsetHeight ?? 0;
  const span = (): [number, number] => [
    first.getBoundingClientRect().top - caption,
    last.getBoundingClientRect().bottom,
  ];
  showOnlyChanges(span()[1] - span()[0] > frame.clientHeight);
  const { top, bottom } = frame.getBoundingClientRect();
  frame.scrollTop += distance(...span(), top, bottom);
}

export function revealLine(frame: Element): void {
  const line = frame.querySelector("mark")?.getBoundingClientRect();
  const caption = frame.querySelector("figcaption")?.offsetHeight ?? 0;
  if (!line) return;
  const { top, bottom } = frame.getBoundingClientRect();
  const room = Math.max(0, bottom - top - caption - line.height);
  frame.scrollTop += line.top - (top + caption + room / 2);
}

export function revealInPanels(): void {
  const diagram = part("sequence").firstElementChild;
  if (diagram) {
    revealStep(diagram);
    pinEdges(diagram);
  }
  revealChanges(part("fields"));
  revealLine(part("source"));
}

/** Moves the page only if some part of the step is out of sight, and never away from a reader of the statecharts. */
export function revealInPage(): void {
  const charts = part("machines").getBoundingClientRect();
  if (charts.top < innerHeight / 2 && charts.bottom > innerHeight / 2) return;
  const controls = part("controls").getBoundingClientRect();
  const marks = [...part("stage").querySelectorAll(".current .band, .changed, mark, #waiting li")];
  const boxes = marks.map((mark) => mark.getBoundingClientRect());
  if (boxes.every(({ top, bottom }) => top >= controls.bottom && bottom <= innerHeight)) return;
  const stage = part("stage").getBoundingClientRect();
  scrollBy(0, distance(stage.top, stage.bottom + 8, controls.height, innerHeight));
}
