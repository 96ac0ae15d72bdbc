// The statecharts below the sequence diagram.
import type { Actor } from "./data.ts";
import { changesAt, make, part, picture, valueAt } from "./dom.ts";

/** One machine's chart with a button for each of its actors. Returns the function that moves it to a step. */
export function addChart(actors: readonly Actor[], number: number | undefined): (step: number) => void {
  const frame = picture(`chart-${number}`);
  const buttons = actors.map(({ name }) => make("button", "", name));
  const now = make("p", "active-states");
  const card = make("div", "card machine", make("div", "tabs", ...buttons), now, frame);
  card.style.setProperty("--width", frame.style.getPropertyValue("--width"));
  part("machines").append(card);
  let at = 0;
  const choose = (chosen: number): void => {
    const changes = actors[chosen]?.changes ?? [];
    const [active, before] = [valueAt(changes, at) ?? [], valueAt(changes, Math.max(at - 1, 0)) ?? []];
    for (const [index, button] of buttons.entries()) {
      button.setAttribute("aria-pressed", String(index === chosen));
      button.classList.toggle("moved", changesAt(actors[index]?.changes ?? [], at));
    }
    for (const state of frame.querySelectorAll("[data-state]")) {
      const id = state.getAttribute("data-state") ?? "";
      state.classList.toggle("active", active.includes(id));
      state.classList.toggle("entered", active.includes(id) && !before.includes(id));
    }
    const leaves = active.filter(
      (id) => !frame.querySelector(`[data-state="${CSS.escape(id)}"]:is(.compound,.parallel)`),
    );
    now.textContent =
      leaves.length > 0 ? `In ${leaves.map((id) => id.replace(/^[^.]*\./, "")).join(", ")}` : "Not running";
  };
  for (const [index, button] of buttons.entries()) button.addEventListener("click", () => choose(index));
  return (step) => {
    at = step;
    const lastMoves = actors.map(({ changes }) => changes.findLast(([from]) => from <= step)?.[0] ?? 0);
    choose(lastMoves.indexOf(Math.max(...lastMoves)));
  };
}
