import { applicable, type Caveat, doubt, guess, union } from "../../checker/caveat.ts";
import type { Property } from "../../checker/property.ts";
import type { Proof, ProofOptions } from "../../checker/search/proof.ts";
import type { Step, StepName } from "../../checker/step.ts";
import { groupBy } from "../../checker/support/group.ts";
import type { RunOptions, Scheduler, Session, System } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import { exclusively, release } from "../../sandbox/lock.ts";
import { modulesLine } from "../../sandbox/modules/graph.ts";
import { recordProbesIn } from "../../sandbox/modules/probes.ts";
import { newRecord } from "../../sandbox/real-io.ts";
import { createRules } from "../environment/rules.ts";
import { Histories } from "../histories/history.ts";
import { MICROTASKS, type ProgramSettings } from "../options.ts";
import type { Process } from "../process/process.ts";
import type { Application } from "../process/supervisor.ts";
import type { Host } from "../proof/executor.ts";
import { proveByHistories } from "../proof/search.ts";
import { withLine } from "./assumptions.ts";
import { ProgramCaveats } from "./caveats.ts";
import type { Program } from "./execution.ts";
import { type Fresh, IMPORT_LINE, type Isolation, type SetAside } from "./isolation.ts";
import type { ProgramPoint } from "./point.ts";
import { Reach } from "./reach.ts";
import { Recall } from "./recall.ts";
import { runProgram } from "./run.ts";

/** What runs in the processes of one session. */
export interface Launcher {
  launch(process: Process, fresh: Fresh, asFormat1?: boolean): Application;
  warnings(): readonly string[];
  mistake(): string | undefined;
  /** What it has seen of its own that limits a verdict. */
  caveats(): readonly Caveat[];
}

/**
 * Of the runs that could be recalled, the first so many are executed all the same, and then one in `EXECUTED_SHARE`.
 * Only executing a history again can show that a program keeps state between runs.
 */
const FIRST_EXECUTED = 200;
const EXECUTED_SHARE = 10;

/** A process in an environment, as a system. */
export function programSystem(
  settings: ProgramSettings,
  shown: Readonly<Record<string, unknown>>,
  isolation: Isolation,
  openLaunchers: () => { launcher: Launcher; asideLauncher: Launcher },
): System<View> {
  // Packages load only once, so only the first run need wait long for them.
  const loadingWaits = [1000];
  const open = (): Session<View> => {
    const rules = createRules(settings, shown, () => isolation.cancelGate.waitsFor !== undefined);
    const { launcher, asideLauncher } = openLaunchers();
    /** A program that no run has left a trace in. */
    const blank = (launch: Program["launch"], waits: number[]): Program => ({
      ...{ launch, rules, runsOnce: {}, lanes: ["agent", "tool", "provider"] },
      ...{ caveats: new ProgramCaveats(settings), realIo: newRecord(waits), histories: new Histories() },
    });
    const program: Program = {
      ...blank((process) => launcher.launch(process, isolation.fresh), [100, 50, 20]),
      runsOnce: isolation.runsOnce,
    };
    const { caveats, realIo, lanes, histories } = program;
    const aside: SetAside = (fresh) => ({
      ...blank((process) => asideLauncher.launch(process, fresh), [loadingWaits.shift() ?? 100]),
      found: asideLauncher.caveats,
    });
    const outOfControl = (): boolean => realIo.uncontrolled !== undefined;
    const reach = new Reach();
    const recall = new Recall(program);
    // The same wakes lead elsewhere in this world, so it has a record of its own.
    const ofFormat1 = {
      ...program,
      launch: (process: Process) => launcher.launch(process, isolation.fresh, true),
      caveats: new ProgramCaveats(settings),
      histories: new Histories(),
    };
    let warm = false;
    let recallable = 0;
    const mayRecall = ({ fromMemory }: RunOptions): boolean => {
      if (fromMemory === undefined || !warm || !histories.reliable || outOfControl()) return false;
      return fromMemory === "always" || (++recallable > FIRST_EXECUTED && recallable % EXECUTED_SHARE !== 0);
    };
    const run = (scheduler: Scheduler<View>, options: RunOptions = {}): Promise<void> | undefined => {
      const picked: Step[] = [];
      if (mayRecall(options) && recall.run(scheduler, picked)) return undefined;
      return exclusively(settings.env, async () => {
        recordProbesIn(reach);
        // An error of the warm-up ends the check. Later runs only shrink it and tell its story.
        const cold = !warm;
        warm = true;
        if (cold) await isolation.warmUp(program, aside);
        const narrate = options.narrate ?? false;
        let last: View | undefined;
        const watched: Scheduler<View> = (point) => {
          const step = scheduler(point);
          if (step === undefined) last = point.view();
          return step;
        };
        await runProgram({
          program: options.replays ? forReplay(options.asFormat1 ? ofFormat1 : program, options.replays) : program,
          scheduler: isolation.compares && !narrate && !options.asFormat1 ? watched : scheduler,
          ...{ narrate, notesLines: options.fromMemory !== undefined, picked },
        });
        if (last && !outOfControl()) await isolation.compare(picked, last, aside);
      });
    };
    return {
      run,
      async prove(properties, options) {
        // The warm-up settles whether the cancel can come at the start.
        if (!warm) await run(() => undefined);
        return proveEach({ ...program, run, outOfControl }, properties, options);
      },
      objection: ({ needs }, path) => (path && needs?.includes("report") ? caveats.unreported : undefined),
      topLevel: () => caveats.topLevel,
      linesAt: (point) => (point as ProgramPoint).history.lines,
      close: release,
      // The limit leaves room for the offset of a cancel and for the step that finishes a long run.
      effort: { runs: 500, maxSteps: settings.maxSteps + 3, autoSchedules: 5000 },
      caveats: () =>
        union(
          caveats.list(),
          launcher.caveats(),
          isolation.caveats,
          beyondControl(program),
          reach.caveats(isolation.isLoadedByUs),
        ).map(withLine(settings)),
      warnings: launcher.warnings,
      mistake: launcher.mistake,
      display: {
        lanes,
        machines: () => Object.fromEntries(rules.charts.map(({ name, machine }) => [name, machine])),
        coverage: () => undefined,
        lines: () => reach.lines(),
      },
    };
  };
  return { open };
}

/** Saved steps replay whatever the options are: a cancel between microtasks, and a GET that got a 404. */
function forReplay(program: Program, steps: readonly StepName[]): Program {
  const { rules } = program;
  const { microtasks, overHttp } = rules.settings;
  const wider = {
    ...(steps.some(({ interrupted }) => interrupted) && { microtasks: Math.max(MICROTASKS, microtasks) }),
    ...(steps.some(({ message }) => message === "lookup") && { overHttp: { ...overHttp, decline: true } }),
  };
  return { ...program, rules: { ...rules, settings: { ...rules.settings, ...wider } } };
}

function beyondControl({ realIo: { uncontrolled, refused, refusedIn }, runsOnce: { reason } }: Program): Caveat[] {
  const advice = refused
    ? "Put a stand-in in its place with the modules option, and record its effects with world.call or world.effect."
    : "Use the world in its place, or wrap it in world.io().";
  const realIo = `The program ${uncontrolled}, so some orders were not explored. ${advice}`;
  const once = `The program ${reason} only the first time, so code that runs once, such as a lazy connection or a cached token, was not explored. Make that state inside the program's function, or load its module with world.import.`;
  return applicable([
    uncontrolled && doubt("real-io", realIo, { rank: 2, paste: refusedIn && modulesLine(refusedIn) }),
    reason && guess("runs-once", once, { rank: 1, paste: IMPORT_LINE }),
  ]);
}

/** Each monitor has a search of its own, since their states would multiply. The searches share their executions. */
async function proveEach(
  host: Host,
  properties: readonly Property<View>[],
  options: ProofOptions,
): Promise<Proof[] | undefined> {
  const proofs = new Map<Property<View>, Proof | undefined>();
  for (const group of groupBy(properties, ({ monitor }) => monitor).values()) {
    const { onFound } = options;
    const results = await proveByHistories(host, group, {
      ...options,
      onFound: onFound && ((index, proof) => onFound(properties.indexOf(group[index] as Property<View>), proof)),
    });
    if (results === undefined) return undefined;
    for (const [index, property] of group.entries()) proofs.set(property, results[index]);
  }
  return properties.map((property) => proofs.get(property) as Proof);
}
