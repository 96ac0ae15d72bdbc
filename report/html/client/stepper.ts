// Opens a run and moves through it, by button, key, click and address.
import { showAddress, targetOf } from "./address.ts";
import { addChart } from "./charts.ts";
import { revealLink } from "./choices.ts";
import type { Actor, Playback, StepperData, StepperRun } from "./data.ts";
import { part, picture, setText } from "./dom.ts";
import { showFields, showOnlyChanges } from "./ledger.ts";
import { showProgram } from "./program.ts";
import { pinEdges, revealInPage, revealInPanels } from "./reveal.ts";

/** Also selects the command, so that the reader can copy it where the page may not use the clipboard. */
export async function copyCommand(): Promise<void> {
  getSelection()?.selectAllChildren(part("run-command"));
  try {
    await navigator.clipboard.writeText(part("run-command").textContent ?? "");
    setText("copy", "Copied");
  } catch {
    setText("copy", "Selected: copy it by hand");
  }
}

export function showPosition({ captions }: Playback, step: number): void {
  setText("position", `Step ${step} of ${captions.length}`);
  setText("caption", captions[step - 1] ?? "The start. Press Next or choose a step.");
  for (const id of ["first", "back"]) part(id).setAttribute("aria-disabled", String(step === 0));
  for (const id of ["next", "last"]) part(id).setAttribute("aria-disabled", String(step === captions.length));
  for (const row of part("sequence").querySelectorAll<SVGElement>("[data-step]")) {
    row.classList.toggle("current", row.dataset.step === String(step));
  }
  for (const words of part("sequence").querySelectorAll<SVGElement>("[data-at]")) {
    words.classList.toggle("now", words.dataset.at === String(step));
  }
}

/** Fills the stepper with one run. Returns a function that moves it to the nearest step that it has, and returns that. */
export function openRun(run: StepperRun, data: StepperData): (step: number) => number {
  const playback = data.playbacks[run.playback] as Playback;
  const { suite, property, role, explanation, command, warning } = run;
  const texts = { suite, property, explanation, command, warning, heading: playback.heading };
  const { means, cure } = data.meanings[run.meaning] ?? {};
  for (const [id, text] of Object.entries({ ...texts, means, cure })) setText(`run-${id}`, text);
  setText("copy", "Copy");
  for (const link of document.querySelectorAll("a[aria-current]")) link.removeAttribute("aria-current");
  document.querySelector(`a[href="${run.link}"]`)?.setAttribute("aria-current", "true");
  part("explorer").dataset.role = role;
  part("ledger").hidden = playback.fields.length === 0;
  part("program").hidden = playback.program === undefined;
  const id = `diagram-${playback.diagram}`;
  const diagram = picture(id);
  diagram.addEventListener("scroll", () => pinEdges(diagram));
  part("sequence").replaceChildren(diagram, part(id).querySelector(".ending")?.cloneNode(true) ?? "");
  part("machines").replaceChildren();
  const pictures = new Map(data.charts[run.charts]);
  const actorsOf = (name: string): Actor[] => playback.actors.filter(({ machine }) => machine === name);
  const machines = new Set(playback.actors.map(({ machine }) => machine));
  const movers = [...machines].map((name) => addChart(actorsOf(name), pictures.get(name)));
  return (wanted) => {
    const step = Math.max(0, Math.min(playback.captions.length, wanted));
    showPosition(playback, step);
    showFields(playback, step);
    if (playback.program) showProgram(playback.program, step);
    for (const move of movers) move(step);
    revealInPanels();
    return step;
  };
}

export function listen(move: (to: (step: number) => number) => void): void {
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
    // From now on, Home and End step too.
    if (!target.closest("#explorer")) part("explorer").focus({ preventScroll: true });
    move(to);
  });
  part("sequence").addEventListener("click", ({ target }) => {
    const row = target instanceof Element && target.closest("[data-step]");
    if (row) move(() => Number(row.getAttribute("data-step")));
  });
}

export function startStepper(): void {
  const data: StepperData = JSON.parse(part("data").textContent ?? "");
  const first = data.runs[0] as StepperRun;
  let [run, step, show] = [first, 0, openRun(first, data)];
  const open = (chosen: StepperRun, at: number): void => {
    [run, show] = [chosen, openRun(chosen, data)];
    step = show(at);
  };
  const followAddress = (): void => {
    if (location.hash === "") open(first, 0);
    if (location.hash === "#explorer") showAddress(run, step);
    const target = targetOf(location.hash, data.runs);
    setText("lost-link", target?.run ? "" : target?.notice);
    setText("other-run", target?.run && target.notice);
    if (target === undefined) return;
    if (target.run === undefined) {
      scrollTo(0, 0);
      return;
    }
    open(target.run, target.step);
    revealLink(document.querySelector("a[aria-current]"));
    part("explorer").focus({ preventScroll: true });
    part("explorer").scrollIntoView();
    if (step > 0) revealInPage();
    // An address for other steps is kept, so that its notice survives a reload.
    if (!target.notice) showAddress(run, step);
  };
  listen((to) => {
    step = show(to(step));
    revealInPage();
    showAddress(run, step);
  });
  part("copy").addEventListener("click", copyCommand);
  part("all-fields").addEventListener("click", () => showOnlyChanges(false));
  window.addEventListener("hashchange", followAddress);
  // A link to the address that is already open changes no hash.
  document.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")?.hash === location.hash) followAddress();
  });
  show(0);
  followAddress();
}
