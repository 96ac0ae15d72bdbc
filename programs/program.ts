import { resolve } from "node:path";
import { InputError } from "../checker/support/errors.ts";
import { memo } from "../checker/support/memo.ts";
import { brief } from "../checker/support/validate.ts";
import type { System } from "../checker/system.ts";
import type { View } from "../models/view.ts";
import { define, loadingFile } from "../sandbox/modules/registry.ts";
import { ReplacingGraph } from "../sandbox/modules/replacing-graph.ts";
import { startUpValues } from "../sandbox/start-up-values.ts";
import { type Fresh, Isolation } from "./execution/isolation.ts";
import { type Launcher, programSystem } from "./execution/system.ts";
import { type ProgramOptions, resolveProgramOptions } from "./options.ts";
import { resources as builtIn } from "./resources/all.ts";
import { type Resource, shownAtFirst } from "./resources/port.ts";
import { GoalPlanner } from "./sampling/planner.ts";
import { LastingState } from "./world/lasting/state.ts";
import { type BodyOf, openLauncher } from "./world/launcher.ts";
import { type Definition, reloadSuite } from "./world/modules.ts";
import { usersFilesOnStack } from "./world/outliving.ts";
import type { World } from "./world-interface.ts";

/** By body: several programs may share one, and only the first of them to run sees the code that runs once. */
const runsOnce = new WeakMap<object, { reason?: string }>();

/**
 * Your own async code as a system. `body` is run again for each schedule, with virtual time and with the cancel, each
 * delivery, commit and timer as a step. The run ends when its promise settles; the provider goes on after that.
 * It must make its clients and other state anew each time, which `world.import` does for whole modules.
 *
 * @example
 * const system = program({ drop: 1 }, async (world) => {
 *   await world.call("charge", { key: "order-7", signal: world.signal });
 *   world.report("charge", "completed");
 * });
 */
export function program(options: ProgramOptions, body: (world: World) => unknown): System<View> {
  return programWith(builtIn, options, body);
}

/** The same, with another list of resources. With `fresh` it has no warm-up, which is enough to watch a single run. */
export function programWith(
  resources: readonly Resource[],
  options: ProgramOptions,
  body: (world: World) => unknown,
  fresh?: Fresh,
): System<View> {
  if (typeof body !== "function") {
    throw new InputError(`program() needs options and then a function of the world, not ${brief(body)}.`);
  }
  const defined: Definition = { options, body };
  const findAgain = define(defined);
  let current = defined;
  const suiteFile = loadingFile() ?? usersFilesOnStack()[0] ?? resolve("[eval]");
  const settings = resolveProgramOptions(findAgain ? following(options, () => current.options) : options, suiteFile);
  const once = memo(runsOnce, body, () => ({}));
  const isolation = new Isolation(findAgain !== undefined, once, fresh);
  const subject = {
    isolation,
    files: settings.crash > 0 ? usersFilesOnStack() : [],
    startUp: startUpValues(),
    suiteFile,
    graph: new ReplacingGraph(Object.keys(settings.modules), suiteFile),
    replaced: () => current.options.modules ?? {},
  };
  const bodyOf: BodyOf = (life, fresh) => {
    current = fresh.suite && findAgain ? reloadSuite(life, findAgain) : defined;
    return current.body;
  };
  const shown = shownAtFirst(resources, settings);
  const system = programSystem(settings, shown, isolation, () => {
    const lasting = new LastingState(body);
    const open = (): Launcher => openLauncher(settings, resources, bodyOf, { ...subject, lasting });
    return { launcher: open(), asideLauncher: open() };
  });
  return { open: () => ({ ...system.open(), planner: () => new GoalPlanner() }) };
}

/** An option such as `route` may share variables with the program's function, so both must come from one evaluation. */
function following(options: ProgramOptions, current: () => ProgramOptions): ProgramOptions {
  const functions = Object.keys(Object(options)).filter((key) => typeof Reflect.get(options, key) === "function");
  const calls = functions.map((key) => [key, (...args: unknown[]) => Reflect.get(current(), key)(...args)]);
  return calls.length === 0 ? options : { ...options, ...Object.fromEntries(calls) };
}
