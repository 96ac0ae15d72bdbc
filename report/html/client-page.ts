// Runs in the reader's browser. The page gets the source text of the functions in `pageScript`, so they may use only
// each other and the browser's globals.

function switchTheme(): void {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
}

function filterVerdicts(): void {
  const words = document.querySelector<HTMLInputElement>("#filter")?.value.toLowerCase().split(/\s+/) ?? [];
  const rows = [...document.querySelectorAll<HTMLElement>("#verdicts tbody tr")];
  for (const row of rows) {
    const text = [...row.children].map((cell) => cell.textContent?.toLowerCase()).join(" ");
    row.hidden = !words.every((word) => text.includes(word));
  }
  const anyShown = rows.some((row) => !row.hidden);
  document.querySelector("#no-match")?.toggleAttribute("hidden", anyShown);
}

function showHeatMap(): void {
  const chosen = document.querySelector<HTMLInputElement>("#matrix input:checked")?.value;
  for (const map of document.querySelectorAll<HTMLElement>("[data-map]")) map.hidden = map.dataset.map !== chosen;
}

/** Also selects the command, so that the reader can copy it where the page may not use the clipboard. */
function copyCommand(): void {
  const command = document.querySelector("#run-command");
  if (command) getSelection()?.selectAllChildren(command);
  navigator.clipboard?.writeText(command?.textContent ?? "").catch(() => {});
}

function startPage(): void {
  document.documentElement.classList.add("scripted");
  document.querySelector("#theme")?.addEventListener("click", switchTheme);
  document.querySelector("#filter")?.addEventListener("input", filterVerdicts);
  document.querySelector("#matrix")?.addEventListener("change", showHeatMap);
  document.querySelector("#copy")?.addEventListener("click", copyCommand);
  window.addEventListener("pageshow", showHeatMap);
}

export const pageScript = { start: startPage, helpers: [switchTheme, filterVerdicts, showHeatMap, copyCommand] };
