import type { AnyStateMachine } from "xstate";
import { messageOf } from "../../checker/errors.ts";
import { drawChart } from "../chart/draw.ts";
import { type Outline, outlineOf, statesOf } from "../chart/outline.ts";
import type { Exhibit } from "../exhibit.ts";
import { legible, Markup, markup } from "../markup.ts";
import { filmOf } from "./film.ts";
import { drawSequence } from "./sequence.ts";
import type { Film, Run, StepperData } from "./stepper-data.ts";

/** Past these sizes a layout takes too long, and nobody could read it. */
export const CHART_LIMITS = { states: 100, edges: 150 };

/** A list that holds equal items once. */
class Shelf<T> {
  readonly items: T[] = [];
  private readonly places = new Map<string, number>();

  place(item: T, key = JSON.stringify(item)): number {
    const place = this.places.get(key) ?? this.items.push(item) - 1;
    this.places.set(key, place);
    return place;
  }
}

async function chartOrExcuse(outline: Outline): Promise<Markup | string> {
  const { name } = outline.root;
  const { states, edges } = CHART_LIMITS;
  if (statesOf(outline.root).length > states || outline.edges.length > edges) {
    return `The statechart "${name}" is not drawn: it has over ${states} states or over ${edges} arrows.`;
  }
  return drawChart(outline).catch((error) => `The statechart "${name}" could not be laid out: ${messageOf(error)}`);
}

/** JSON that cannot end its `<script>` element. */
function embedded(data: StepperData): Markup {
  const json = JSON.stringify(data, (_, value) => (typeof value === "string" ? legible(value) : value));
  return new Markup(json.replaceAll("<", "\\u003c"));
}

const viewer = markup`<section id="explorer" class="needs-script" tabindex="-1" aria-labelledby="run-title">
  <h2 id="run-title"><span id="run-property"></span> <span class="soft">in <span id="run-suite"></span></span></h2>
  <p class="optional claim"><span id="run-explanation"></span></p>
  <p class="optional notice"><span id="run-warning"></span></p>
  <div class="controls" role="group" aria-label="Stepper">
    <div class="buttons">
      <button id="first" title="Home">Start</button><button id="back" title="Left arrow">← Back</button>
      <button id="next" title="Right arrow">Next →</button><button id="last" title="End">End</button>
    </div>
    <p aria-live="polite"><b id="position"></b> <span id="caption"></span></p>
  </div>
  <div class="stage">
    <div id="sequence" class="card"></div>
    <div class="card ledger"><h3 id="run-heading"></h3><div id="fields"></div></div>
  </div>
  <div id="machines"></div>
  <div class="optional command"><span class="soft">Reproduce</span><code id="run-command"></code><button id="copy">Copy</button></div>
</section>`;

/** The stepper with its data and pictures. The link `#run-N` opens the Nth exhibit. Equal pictures are kept once. */
export async function drawExplorer(exhibits: readonly Exhibit[]): Promise<{ html: Markup; warnings: string[] }> {
  const diagrams = new Shelf<{ svg: Markup; exhibit: Exhibit }>();
  const films: Film[] = [];
  const outlines = new Shelf<Outline>();
  const charts = new Shelf<StepperData["charts"][number]>();
  const pictures = new Map<AnyStateMachine, number>();
  const pictureOf = (machine: AnyStateMachine): number => {
    const picture = pictures.get(machine) ?? outlines.place(outlineOf(machine));
    pictures.set(machine, picture);
    return picture;
  };
  const filmed = new Map<string, number>();
  const filmFor = (exhibit: Exhibit): number => {
    const key = JSON.stringify([
      exhibit.role,
      exhibit.lanes,
      exhibit.steps,
      exhibit.loop,
      exhibit.start,
      exhibit.scenes,
    ]);
    const known = filmed.get(key);
    if (known !== undefined) return known;
    const svg = drawSequence(exhibit);
    filmed.set(key, films.length);
    return films.push({ diagram: diagrams.place({ svg, exhibit }, svg.source), ...filmOf(exhibit) }) - 1;
  };
  const runs = exhibits.map((exhibit): Run => {
    const { suite, property, role, explanation, command, warning, machines = {} } = exhibit;
    const film = filmFor(exhibit);
    const drawn = charts.place(Object.entries(machines).map(([name, machine]) => [name, pictureOf(machine)]));
    return { suite, property, role, explanation, command, warning, film, charts: drawn };
  });
  const drawn = await Promise.all(outlines.items.map(chartOrExcuse));
  const figures = diagrams.items.map(
    ({ svg, exhibit }, index) => markup`<figure id="diagram-${index}" class="card">
      <figcaption><b>${exhibit.property}</b> in ${exhibit.suite}. ${exhibit.explanation} ${exhibit.warning}</figcaption>
      <div class="scroll">${svg}</div>
    </figure>`,
  );
  const html = markup`${viewer}
    <section class="without-script"><h2>Counterexamples</h2><p>Allow scripts to step through these runs.</p>${figures}</section>
    <div hidden>${drawn.map((chart, index) => chart instanceof Markup && markup`<div id="chart-${index}">${chart}</div>`)}</div>
    <script id="data" type="application/json">${embedded({ runs, films, charts: charts.items })}</script>`;
  return { html, warnings: drawn.filter((chart) => typeof chart === "string") };
}
