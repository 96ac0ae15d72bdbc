// One sealed run of a draft, on a worker thread: the run in which nothing goes wrong, with at most one tool call.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";
import { standing } from "../../checker/caveat.ts";
import { ScheduledError } from "../../checker/run-error.ts";
import type { Step } from "../../checker/step.ts";
import { messageOf } from "../../checker/support/errors.ts";
import type { Point, Scheduler, Session, System } from "../../checker/system.ts";
import { type CallKind, targetOf } from "../../models/ledger.ts";
import type { View } from "../../models/view.ts";
import type { ProgramOptions } from "../../programs/options.ts";
import { programWith } from "../../programs/program.ts";
import { withoutGenerated } from "../../programs/resources/files/paths.ts";
import { REPLY } from "../../programs/resources/http/model-interface.ts";
import { MADE_UP } from "../../programs/route.ts";
import { ON_DISK } from "../../programs/seam.ts";
import type { World } from "../../programs/world-interface.ts";
import { esbuild } from "../../sandbox/modules/transpile.ts";
import { variablesRead } from "../../sandbox/variables.ts";
import { ACTS, emptyObservation, type Observation, type Trial } from "./observation.ts";
import { watchedResources } from "./resources.ts";
import { Spy } from "./spy.ts";
import { toolInputsIn } from "./tool-inputs.ts";

const SHORT_MS = 1000;
const MAX_STEPS = 3000;
/** Timers may go on for ever after the run's end. */
const MAX_LATE_TIMERS = 20;
/** The choices of `model: "any"` that are no tool, such as "(a text)". */
const NO_TOOL = /^\(.*\)$/;

function systemOf({ suiteFile, code, packages = "shared" }: Trial, seen: Observation, spy: Spy): System<View> {
  const resources = watchedResources(seen);
  const program = (options: ProgramOptions, body: (world: World) => unknown): System<View> => {
    const commands: ProgramOptions["commands"] = (command) => {
      seen.commands.push(command);
      return options.commands?.(command);
    };
    const fresh = packages === "as needed" ? undefined : { suite: false, packages: packages === "fresh" };
    return programWith(resources, { ...options, commands, maxSteps: 2 * MAX_STEPS }, body, fresh);
  };
  const script = esbuild(suiteFile, code, { sourcemap: false });
  const filename = pathToFileURL(suiteFile).href;
  return compileFunction(`${script}\nreturn system;`, ["program", "$", "readFileSync"], { filename })(
    program,
    spy,
    readFileSync,
  );
}

/** Among the model's replies: one call of the trial's tool, and after that only texts. */
function choice(steps: readonly Step[], { tool }: Trial, seen: Observation): Step | undefined {
  const label = steps[0]?.name.label ?? "";
  const picked = (step: Step | undefined): string => step?.name.value ?? "";
  if (label.endsWith("call 1, input") && seen.call?.input === "{}") seen.call.input = picked(steps[0]);
  if (!/, call \d$/.test(label)) return steps[0];
  const tools = steps.filter((step) => !NO_TOOL.test(picked(step)));
  seen.tools = [...new Set([...seen.tools, ...tools.map(picked)])];
  const likeliest = tools.find((step) => ACTS.test(picked(step))) ?? tools[0];
  const wanted = tool === undefined ? likeliest : tools.find((step) => picked(step) === tool);
  if (seen.call || wanted === undefined) return steps.findLast((step) => NO_TOOL.test(picked(step))) ?? steps[0];
  seen.call = { tool: picked(wanted), input: "{}", turn: seen.replies - 1 };
  return wanted;
}

const dispatchesIn = ({ ledger }: View): number => ledger.calls.reduce((sum, call) => sum + call.dispatches, 0);

function noteView(seen: Observation, view: View): void {
  const calls = view.ledger.calls.filter(({ kind }) => kind !== "model");
  const targetsOf = (wanted: CallKind): string[] => calls.filter(({ kind }) => kind === wanted).map(targetOf);
  seen.changed = { files: targetsOf("file"), tables: targetsOf("table") };
  // A request is named by its target alone, since its body may differ from one turn to the next.
  const nameOf = ({ id }: { id: string }): string => /^[A-Z]+ http[^\s?]+/.exec(id)?.[0] ?? id;
  const reads = seen.requests.filter(({ method }) => method === "GET");
  seen.work = [...calls.map(nameOf), ...reads.map(({ host, path }) => `GET ${host}${withoutGenerated(path)}`)];
  seen.effects = calls.filter(({ effects }) => effects > 0).map(nameOf);
  seen.repeated = calls.filter(({ dispatches }) => dispatches > 1).map(nameOf);
  seen.cancelled = view.stopped;
  seen.dispatches = dispatchesIn(view);
  const timers = view.leaks
    .map(({ text }) => text)
    .filter((text) => Number(/^a timer of (\d+) ms/.exec(text)?.[1]) <= SHORT_MS);
  seen.shortTimers = [...new Set([...seen.shortTimers, ...timers])];
  seen.ended = view.ledger.ended && view.otherRuns.every(({ state }) => !["running", "stuck"].includes(state));
}

function schedulerFor(trial: Trial, seen: Observation, spy: Spy): Scheduler<View> {
  let [taken, lateTimers, isFirst] = [0, 0, true];
  let atEnd: number | undefined;
  const pick = ({ steps }: Point<View>, view: View): Step | undefined => {
    const [first] = steps;
    if (first?.name.action === "choose") return choice(steps, trial, seen);
    const hasBegun = seen.heard.any ? first?.name.action === REPLY : seen.requests.length > 0;
    const cancel = trial.cancels && hasBegun && !view.stopped && steps.find(({ name }) => name.action === "cancel");
    if (cancel) return cancel;
    // A stop that is a request has to arrive before the work is over.
    const delivery = view.stopped && steps.find(({ name, fair }) => fair && name.actor === "server");
    if (delivery && !view.ledger.cancelled && ++taken <= MAX_STEPS) return delivery;
    if (view.ledger.ended && first?.name.action === "timer" && ++lateTimers > MAX_LATE_TIMERS) return undefined;
    return first?.fair === undefined || ++taken > MAX_STEPS ? undefined : first;
  };
  return (point) => {
    const view = point.view();
    spy.endStep();
    // The runs of a warm-up have been seen too.
    if (isFirst && trial.packages === "as needed") Object.assign(seen, emptyObservation(), { failure: undefined });
    isFirst = false;
    noteView(seen, view);
    if (view.ledger.ended) atEnd ??= seen.dispatches + seen.replies;
    const step = pick(point, view);
    seen.lingers = atEnd !== undefined && seen.dispatches + seen.replies > atEnd;
    if (step?.name.action === REPLY && step.name.call?.includes("model turn")) seen.replies += 1;
    if (step && step.name.action !== "print") seen.steps += step.kind === ON_DISK ? 1 / 16 : 1;
    return step;
  };
}

function noteSession(seen: Observation, session: Session<View>): void {
  const caveats = session.caveats();
  seen.doubt = standing(caveats).find(({ id }) => id === "real-io")?.text;
  seen.readMadeUpAnswer = caveats.some(({ id }) => id === MADE_UP);
  for (const { file, reached } of session.display.lines?.() ?? []) seen.lines[file] = reached;
}

export async function runTrial(trial: Trial): Promise<Observation> {
  const seen = emptyObservation();
  const spy = new Spy(seen);
  const uninstall = spy.install();
  let session: Session<View> | undefined;
  try {
    session = systemOf(trial, seen, spy).open();
    await session.run(schedulerFor(trial, seen, spy));
  } catch (error) {
    seen.failure = error instanceof ScheduledError ? error.problem : messageOf(error);
  } finally {
    session?.close?.();
    uninstall();
  }
  if (session) noteSession(seen, session);
  return { ...seen, variables: variablesRead(), inputs: toolInputsIn(seen.output) };
}
