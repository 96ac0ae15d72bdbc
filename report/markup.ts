import { printableLines } from "./terminal.ts";

/** Text that is already HTML or XML. Anything else that goes into `markup` is escaped. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

const entities: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Spells out, as `\u001b`, the characters that a document cannot show or XML cannot hold. */
export function legible(text: string): string {
  return printableLines(text).replace(/[\uFFFE\uFFFF]/g, (character) => `\\u${character.charCodeAt(0).toString(16)}`);
}

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === "string") return legible(content).replace(/[&<>"]/g, (mark) => entities[mark] ?? mark);
  if (typeof content === "number") return String(Math.round(content * 1000) / 1000);
  return content ? content.map(render).join("") : "";
}

/**
 * A template tag for HTML, SVG and XML. Values are safe as text and inside double-quoted attributes.
 * A line break in the template itself is dropped with the indentation after it.
 */
export function markup(parts: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return new Markup(parts.map((part, index) => part.replace(/\n */g, "") + render(values[index])).join(""));
}
