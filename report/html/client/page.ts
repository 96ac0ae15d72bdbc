// The controls outside the stepper.

export function switchTheme(): void {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
  try {
    localStorage.setItem("stopcheck-theme", root.dataset.theme);
  } catch {
    // A sandboxed page has no storage, so there the choice lasts until a reload.
  }
}

export function keptTheme(): string {
  try {
    return localStorage.getItem("stopcheck-theme") ?? "";
  } catch {
    return "";
  }
}

export function filterVerdicts(): void {
  const words = document.querySelector<HTMLInputElement>("#filter")?.value.toLowerCase().split(/\s+/) ?? [];
  const rows = [...document.querySelectorAll<HTMLElement>("#verdicts tbody tr")];
  for (const row of rows) {
    const text = [...row.children].map((cell) => cell.textContent?.toLowerCase()).join(" ");
    row.hidden = !words.every((word) => text.includes(word));
  }
  const anyShown = rows.some((row) => !row.hidden);
  document.querySelector("#no-match")?.toggleAttribute("hidden", anyShown);
}

export function showHeatMap(): void {
  const chosen = document.querySelector<HTMLInputElement>("#matrix input:checked")?.value;
  for (const map of document.querySelectorAll<HTMLElement>("[data-map]")) map.hidden = map.dataset.map !== chosen;
}

/** Runs before the body is read, so that the page never shows in the wrong theme. */
export function startPage(): void {
  document.documentElement.classList.add("scripted");
  document.documentElement.dataset.theme = keptTheme();
  document.addEventListener("DOMContentLoaded", () => {
    document.querySelector("#theme")?.addEventListener("click", switchTheme);
    document.querySelector("#filter")?.addEventListener("input", filterVerdicts);
    document.querySelector("#matrix")?.addEventListener("change", showHeatMap);
    showHeatMap();
  });
  // The browser may restore the reader's last choice of a map after the page has loaded.
  window.addEventListener("pageshow", showHeatMap);
}
