import type { Intercepts } from "../../sandbox/owner.ts";
import type { Fresh } from "../execution/isolation.ts";
import type { Launcher } from "../execution/system.ts";
import type { ProgramSettings } from "../options.ts";
import type { Process } from "../process/process.ts";
import type { Application } from "../process/supervisor.ts";
import { Port, type Resource } from "../resources/port.ts";
import type { World } from "../world-interface.ts";
import { worldMaker } from "./create-world.ts";
import { CopyingMap } from "./durable.ts";
import { beginLife, type Life, Modules } from "./modules.ts";
import { OtherRuns } from "./other-runs.ts";
import { type Subject, unreadCaveats, watchOutliving } from "./outliving.ts";

/** The program's function for a life that is beginning. */
export type BodyOf = (life: Life, fresh: Fresh) => (world: World) => unknown;

/** Unlike a flattened array, it also gives what is added to a list meanwhile. */
function* chained<T>(lists: readonly Iterable<T>[]): Iterable<T> {
  for (const list of lists) yield* list;
}

/** For one session: attaches the resources to each execution, and calls the body with a new world at its start and after each crash. */
export function openLauncher(
  settings: ProgramSettings,
  resources: readonly Resource[],
  bodyOf: BodyOf,
  subject: Subject & Pick<Life, "graph" | "replaced"> & { readonly suiteFile: string },
): Launcher {
  const opened = resources.map((resource) => resource.open(settings));
  const warnings = new Set<string>();
  const launch = (process: Process, fresh: Fresh): Application => {
    const port = new Port(process);
    const attached = opened.map((attach) => attach(port));
    const durable = settings.durable === "copy" ? new CopyingMap(process) : new Map<string, unknown>();
    const others = new OtherRuns(process, port);
    const makeWorld = worldMaker(process, port, attached, { durable, others });
    const watch = watchOutliving(process, durable, fresh, subject);
    const { isolation, graph, replaced, suiteFile } = subject;
    let life: Life;
    return {
      main() {
        process.onDeath(() => {
          for (const warning of process.withheld.warnings) warnings.add(warning);
        });
        life = beginLife(process, fresh.packages, { usage: isolation, graph, replaced });
        const start = (): unknown => bodyOf(life, fresh)(makeWorld(life));
        return fresh.suite ? start() : subject.lasting.around(start);
      },
      intercepts: Object.assign({}, ...attached.map(({ intercepts }) => intercepts)) as Intercepts,
      given: settings,
      protocols: attached.flatMap(({ protocol }) => protocol ?? []),
      idlePools: isolation.idlePools,
      cancelGate: isolation.cancelGate,
      findMain: (path, from = suiteFile) => Modules.findMain(life, path, from),
      afterStep() {
        for (const each of attached) each.afterStep?.();
      },
      withoutValues: (message) => attached.reduce((text, each) => each.withoutValues?.(text) ?? text, message),
      readsDate: watch.readsDate,
      beforeRequest(request) {
        for (const each of attached) each.beforeRequest?.(request);
        watch.beforeRequest(request);
      },
      beforeWake(wake) {
        for (const each of attached) each.beforeWake?.(wake);
        others.beforeWake(wake);
        watch.beforeWake(wake);
      },
      unfinished() {
        const lists = attached.map((each) => each.unfinished?.()).filter((list) => list !== undefined);
        return lists.length > 0 ? chained(lists) : undefined;
      },
      whyStuck: () => attached.map((each) => each.whyStuck?.()).find(Boolean),
    };
  };
  return {
    launch,
    mistake: () => resources.map((resource) => resource.mistake?.(settings)).find(Boolean),
    warnings: () => [...warnings].sort(),
    caveats: () => [...unreadCaveats(settings), ...(subject.isolation.fresh.suite ? [] : subject.lasting.caveats())],
  };
}
