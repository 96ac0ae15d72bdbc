import { assign, createMachine, sendTo } from "xstate";
import { follow } from "../../checker/replay.ts";
import { agentModel } from "../../models/agent/agent-model.ts";
import { statecharts } from "../../models/calls/statecharts.ts";
import { policies } from "../../policies/all.ts";
import { properties } from "../../properties/all.ts";
import type { DrawnReport } from "../../report/drawn-report.ts";
import type { DrawnRun } from "../../report/drawn-run.ts";
import type { Result } from "../../report/results.ts";
import { chartOf } from "../../report/statechart.ts";
import { designsOf } from "../../runner/matrix.ts";

export const chartsOf = (machines) =>
  Object.fromEntries(Object.entries(machines).map(([name, machine]) => [name, chartOf(machine)]));

/** Follows a schedule that is given as one pattern a step, each matched against the values of the enabled names. */
export async function drawnRunOf(system, patterns: RegExp[], more: Partial<DrawnRun> = {}): Promise<DrawnRun> {
  const session = system.open();
  const steps = [];
  await session.run((point) => {
    const pattern = patterns[steps.length];
    const step = pattern && point.steps.find(({ name }) => pattern.test(Object.values(name).join(" ")));
    if (pattern && !step) throw new Error(`${pattern} is not among ${point.steps.map(({ id }) => id)}`);
    if (step) steps.push(step.name);
    return step;
  });
  const { start, scenes } = await follow(session, steps);
  const about = {
    suite: "shop",
    property: "honest-status",
    explanation: "It was not so.",
    command: "stopcheck replay x",
  };
  return {
    ...about,
    role: "violation",
    lanes: session.display.lanes,
    steps,
    start,
    scenes,
    charts: chartsOf(session.display.machines()),
    ...more,
  };
}

/** A lost request, its retry, a cancel, and then a copy of the retry that commits. */
export function stormy(): Promise<DrawnRun> {
  const system = agentModel({
    policy: policies.optimistic,
    provider: "plain",
    retry: "fresh-key",
    drop: 1,
    duplicate: 1,
  });
  return drawnRunOf(system, [/dispatch/, /drop/, /tool timeout/, /cancel/, /receive-copy/, /commit/]);
}

/** A request, its retry and a lookup, whose answers come late, out of order and twice. */
export function racing(): Promise<DrawnRun> {
  const system = agentModel({
    policy: policies.reconciling,
    provider: "plain",
    retry: "fresh-key",
    duplicate: 1,
    drop: 1,
  });
  const first = [/dispatch/, /tool timeout/, /provider receive .*2$/, /commit/, /cancel/, /receive-copy .*request/];
  const then = [/provider receive .*lookup/, /drop .*found/, /commit/, /tool receive/, /provider receive .*request/];
  return drawnRunOf(system, [...first, ...then], { suite: "race" });
}

/** Four calls in a row. The last step changes both the top and the bottom of the ledger. */
export function longRun(): Promise<DrawnRun> {
  const call = [/dispatch/, /provider receive/, /commit/, /tool receive/];
  const system = agentModel({ policy: policies.cooperative, provider: "plain", calls: 4 });
  return drawnRunOf(system, [...call, ...call, ...call, ...call], { suite: "long" });
}

export const hostileNames = [
  '</script><b>"x";-->',
  "a#35;b %% c; end",
  "%%{init: {'theme':'dark'}}%%",
  "wrap: $$x^2$$ <br> `a` &amp; ]]>",
  "style a:#fff; \\N {x} <img src=x onerror=alert(1)>",
  "line\nbreak\u001b[31m\u0000\uffff 取消 🛑",
];

/** Two machines in which every name that a user chooses is the given one. */
export function hostile(name: string): Promise<DrawnRun> {
  const [actor, key] = [name.replaceAll("/", "|"), name.replaceAll("\\", "")];
  const sender = createMachine({
    context: { [name]: "" },
    initial: "idle",
    states: {
      idle: {
        on: {
          [name]: {
            target: key,
            actions: [assign({ [name]: name }), sendTo(({ system }) => system.get("other"), { type: name })],
          },
        },
      },
      [key]: {},
    },
  });
  const receiver = createMachine({ initial: "a", states: { a: { on: { [name]: "b" } }, b: { type: "final" } } });
  const system = statecharts({ actors: { [actor]: sender, other: receiver }, inputs: { [actor]: [{ type: name }] } });
  return drawnRunOf(system, [/input/, /receive/], {
    suite: name,
    property: name,
    explanation: name,
    command: name,
    warning: name,
  });
}

export function resultOf(more: Partial<Result> = {}): Result {
  const base = { suite: "shop", property: "honest-status", seed: "s", runs: 1, states: 1 };
  return { ...base, kind: "always", verdict: "holds", expected: "holds", search: "exhaustive", ...more };
}

export function reportOf(runs: DrawnRun[], more: Partial<DrawnReport> = {}): DrawnReport {
  const entries = runs.map((run) => {
    const { suite, property, steps, scenes, explanation, command } = run;
    const counterexample = { steps, story: scenes, explanation };
    return { run, result: resultOf({ suite, property, verdict: "violated", counterexample, reproduce: command }) };
  });
  return { entries, matrix: [], benchmarks: [], coverage: [], warnings: [], errors: [], ...more };
}

/** The matrix that these options ask for, with made-up verdicts. */
export function matrixOf(options, isViolated = (_design, _property) => false) {
  const names = options.properties ?? Object.keys(properties);
  const rows = designsOf(options).map((design) => {
    const cells = names.map((name) => [name, { verdict: isViolated(design, name) ? "violated" : "holds" }]);
    return { ...design, states: 1, cells: Object.fromEntries(cells) };
  });
  return { properties: names, rows };
}
