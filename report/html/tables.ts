import { type Content, type Markup, markup } from "../markup.ts";

/** A table in a frame that scrolls. On a narrow screen each row becomes a block. */
export function drawList(columns: readonly string[], rows: Content): Markup {
  return markup`<div class="card list scroll" tabindex="0"><table>
    <thead><tr>${columns.map((name) => markup`<th scope="col">${name}</th>`)}</tr></thead><tbody>${rows}</tbody>
  </table></div>`;
}

/** A folded list of the names that have a description. */
export function drawGlossary(
  title: string,
  names: readonly string[],
  describe: (name: string) => string | undefined,
): Content {
  const terms = [...new Set(names)].flatMap((name) => {
    const description = describe(name);
    return description ? markup`<dt>${name}</dt><dd>${description}</dd>` : [];
  });
  return terms.length > 0 && markup`<details class="glossary"><summary>${title}</summary><dl>${terms}</dl></details>`;
}
