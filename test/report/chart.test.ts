import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { and, createMachine, not } from "xstate";
import { layOut } from "../../report/chart/layout.ts";
import { CHART_LIMITS, drawStepper } from "../../report/html/stepper.ts";
import { chartOf, statesOf } from "../../report/statechart.ts";
import { chartsForDocs } from "../../scripts/docs-charts.ts";
import { chartsOf, stormy } from "./support.ts";

test("the pictures in the docs are current (npm run diagrams draws them again)", async () => {
  const charts = await chartsForDocs();
  expect([...charts.keys()]).toEqual(["agent", "tool", "provider"]);
  for (const [name, svg] of charts) {
    const saved = readFileSync(new URL(`../../docs/images/${name}.svg`, import.meta.url), "utf8");
    expect(saved.replaceAll("\r\n", "\n")).toBe(svg);
  }
});

const player = createMachine({
  id: "player",
  initial: "off",
  states: {
    off: { on: { power: { guard: and(["charged", not("locked")]), target: "on.sound.last" } } },
    on: {
      type: "parallel",
      on: { power: "off", reset: ".sound.loud", log: { actions: "write" } },
      states: {
        sound: { initial: "loud", states: { loud: { after: { 500: "quiet" } }, quiet: {}, last: { type: "history" } } },
        disc: {
          initial: "loading",
          states: { loading: { invoke: { src: "load", onDone: "ready", onError: "ready" } }, ready: { type: "final" } },
        },
      },
    },
  },
});

test("every transition is an arrow, or a note inside its state", () => {
  const { root, edges } = chartOf(player);
  expect(edges.map(({ from, to, labels }) => `${from} > ${to}: ${labels}`)).toEqual([
    "player.off > player.on.sound.last: power [charged & !locked]",
    "player.on > player.off: power",
    "player.on.sound.loud > player.on.sound.quiet: after 500",
    "player.on.disc.loading > player.on.disc.ready: done,error",
  ]);
  expect(statesOf(root).flatMap(({ notes }) => notes)).toEqual(["reset → loud", "log / write", "invoke load"]);
});

test("states lie inside their parents and apart from their siblings", async () => {
  const { root, arrows } = await layOut(chartOf(player));
  const shared = (a, b) =>
    Math.max(0, Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x)) *
    Math.max(0, Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y));
  const verify = ({ box, children }) => {
    expect(box.width * box.height).toBeGreaterThan(0);
    for (const child of children) {
      expect(shared(box, child.box)).toBeCloseTo(child.box.width * child.box.height);
      expect(children.filter((other) => shared(other.box, child.box) > 0)).toEqual([child]);
      verify(child);
    }
  };
  verify(root);
  expect(arrows.filter(({ initial }) => !initial)).toHaveLength(4);
});

test("a machine with no states is drawn, and one that is too large is left out with a warning", async () => {
  const states = Object.fromEntries(Array.from({ length: CHART_LIMITS.states }, (_, index) => [`s${index}`, {}]));
  const machines = { bare: createMachine({ id: "bare" }), huge: createMachine({ id: "huge", initial: "s0", states }) };
  const { html, warnings } = await drawStepper([{ ...(await stormy()), charts: chartsOf(machines) }], () => "#");
  expect(html.source).toContain('data-state="bare"');
  expect(warnings).toEqual([expect.stringContaining('"huge" is not drawn')]);
});
