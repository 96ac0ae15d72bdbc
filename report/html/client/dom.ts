// The files in this folder run in the reader's browser. The page gets the source text of their exported functions, all
// in one scope (see ../script.ts). So a file exports every function, has no constants, and imports functions
// only from this folder, under their own names.
import type { Changes } from "./data.ts";

export function part(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (found === null) throw new Error(`The page has no #${id}.`);
  return found;
}

export function make(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** The style sheet hides an `.optional` element while a child of it has no text. */
export function setText(id: string, text = ""): void {
  part(id).textContent = text;
}

/** A copy of one of the page's pictures, which may shrink to fit, but not so far that it cannot be read. */
export function picture(id: string): HTMLElement {
  const frame = Object.assign(make("div", "scroll picture"), { tabIndex: 0 });
  const svg = document.querySelector(`#${id} svg`);
  if (svg) frame.append(svg.cloneNode(true));
  for (const size of ["width", "height"]) frame.style.setProperty(`--${size}`, `${svg?.getAttribute(size) ?? 0}px`);
  return frame;
}

export function valueAt<T>(changes: Changes<T>, step: number): T | undefined {
  return changes.findLast(([from]) => from <= step)?.[1];
}

export function changesAt(changes: Changes<unknown>, step: number): boolean {
  return step > 0 && changes.some(([from]) => from === step);
}
