import { groupBy } from "../../checker/support/group.ts";
import { isWrongOnPurpose } from "../../policies/all.ts";
import type { DrawnRow } from "../drawn-report.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import type { MatrixRow } from "../matrix.ts";
import { meaningOf } from "../meanings.ts";
import { rankedPolicies } from "../safest-designs.ts";
import { drawAdvice } from "./advice.ts";
import type { Link } from "./links.ts";
import { badge, signs } from "./verdicts.ts";

export const heatMapStyle = `
#maps { margin-top: 24px; }
.choices { display: flex; flex-wrap: wrap; gap: 6px; margin: 0 0 12px; padding: 0; border: 0; min-width: 0; }
.choices label { padding: 4px 10px 4px 6px; border: 1px solid var(--line); border-radius: 7px; background: var(--paper); cursor: pointer; font-size: 13px; }
.choices label:has(:checked) { border-color: var(--accent); background: var(--accent-wash); }
.map table { width: 100%; border-collapse: separate; border-spacing: 2px; font-size: 12px; }
.map th { padding: 0 6px; font-weight: 400; color: var(--soft); white-space: nowrap; }
.map th[scope$="group"] { font-weight: 600; color: var(--ink); }
.map :is(.policy, .retry) { position: sticky; left: 0; z-index: 1; padding: 0 2px; background: var(--paper); box-shadow: 0 0 0 2px var(--paper); }
.map .policy { width: 92px; min-width: 92px; max-width: 92px; white-space: normal; overflow-wrap: anywhere; }
.map .retry { left: 94px; width: 66px; }
.map .scroll { scroll-padding-left: 164px; }
.map thead .gap ~ th { padding: 0; text-align: center; }
.map td { min-width: 24px; height: 24px; padding: 0; border-radius: 4px; text-align: center; }
.map .gap { min-width: 4px; width: 4px; }
.map tbody::before { content: ""; display: table-row; height: 4px; }
.map .holds { background: var(--good-wash); color: var(--good); }
.map .violated { background: var(--heat); color: var(--heat-ink); }
.map :is(.passed, .inconclusive) { background: var(--warn-wash); color: var(--warn); }
.map a { display: block; line-height: 24px; border-radius: 4px; color: inherit; text-decoration: none; }
.map a:is(:hover, [aria-current]) { outline: 2px solid var(--ink); }
.map + .map { margin-top: 12px; }
.scripted .map { margin-top: 0; }`;

const faultsOf = ({ drop, duplicate }: MatrixRow): string =>
  "L".repeat(Math.min(drop, 9)) + "C".repeat(Math.min(duplicate, 9)) || "–";

/** The rows and columns that all the properties' maps share. */
interface Axes {
  readonly rows: readonly (readonly [policy: string, retries: readonly string[]])[];
  readonly columns: readonly (readonly [provider: string, faults: readonly string[]])[];
  readonly at: (...place: [policy: string, retry: string, provider: string, faults: string]) => DrawnRow | undefined;
}

function axesOf(matrix: readonly DrawnRow[], policies: readonly string[]): Axes {
  const rows = matrix.map(({ row }) => row);
  const axis = (outer: "policy" | "provider", inner: (row: MatrixRow) => string): [string, string[]][] =>
    [...groupBy(rows, (row) => row[outer])].map(([name, group]) => [name, [...new Set(group.map(inner))]]);
  const keyOf = (row: MatrixRow): string => [row.policy, row.retry, row.provider, faultsOf(row)].join("\n");
  const places = new Map(matrix.map((entry) => [keyOf(entry.row), entry]));
  return {
    rows: axis("policy", ({ retry }) => retry).sort(([a], [b]) => policies.indexOf(a) - policies.indexOf(b)),
    columns: axis("provider", faultsOf),
    at: (...place) => places.get(place.join("\n")),
  };
}

/** A cell's name for a screen reader, which would otherwise have only its sign. */
function cellName({ policy, retry, provider, drop, duplicate }: MatrixRow, property: string, verdict: string): string {
  const faults = [drop > 0 && `${drop} lost`, duplicate > 0 && `${duplicate} copied`].filter(Boolean);
  return `${[`${policy} on ${provider}`, `retry ${retry}`, ...faults].join(", ")}: ${property} ${verdict}`;
}

function drawCell(entry: DrawnRow | undefined, property: string, link: Link): Markup {
  const verdict = entry?.row.cells[property]?.verdict;
  if (!entry || !verdict) return markup`<td></td>`;
  const run = entry.runs.get(property);
  const name = cellName(entry.row, property, verdict);
  return run
    ? markup`<td class="${verdict}"><a href="${link(run)}" aria-label="${name}">${signs[verdict]}</a></td>`
    : markup`<td class="${verdict}" aria-label="${name}">${signs[verdict]}</td>`;
}

function drawMap(property: string, { rows, columns, at }: Axes, link: Link): Markup {
  const across = (draw: (provider: string, faults: readonly string[]) => Content): Content =>
    columns.map(([provider, faults]) => markup`<td class="gap"></td>${draw(provider, faults)}`);
  const body = rows.map(([policy, retries]) => {
    const name = markup`<th scope="rowgroup" class="policy" rowspan="${retries.length}">${policy}${isWrongOnPurpose(policy) && markup` <small class="wrong">wrong on purpose</small>`}</th>`;
    const lines = retries.map((retry, index) => {
      const cells = across((provider, faults) =>
        faults.map((fault) => drawCell(at(policy, retry, provider, fault), property, link)),
      );
      return markup`<tr>${index === 0 && name}<th scope="row" class="retry">${retry}</th>${cells}</tr>`;
    });
    return markup`<tbody>${lines}</tbody>`;
  });
  return markup`<table aria-label="${property}"><thead>
    <tr><td class="policy"></td><td class="retry"></td>${across((provider, faults) => markup`<th scope="colgroup" colspan="${faults.length}">${provider}</th>`)}</tr>
    <tr><th scope="col" class="policy">policy</th><th scope="col" class="retry">retry</th>${across((_, faults) => faults.map((fault) => markup`<th scope="col">${fault}</th>`))}</tr>
  </thead>${body}</table>`;
}

/** The safest designs, and then one map for each property: policies and retry modes down, providers and faults across. */
export function drawHeatMaps(matrix: readonly DrawnRow[], link: Link): Content {
  if (matrix.length === 0) return [];
  const properties = [...new Set(matrix.flatMap(({ row }) => Object.keys(row.cells)))];
  const whole = { properties, rows: matrix.map(({ row }) => row) };
  const axes = axesOf(matrix, rankedPolicies(whole));
  // A policy that lies about its calls looks good on other maps, so start on the one that exposes it.
  const first = Math.max(properties.indexOf("honest-status"), 0);
  const choices = properties.map((property, index) => {
    const verdicts = matrix.flatMap(({ row }) => row.cells[property]?.verdict ?? []);
    const proved = verdicts.filter((verdict) => verdict === "holds").length;
    return markup`<label><input type="radio" name="map" autocomplete="off" value="${index}"${index === first && " checked"}> ${property} <span class="soft">✓ ${proved}/${verdicts.length}</span></label>`;
  });
  const maps = properties.map(
    (property, index) => markup`<div class="card map" data-map="${index}">
      <h3>${property} <span class="soft">${meaningOf(property)?.means}</span></h3>
      <div class="scroll" tabindex="0">${drawMap(property, axes, link)}</div>
    </div>`,
  );
  return markup`<section id="matrix">${drawAdvice(whole)}<h2 id="maps">Every design, one property at a time</h2>
    <fieldset class="choices needs-script" aria-label="Property">${choices}</fieldset>
    <p class="legend"><span>${badge("holds")}</span><span>${badge("violated")} opens its counterexample</span>
      <span><b>–</b> no network fault</span><span><b>L</b> a message may be lost</span><span><b>C</b> a message may be copied</span></p>
    ${maps}
  </section>`;
}
