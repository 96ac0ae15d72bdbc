import type { Verdict } from "../../checker/finding.ts";
import { assumptionNotes, blindSpotNotes } from "../blind-spots.ts";
import { type DrawnResult, evidence, reasonOf } from "../drawn-report.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { type SuiteCoverage, type SuiteLines, standing } from "../results.ts";
import { counted } from "../terminal.ts";
import type { Link } from "./links.ts";
import { drawList } from "./tables.ts";

export const signs: Readonly<Record<Verdict, string>> = { holds: "✓", passed: "○", violated: "✕", inconclusive: "?" };

const meanings: Readonly<Record<Verdict, string>> = {
  holds: "proved within the bounds",
  passed: "nothing found, nothing proved",
  violated: "shown to be false",
  inconclusive: "not decided",
};

export function badge(verdict: Verdict, count?: number): Markup {
  return markup`<span class="badge ${verdict}">${signs[verdict]} ${count !== undefined && `${count} `}${verdict}</span>`;
}

function drawRow({ result, run, others = [] }: DrawnResult, link: Link): Markup {
  const { suite, property, verdict, expected, bounds } = result;
  const surprise = standing(result) === "unexpected";
  const remark = surprise
    ? markup`<b class="surprise">${expected === "violated" ? "expected a violation" : "unexpected"}</b>`
    : verdict === "violated" && markup`<span class="soft">as expected</span>`;
  const notes = [reasonOf(result), bounds && `Bounds: ${bounds}`, ...assumptionNotes([result])].flatMap((note) =>
    note ? markup`<small>${note}</small>` : [],
  );
  const label =
    run &&
    `${run.role === "witness" || run.role === "error" ? `${run.role}, ` : ""}${counted(run.steps.length, "step")}`;
  const causes = others.map(
    (other, index) =>
      markup`<br><a href="${link(other)}">cause ${index + 2}, ${counted(other.steps.length, "step")}</a>`,
  );
  return markup`<tr>
    <td class="name">${suite}</td><th scope="row" class="name">${property}</th><td class="verdict">${badge(verdict)} ${remark}</td>
    <td class="run">${run && markup`<a href="${link(run)}">${label}</a>`}${causes}</td>
    <td class="soft evidence">${evidence(result)}${notes}</td>
  </tr>`;
}

/** Many notes start folded, or they would push the explorer off the screen. */
function drawBlindSpots(entries: readonly DrawnResult[]): Content {
  const notes = blindSpotNotes(entries.map(({ result }) => result));
  if (notes.length === 0) return [];
  return markup`<details class="blind-spots"${notes.length <= 3 && " open"}><summary>The limits of these proofs</summary>
    ${notes.map((note) => markup`<p class="soft">${note}</p>`)}
  </details>`;
}

export function drawVerdicts(entries: readonly DrawnResult[], link: Link): Content {
  if (entries.length === 0) return [];
  const legend = Object.entries(meanings).flatMap(([name, meaning]) => {
    const found = entries.filter(({ result }) => result.verdict === name);
    return found[0] ? markup`<span>${badge(found[0].result.verdict, found.length)} ${meaning}</span>` : [];
  });
  const rows = entries.map((entry) => drawRow(entry, link));
  return markup`<section id="verdicts">
    <div class="heading"><h2>Verdicts</h2><input id="filter" class="needs-script" type="search" autocomplete="off" placeholder="Filter: suite, property, verdict" aria-label="Filter the verdicts"></div>
    <p class="legend">${legend}</p>
    ${drawList(["suite", "property", "verdict", "run", "evidence"], rows)}<p id="no-match" class="note" hidden>No verdict matches.</p>
    ${drawBlindSpots(entries)}
  </section>`;
}

function reach({ total, unreached }: SuiteCoverage["states"], noun: string): Markup {
  const reached = total - unreached.length;
  const missed = markup`<details><summary>${unreached.length} not reached</summary><ul>${unreached.map((name) => markup`<li>${name}</li>`)}</ul></details>`;
  return markup`<td class="reach"><meter value="${reached}" max="${total}" aria-hidden="true"></meter> ${reached} of ${counted(total, noun)}${unreached.length > 0 && missed}</td>`;
}

export function drawCoverage(coverage: readonly SuiteCoverage[]): Content {
  if (coverage.length === 0) return [];
  const skips = coverage.some(({ skippedActions }) => skippedActions.length > 0);
  const rows = coverage.map(
    ({ suite, machine, states, transitions, skippedActions }) => markup`<tr>
      <td class="name">${suite}</td><th scope="row" class="name">${machine}</th>${reach(states, "state")}${reach(transitions, "transition")}
      ${skips && markup`<td class="soft">${skippedActions.join(", ")}</td>`}
    </tr>`,
  );
  const columns = ["suite", "machine", "reached", "taken", ...(skips ? ["actions not executed"] : [])];
  return markup`<section id="coverage"><h2>Coverage</h2>${drawList(columns, rows)}</section>`;
}

export function drawLines(files: readonly SuiteLines[]): Content {
  if (files.length === 0) return [];
  const rows = files.map(({ suite, file, reached, unreached }) => {
    const lines = { total: reached.length + unreached.length, unreached: unreached.map((line) => `${file}:${line}`) };
    return markup`<tr><td class="name">${suite}</td><th scope="row" class="name">${file}</th>${reach(lines, "line")}</tr>`;
  });
  return markup`<section id="lines"><h2>Lines</h2>
    <p class="legend">The lines that have a call or an await, in the functions that some run entered.</p>
    ${drawList(["suite", "file", "reached"], rows)}
  </section>`;
}
