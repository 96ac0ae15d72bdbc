// The filter of the verdicts, and the choice of a heat map.

/** What the reader has typed in the filter, and the number of the chosen map. */
interface Choices {
  readonly filter?: string | undefined;
  readonly map?: string | undefined;
}

export function filterVerdicts(filter: string): void {
  const words = filter.toLowerCase().split(/\s+/);
  const rows = [...document.querySelectorAll<HTMLElement>("#verdicts tbody tr")];
  for (const row of rows) {
    const text = [...row.children].map((cell) => cell.textContent?.toLowerCase()).join(" ");
    row.hidden = !words.every((word) => text.includes(word));
  }
  const anyShown = rows.some((row) => !row.hidden);
  document.querySelector("#no-match")?.toggleAttribute("hidden", anyShown);
}

/**
 * Makes these choices, and keeps the others as their controls have them. The browser's history stores all of them,
 * so that Back and a reload bring back both the controls and what they select.
 */
export function choose(choices: Choices | null): void {
  const box = document.querySelector<HTMLInputElement>("#filter");
  const buttons = [...document.querySelectorAll<HTMLInputElement>("#matrix input")];
  const { filter = box?.value ?? "", map = buttons.find(({ checked }) => checked)?.value } = choices ?? {};
  if (box && box.value !== filter) box.value = filter;
  filterVerdicts(filter);
  // The file may have been written again since, with fewer maps.
  const button = buttons.find(({ value }) => value === map) ?? buttons[0];
  if (button) button.checked = true;
  for (const each of document.querySelectorAll<HTMLElement>("[data-map]"))
    each.hidden = each.dataset.map !== button?.value;
  history.replaceState({ filter, map }, "");
}

/** Brings a run's link into view in its list, or in its property's map. */
export function revealLink(link: Element | null): void {
  choose({ map: link?.closest<HTMLElement>("[data-map]")?.dataset.map });
  link?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
