// The panel with a program's source and with what it is waiting for.
import type { Excerpt } from "../../drawn-run.ts";
import type { ProgramPlayback } from "./data.ts";
import { make, part } from "./dom.ts";

export function drawExcerpt(place: string, remark: string, excerpt: Excerpt | undefined): HTMLElement {
  const caption = make("figcaption", "", make("b", "", place), ` ${remark}`);
  if (!excerpt) return make("figure", "", caption, make("p", "soft", "Its source is not in this page."));
  const lines = excerpt.lines.map((text, index) => {
    const number = excerpt.first + index;
    const code = make("code", "", number === excerpt.marked ? make("mark", "", text) : text);
    return make("div", "line", make("span", "soft", String(number)), code);
  });
  return make("figure", "", caption, ...lines);
}

/** A step that ran none of the user's lines shows those at which the program waits. */
export function showProgram({ steps, excerpts }: ProgramPlayback, step: number): void {
  const { places = [], waiting = [], waitsAt = [] } = steps[step] ?? {};
  const [shown, remark] = places.length > 0 ? [places, "has a part in this step"] : [waitsAt, "is where it waits"];
  const byPlace = new Map(excerpts);
  const figures = shown.map((place) => drawExcerpt(place, remark, byPlace.get(place)));
  const nothing = step === 0 ? "The program has not started." : "No line of yours has a part in this step.";
  part("source").replaceChildren(...(figures.length > 0 ? figures : [make("p", "soft", nothing)]));
  part("source").classList.toggle("waits", places.length === 0);
  part("waiting").replaceChildren(...waiting.map((text) => make("li", "", text)));
  part("waiting").parentElement?.toggleAttribute("hidden", waiting.length === 0);
}
