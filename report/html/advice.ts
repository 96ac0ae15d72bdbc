import { providers } from "../../models/provider/providers.ts";
import { namedPolicies } from "../../policies/all.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import type { Matrix } from "../matrix.ts";
import { meaningOf } from "../meanings.ts";
import { adviceColumns, adviceOf } from "../safest-designs.ts";
import { drawGlossary, drawList } from "./tables.ts";

export const adviceStyle = `
.advice .list { max-height: none; }
.advice .label { display: none; }
.advice .whole { display: inline-block; }
@media (max-width: 720px) {
  .advice :is(td, th) { width: 100%; }
  .advice .label { display: inline; }
}`;

/** A list of names that breaks only between them. */
const listed = (names = ""): Content =>
  names.split(/(?<=,) /).map((name) => markup`<span class="whole">${name}</span> `);

function drawChoice([provider, ...rest]: readonly string[]): Markup {
  const cells = rest.map(
    (text, index) =>
      markup`<td>${text && markup`<span class="soft label">${adviceColumns[index + 1]}: </span>${listed(text)}`}</td>`,
  );
  return markup`<tr><th scope="row">${listed(provider)}</th>${cells}</tr>`;
}

/** The answer that `stopcheck matrix` prints, with the meaning of each name in it. */
export function drawAdvice(matrix: Matrix): Markup {
  const { choices, notes } = adviceOf(matrix);
  const used = (kind: "policy" | "provider"): string[] => matrix.rows.map((row) => row[kind]);
  const knownProviders = new Map(Object.entries(providers));
  return markup`<div class="advice"><h2>The safest design for each provider</h2>
    ${choices.length > 0 && drawList(adviceColumns, choices.map(drawChoice))}
    ${notes.map((note) => markup`<p class="note">${note}</p>`)}
    ${drawGlossary("What each provider does", used("provider"), (name) => knownProviders.get(name)?.description)}
    ${drawGlossary("What each policy does", used("policy"), (name) => namedPolicies.get(name)?.description)}
    ${drawGlossary("What each property means", matrix.properties, (name) => meaningOf(name)?.means)}
  </div>`;
}
