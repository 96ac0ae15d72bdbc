import { messageOf } from "../../checker/support/errors.ts";
import { memo } from "../../checker/support/memo.ts";
import { drawChart } from "../chart/draw.ts";
import { withNpx } from "../command.ts";
import type { DrawnRun } from "../drawn-run.ts";
import { legible, Markup, markup } from "../markup.ts";
import { meaningOf } from "../meanings.ts";
import { type Chart, statesOf } from "../statechart.ts";
import { waitingSentence } from "../story.ts";
import type { Playback, StepperData, StepperRun } from "./client/data.ts";
import type { Link } from "./links.ts";
import { playbackOf } from "./playback.ts";
import { drawSequence } from "./sequence.ts";

/** Past these sizes a layout takes too long, and nobody could read it. */
export const CHART_LIMITS = { states: 100, edges: 150 };

/** A list that holds equal items once. `indexOf` adds an item if its key is new. By default an item is its key. */
class UniqueList<T> {
  readonly items: T[] = [];
  readonly #indexes = new Map<string, number>();

  indexOf(key: unknown, create = (): T => key as T): number {
    return memo(this.#indexes, JSON.stringify(key), () => this.items.push(create()) - 1);
  }
}

async function chartOrWarning(chart: Chart): Promise<Markup | string> {
  const { name } = chart.root;
  const { states, edges } = CHART_LIMITS;
  if (statesOf(chart.root).length > states || chart.edges.length > edges) {
    return `The statechart "${name}" is not drawn: it has over ${states} states or over ${edges} arrows.`;
  }
  return drawChart(chart).catch((error) => `The statechart "${name}" could not be laid out: ${messageOf(error)}`);
}

/** A user's property may have the name of a built-in one. It then has its own description, and no cure is known. */
function meaningFor({ property, description, role }: DrawnRun): StepperData["meanings"][number] {
  const builtIn = meaningOf(property);
  const means = description ?? builtIn?.means;
  return { means, cure: role === "violation" && means === builtIn?.means ? builtIn?.cure : undefined };
}

/** What a reader without scripts gets in place of the stepper's words. */
function captionOf(run: DrawnRun): string {
  const { means, cure } = meaningFor(run);
  const waiting = waitingSentence(run.scenes.at(-1) ?? {});
  const sentences = [
    means && `Must hold: ${means}`,
    run.explanation,
    waiting,
    cure && `Usual fix: ${cure}`,
    run.warning,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** JSON that cannot end its `<script>` element. */
function embedded(data: StepperData): Markup {
  const json = JSON.stringify(data, (_, value) => (typeof value === "string" ? legible(value) : value));
  return new Markup(json.replaceAll("<", "\\u003c"));
}

const viewer = markup`<section id="explorer" class="needs-script" tabindex="-1" aria-labelledby="run-title">
  <h2 id="run-title"><span id="run-property"></span> <span class="soft">in <span id="run-suite"></span></span></h2>
  <p class="optional means"><b>Must hold: </b><span id="run-means"></span></p>
  <p class="optional claim"><span id="run-explanation"></span></p>
  <p class="optional cure"><b>Usual fix: </b><span id="run-cure"></span></p>
  <p class="optional notice"><span id="run-warning"></span></p>
  <p class="optional notice"><span id="other-run"></span></p>
  <div class="optional command"><span class="soft">Reproduce</span><code id="run-command"></code><button id="copy" aria-live="polite">Copy</button></div>
  <div id="controls" role="group" aria-label="Stepper">
    <div class="buttons">
      <button id="first" title="Home">Start</button><button id="back" title="Left arrow">← Back</button>
      <button id="next" title="Right arrow">Next →</button><button id="last" title="End">End</button>
    </div>
    <p aria-live="polite"><b id="position"></b> <span id="caption"></span></p>
  </div>
  <div id="stage">
    <div id="sequence" class="card"></div>
    <div id="program" class="card side">
      <div id="source" class="scroll" tabindex="0" role="group" aria-label="Your source"></div>
      <div class="waiting scroll"><h3>Waiting for</h3><ul id="waiting"></ul></div>
    </div>
    <div id="ledger" class="card side">
      <div class="heading"><h3 id="run-heading"></h3><button id="all-fields" hidden>Show unchanged fields</button></div>
      <div id="fields" class="scroll" tabindex="0" role="group" aria-labelledby="run-heading"></div>
    </div>
  </div>
  <div id="machines"></div>
</section>`;

/** The stepper with its data and pictures. Equal pictures are kept once. */
export async function drawStepper(
  runs: readonly DrawnRun[],
  link: Link,
): Promise<{ html: Markup; warnings: string[] }> {
  const diagrams = new UniqueList<{ svg: Markup; run: DrawnRun }>();
  const playbacks = new UniqueList<Playback>();
  const meanings = new UniqueList<StepperData["meanings"][number]>();
  const charts = new UniqueList<Chart>();
  const chartSets = new UniqueList<StepperData["charts"][number]>();
  const listed = runs.map((run): StepperRun => {
    const { suite, property, role, explanation, warning, lanes, steps, loop, start, scenes } = run;
    const command = run.command && withNpx(run.command);
    // The page does not show `typedData`, which may hold values that JSON cannot, such as a BigInt.
    const shown = [start, ...scenes].map(({ typedData: _, ...scene }) => scene);
    const playback = playbacks.indexOf([role, lanes, steps, loop, shown], () => {
      const svg = drawSequence(run);
      return { diagram: diagrams.indexOf(svg.source, () => ({ svg, run })), ...playbackOf(run) };
    });
    const chartSet = Object.entries(run.charts ?? {}).map(([name, chart]) => [name, charts.indexOf(chart)] as const);
    const indexes = { playback, meaning: meanings.indexOf(meaningFor(run)), charts: chartSets.indexOf(chartSet) };
    return { link: link(run), suite, property, role, explanation, command, warning, ...indexes };
  });
  const drawn = await Promise.all(charts.items.map(chartOrWarning));
  const figures = diagrams.items.map(
    ({ svg, run }, index) => markup`<figure id="diagram-${index}" class="card">
      <figcaption><b>${run.property}</b> in ${run.suite}. ${captionOf(run)}</figcaption>
      ${svg}
    </figure>`,
  );
  const data = { runs: listed, meanings: meanings.items, playbacks: playbacks.items, charts: chartSets.items };
  const html = markup`${viewer}
    <section class="without-script"><h2>Counterexamples</h2><p>Allow scripts to step through these runs.</p>${figures}</section>
    <div hidden>${drawn.map((chart, index) => chart instanceof Markup && markup`<div id="chart-${index}">${chart}</div>`)}</div>
    <script id="data" type="application/json">${embedded(data)}</script>`;
  return { html, warnings: drawn.filter((chart) => typeof chart === "string") };
}
