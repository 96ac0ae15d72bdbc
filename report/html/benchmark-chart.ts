import { CREDIT } from "../../acpb/figures.ts";
import { descriptionOf, isWrong, measurementNotes } from "../../acpb/meanings.ts";
import { type Measure, measures } from "../../acpb/summary.ts";
import type { Benchmark, Figures } from "../files/benchmark.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { drawGlossary } from "./tables.ts";

export const benchmarkStyle = `
.panels { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 540px), 1fr)); gap: 12px; margin: 12px 0; }
.panel h3 { margin: 0; text-transform: capitalize; }
.panel .note { margin: 0 0 6px; }
.panel table { width: 100%; font-size: 13px; }
.panel :is(th, td) { padding: 1px 7px; white-space: nowrap; }
.panel tbody th { font-weight: 400; white-space: normal; overflow-wrap: anywhere; }
.panel thead th { color: var(--soft); font-size: 12px; font-weight: 400; }
.panel .plot { width: 34%; min-width: 100px; padding: 0 14px; }
.panel .scale { display: flex; justify-content: space-between; }
.track { position: relative; height: 24px; border-inline: 1px solid var(--line); }
.track i { position: absolute; }
.track .axis { inset: 12px 0 auto; border-top: 1px solid var(--line); }
.track .range { top: 10px; height: 5px; background: var(--accent); opacity: .35; }
.dot { display: inline-block; width: 11px; height: 11px; border: 2px solid var(--accent); border-radius: 50%; }
.dot.best { background: var(--paper); }
.dot.worst { background: var(--accent); }
.dot.published { width: 15px; height: 15px; border-color: var(--warn); border-radius: 0; rotate: 45deg; }
.track .dot { top: 12px; translate: -50% -50%; }
.panel .unfit :is(.figure, .track) { opacity: .6; }
@media (max-width: 640px) {
  .panel tr { display: flex; flex-wrap: wrap; align-items: baseline; }
  .panel tr > :first-child { flex: 1; padding: 0; }
  .panel .figure { width: 21%; padding: 0; font-size: 12px; }
  .panel .plot { width: 100%; order: 1; padding: 0 10px; }
  .panel thead .plot { display: none; }
  .panel tbody tr { padding: 4px 0 2px; border-top: 1px solid var(--line); }
}`;

/** The policies that are wrong on purpose come last. */
function policiesOf({ published, worst, ownPolicies }: Benchmark): string[] {
  const names = [...new Set([...published, ...worst].map(({ policy }) => policy))];
  return names.sort((a, b) => Number(isWrong(a, ownPolicies)) - Number(isWrong(b, ownPolicies)));
}

function drawPanel({ column, name, meaning }: Measure, benchmark: Benchmark): Markup {
  const { published, best, worst, ownPolicies } = benchmark;
  const all = [...published, ...worst, ...best];
  const largest = Math.max(0, ...all.map((row) => row[column] ?? 0));
  const top = largest <= 1 ? Math.max(Math.ceil(largest * 4), 1) / 4 : Math.ceil(largest);
  const kinds: Record<string, Figures> = worst.length > 0 ? { published, best, worst } : { published };
  const series = Object.entries(kinds).filter(([, rows]) => rows.length > 0);
  const percent = (value: number): number => (Math.min(value, top) / top) * 100;
  const row = (policy: string): Markup => {
    const of = (rows: Figures): number | null | undefined => rows.find((other) => other.policy === policy)?.[column];
    const ends = [of(best), of(worst)].flatMap((value) => (value === undefined ? [] : percent(value ?? top)));
    const range =
      ends.length === 2 &&
      markup`<i class="range" style="left:${Math.min(...ends)}%;right:${100 - Math.max(...ends)}%"></i>`;
    const dots = series.map(([name, rows]) => {
      const value = of(rows);
      return typeof value === "number" && markup`<i class="dot ${name}" style="left:${percent(value)}%"></i>`;
    });
    const cells = series.map(
      ([, rows]) => markup`<td class="figure">${of(rows) === null ? "unbounded" : String(of(rows) ?? "–")}</td>`,
    );
    const wrong = isWrong(policy, ownPolicies) && markup` <small class="wrong">wrong on purpose</small>`;
    return markup`<tr${wrong && markup` class="unfit"`}><th scope="row">${policy}${wrong}</th><td class="plot"><div class="track"><i class="axis"></i>${range}${dots}</div></td>${cells}</tr>`;
  };
  return markup`<div class="card panel"><h3>${name}</h3><p class="note soft">${meaning}</p><table>
    <thead><tr><td></td><th class="plot"><div class="scale"><span>0</span><span>${top}</span></div></th>${series.map(([name]) => markup`<th scope="col" class="figure">${name}</th>`)}</tr></thead>
    <tbody>${policiesOf(benchmark).map(row)}</tbody>
  </table></div>`;
}

function drawBenchmark(benchmark: Benchmark): Markup {
  const { worst, ownPolicies } = benchmark;
  const isMeasured = worst.length > 0;
  return markup`${isMeasured && measurementNotes(worst, ownPolicies).map((note) => markup`<p class="note">${note}</p>`)}
    ${drawGlossary("What each policy does", policiesOf(benchmark), (name) => descriptionOf(name, ownPolicies))}
    <p class="legend"><span><i class="dot published"></i> published rule</span>
      ${isMeasured && markup`<span><i class="dot best"></i> measured, best schedule</span><span><i class="dot worst"></i> measured, worst schedule</span>`}
    </p>
    <div class="panels">${measures.map((measure) => drawPanel(measure, benchmark))}</div>`;
}

/** A dot plot for each measure: the published figure beside the range from the best schedule to the worst. */
export function drawBenchmarks(benchmarks: readonly Benchmark[]): Content {
  if (benchmarks.length === 0) return [];
  return markup`<section id="benchmark"><h2>Benchmark: what follows a cancel</h2>
    ${benchmarks.map(drawBenchmark)}<p class="note soft">${CREDIT}</p>
  </section>`;
}
