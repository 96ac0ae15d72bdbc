import { createHash } from "node:crypto";
import { chartStyle } from "../chart/draw.ts";
import { themeStyle } from "../chart/theme.ts";
import { type DrawnReport, type DrawnResult, runsOf } from "../drawn-report.ts";
import { type Content, Markup, markup } from "../markup.ts";
import { standing } from "../results.ts";
import { counted } from "../terminal.ts";
import { adviceStyle } from "./advice.ts";
import { benchmarkStyle, drawBenchmarks } from "./benchmark-chart.ts";
import { drawHeatMaps, heatMapStyle } from "./heat-map.ts";
import { linksOf } from "./links.ts";
import { script } from "./script.ts";
import { sequenceStyle } from "./sequence.ts";
import { drawStepper } from "./stepper.ts";
import { stepperStyle } from "./stepper-style.ts";
import { pageStyle } from "./style.ts";
import { drawCoverage, drawLines, drawVerdicts } from "./verdicts.ts";

const style = [
  themeStyle,
  pageStyle,
  stepperStyle,
  sequenceStyle,
  chartStyle,
  adviceStyle,
  heatMapStyle,
  benchmarkStyle,
].join("");

/** The order of the verdicts: unexpected, then inconclusive, then expected violations, then the rest. */
function urgency({ result }: DrawnResult): number {
  const expected = result.verdict === "violated" ? 2 : 3;
  return { unexpected: 0, inconclusive: 1, expected }[standing(result)];
}

function drawSummary({ entries, errors }: DrawnReport): Content {
  if (entries.length === 0) return [];
  const count = (name: string): number => entries.filter(({ result }) => standing(result) === name).length;
  const [unexpected, open] = [count("unexpected"), count("inconclusive")];
  const suites = new Set(entries.map(({ result }) => result.suite)).size;
  const problems = [
    errors.length > 0 && counted(errors.length, "error"),
    unexpected > 0 && `${unexpected} unexpected`,
    open > 0 && `${open} inconclusive`,
  ].filter(Boolean);
  const [tone, sign] =
    errors.length + unexpected > 0 ? ["unexpected", "✕"] : open > 0 ? ["inconclusive", "?"] : ["expected", "✓"];
  return markup`<p class="summary ${tone}">${sign} ${counted(entries.length, "verdict")} in ${counted(suites, "suite")}: ${problems.join(", ") || "all as expected"}</p>`;
}

function drawNotices(kind: "error" | "warning", texts: readonly string[]): Content {
  const items = texts.map((text) => markup`<li>${text}</li>`);
  return (
    texts.length > 0 && markup`<div class="notice ${kind}"><b>${counted(texts.length, kind)}</b><ul>${items}</ul></div>`
  );
}

/** The whole report as one page. Its Content Security Policy allows only the page's own script, and loads nothing. */
export async function toHtml(given: DrawnReport): Promise<string> {
  const report = { ...given, entries: given.entries.toSorted((a, b) => urgency(a) - urgency(b)) };
  const { entries, matrix, benchmarks, coverage, lines = [], warnings, errors } = report;
  const runs = runsOf(report);
  const link = linksOf(runs);
  const stepper = runs.length > 0 ? await drawStepper(runs, link) : undefined;
  const digest = createHash("sha256").update(script).digest("base64");
  const sections = {
    Verdicts: entries,
    Matrix: matrix,
    Explorer: runs,
    Benchmark: benchmarks,
    Coverage: coverage,
    Lines: lines,
  };
  const links = Object.entries(sections).map(
    ([name, items]) => items.length > 0 && markup`<a href="#${name.toLowerCase()}">${name}</a>`,
  );
  const page = markup`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${digest}'">
    <meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
    <title>stopcheck report</title><style>${new Markup(style)}</style><script>${new Markup(script)}</script></head><body>
    <header><h1>stopcheck <span class="soft">report</span></h1><nav>${links}<button id="theme" class="needs-script">Light / dark</button></nav></header>
    <main>
      <p class="optional notice" role="alert"><span id="lost-link"></span></p>
      ${drawSummary(report)}${drawNotices("error", errors)}${drawNotices("warning", [...warnings, ...(stepper?.warnings ?? [])])}
      ${links.every((item) => !item) && markup`<p class="notice">There are no results.</p>`}
      ${drawVerdicts(entries, link)}${drawHeatMaps(matrix, link)}${stepper?.html}${drawBenchmarks(benchmarks)}${drawCoverage(coverage)}${drawLines(lines)}
    </main></body></html>`;
  return `${page.source}\n`;
}
