import type { Caveats, Session, System } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import { createRules } from "../environment/rules.ts";
import type { ProgramSettings } from "../options.ts";
import { exclusively, release } from "../process/lock.ts";
import type { Program } from "./execution.ts";
import { Interruptions } from "./interruptions.ts";
import { Observations } from "./observations.ts";
import { runProgram } from "./run.ts";
import { ScheduleTree } from "./schedule-tree.ts";
import { warmUp } from "./warm-up.ts";

/** What runs in the processes of one session. */
export interface Launcher {
  readonly launch: Program["launch"];
  /** Today's ID of an operation that an earlier release gave another. */
  currentId(saved: string): string;
  /** What it has seen of its own that limits a verdict. */
  caveats(): Pick<Caveats, "doubt" | "guess">;
}

/** A process in an environment, as a system. */
export function programSystem(
  settings: ProgramSettings,
  runsOnce: Program["runsOnce"],
  openLauncher: () => Launcher,
): System<View> {
  // Modules load only once, so only the first session need wait for them.
  const loadingWaits = [1000];
  const open = (): Session<View> => {
    const rules = createRules(settings);
    const observations = new Observations(rules, [100, 50, 20]);
    const launcher = openLauncher();
    const program = { launch: launcher.launch, runsOnce, rules, observations, interruptions: new Interruptions() };
    const tree = new ScheduleTree();
    let warm = false;
    return {
      run: (scheduler, { narrate = false } = {}) =>
        exclusively(settings.env, async () => {
          // An error of the warm-up ends the check. Later runs only shrink it and tell its story.
          const cold = !warm;
          warm = true;
          if (cold) await warmUp(program, tree, loadingWaits);
          await runProgram({ program, tree, scheduler, narrate });
        }),
      close: release,
      currentName: (name) => (name.call === undefined ? name : { ...name, call: launcher.currentId(name.call) }),
      // The limit leaves room for the offset of a cancel and for the step that finishes a long run.
      effort: { runs: 500, maxSteps: settings.maxSteps + 3, autoSchedules: 5000 },
      caveats: () => observations.caveats(launcher.caveats(), runsOnce.reason),
      display: {
        lanes: observations.lanes,
        machines: () => Object.fromEntries(rules.charts.map(({ name, machine }) => [name, machine])),
        coverage: () => undefined,
      },
    };
  };
  return { open };
}
