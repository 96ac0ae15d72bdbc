// Runs in the reader's browser. The page gets the source text of the functions in `stepperScript`, so they may use
// each other and the browser's globals, and nothing else: no imported value, no constant of this module.

import type { Actor, Changes, Playback, StepperData, StepperRun } from "./stepper-data.ts";

function part(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (found === null) throw new Error(`The page has no #${id}.`);
  return found;
}

function make(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function valueAt<T>(changes: Changes<T>, step: number): T | undefined {
  return changes.findLast(([from]) => from <= step)?.[1];
}

function changesAt(changes: Changes<unknown>, step: number): boolean {
  return step > 0 && changes.some(([from]) => from === step);
}

/** A copy of one of the page's pictures, which may shrink to fit, but not so far that it cannot be read. */
function picture(id: string): HTMLElement {
  const frame = Object.assign(make("div", "scroll picture"), { tabIndex: 0 });
  const svg = document.querySelector(`#${id} svg`);
  if (svg) frame.append(svg.cloneNode(true));
  for (const size of ["width", "height"]) frame.style.setProperty(`--${size}`, `${svg?.getAttribute(size) ?? 0}px`);
  return frame;
}

function showFields({ fields }: Playback, step: number): void {
  const tables = [...new Set(fields.map(({ group }) => group))].map((group) => {
    const rows = fields
      .filter((field) => field.group === group)
      .map(({ name, changes }) => {
        const now = valueAt(changes, step) ?? "";
        if (!changesAt(changes, step)) return make("tr", "", make("th", "", name), make("td", "", now));
        const before = make("del", "", valueAt(changes, step - 1) ?? "");
        return make("tr", "changed", make("th", "", name), make("td", "", before, " → ", make("ins", "", now)));
      });
    return make("table", "", make("caption", "", group), make("tbody", "", ...rows));
  });
  part("fields").replaceChildren(...tables);
}

/** One machine's chart with a button for each of its actors. Returns the function that moves it to a step. */
function addChart(actors: readonly Actor[], number: number | undefined): (step: number) => void {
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

/** Fills the stepper with one run. Returns the function that moves it to a step. */
function openRun(run: StepperRun, playback: Playback, pictures: ReadonlyMap<string, number>): (step: number) => void {
  const { suite, property, role, explanation, command, warning } = run;
  const texts = { suite, property, explanation, command, warning, heading: playback.heading };
  for (const [id, text] of Object.entries(texts)) {
    part(`run-${id}`).textContent = text ?? "";
    part(`run-${id}`).closest(".optional")?.toggleAttribute("hidden", !text);
  }
  part("explorer").dataset.role = role;
  part("fields").parentElement?.toggleAttribute("hidden", playback.fields.length === 0);
  part("sequence").replaceChildren(picture(`diagram-${playback.diagram}`));
  part("machines").replaceChildren();
  const actorsOf = (name: string): Actor[] => playback.actors.filter(({ machine }) => machine === name);
  const machines = new Set(playback.actors.map(({ machine }) => machine));
  const charts = [...machines].map((name) => addChart(actorsOf(name), pictures.get(name)));
  return (step) => {
    part("position").textContent = `Step ${step} of ${playback.captions.length}`;
    part("caption").textContent = playback.captions[step - 1] ?? "The start. Press → or choose a step.";
    for (const id of ["first", "back"]) part(id).setAttribute("aria-disabled", String(step === 0));
    for (const id of ["next", "last"])
      part(id).setAttribute("aria-disabled", String(step === playback.captions.length));
    for (const row of part("sequence").querySelectorAll("[data-step]")) {
      row.classList.toggle("current", row.getAttribute("data-step") === String(step));
    }
    showFields(playback, step);
    for (const show of charts) show(step);
  };
}

/** Scrolls a long diagram within its own frame, and leaves the page where it is. */
function revealStep(): void {
  const frame = part("sequence").firstElementChild;
  const row = frame?.querySelector(".current")?.getBoundingClientRect();
  if (!frame) return;
  const { top, bottom } = frame.getBoundingClientRect();
  if (!row) frame.scrollTop = 0;
  else frame.scrollTop += Math.min(0, row.top - top - 40) + Math.max(0, row.bottom - bottom + 40);
}

function listen(move: (to: (step: number) => number) => void): void {
  const moves: [button: string, key: string, to: (step: number) => number][] = [
    ["first", "Home", () => 0],
    ["back", "ArrowLeft", (step) => step - 1],
    ["next", "ArrowRight", (step) => step + 1],
    ["last", "End", () => Number.POSITIVE_INFINITY],
  ];
  for (const [button, , to] of moves) part(button).addEventListener("click", () => move(to));
  document.addEventListener("keydown", (event) => {
    const to = moves.find(([, key]) => key === event.key)?.[2];
    const { target, altKey, ctrlKey, metaKey, shiftKey } = event;
    if (!to || altKey || ctrlKey || metaKey || shiftKey || !(target instanceof Element)) return;
    const elsewhere = !event.key.startsWith("Arrow") || target.closest("input, .scroll");
    if (elsewhere && !target.closest("#explorer")) return;
    event.preventDefault();
    move(to);
  });
  part("sequence").addEventListener("click", ({ target }) => {
    const row = target instanceof Element && target.closest("[data-step]");
    if (row) move(() => Number(row.getAttribute("data-step")));
  });
}

function startStepper(): void {
  const data: StepperData = JSON.parse(part("data").textContent ?? "");
  let [step, length, show] = [0, 0, (_: number): void => {}];
  const open = (hash: string, jump: boolean): void => {
    const run = data.runs[Number(/^#run-(\d+)$/.exec(hash)?.[1]) - 1];
    const playback = run && data.playbacks[run.playback];
    if (!run || !playback) return;
    [step, length, show] = [0, playback.captions.length, openRun(run, playback, new Map(data.charts[run.charts]))];
    show(step);
    for (const link of document.querySelectorAll("a[aria-current]")) link.removeAttribute("aria-current");
    document.querySelector(`a[href="${hash}"]`)?.setAttribute("aria-current", "true");
    if (!jump) return;
    part("explorer").focus({ preventScroll: true });
    part("explorer").scrollIntoView();
  };
  listen((to) => {
    step = Math.max(0, Math.min(length, to(step)));
    show(step);
    revealStep();
  });
  window.addEventListener("hashchange", () => open(location.hash, true));
  // A link to the run that is already open changes no hash.
  document.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")?.hash === location.hash) open(location.hash, true);
  });
  open("#run-1", false);
  open(location.hash, true);
}

export const stepperScript = {
  start: startStepper,
  helpers: [part, make, valueAt, changesAt, picture, showFields, addChart, openRun, revealStep, listen],
};
