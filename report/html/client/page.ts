// Starts the page, and keeps its theme.
import { choose } from "./choices.ts";
import { part } from "./dom.ts";
import { startStepper } from "./stepper.ts";

/** Shows the chosen theme and keeps it, or else shows the one that was kept. */
export function showTheme(chosen?: string): void {
  const { dataset } = document.documentElement;
  try {
    if (chosen) localStorage.setItem("stopcheck-theme", chosen);
    dataset.theme = localStorage.getItem("stopcheck-theme") ?? "";
  } catch {
    // A sandboxed page has no storage, so there the choice lasts until a reload.
    dataset.theme = chosen ?? "";
  }
}

/** Runs before the body is read, so that the page never shows in the wrong theme. */
export function startPage(): void {
  document.documentElement.classList.add("scripted");
  showTheme();
  document.addEventListener("input", () => choose({}));
  window.addEventListener("popstate", () => choose(history.state));
  document.addEventListener("DOMContentLoaded", () => {
    const isDark = (): boolean => getComputedStyle(document.documentElement).colorScheme === "dark";
    part("theme").addEventListener("click", () => showTheme(isDark() ? "light" : "dark"));
    choose(history.state);
    if (document.querySelector("#explorer")) startStepper();
  });
}
