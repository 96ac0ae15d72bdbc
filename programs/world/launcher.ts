import type { Fresh } from "../execution/isolation.ts";
import type { Launcher } from "../execution/system.ts";
import type { ProgramSettings } from "../options.ts";
import type { Process } from "../process/process.ts";
import type { Application } from "../process/supervisor.ts";
import type { Attachment } from "../resources/port.ts";
import { Port, type Resource } from "../resources/port.ts";
import type { World } from "../world-interface.ts";
import { calls } from "./calls.ts";
import { createWorld } from "./create-world.ts";
import { CopyingMap } from "./durable.ts";
import { lifecycle } from "./lifecycle.ts";
import { FreshPackages, type Life, Modules } from "./modules.ts";
import { otherRuns } from "./other-runs.ts";
import { type Subject, unreadCaveats, watchOutliving } from "./outliving.ts";
import { reports } from "./reports.ts";

/** The program's function for a life that is beginning. */
export type BodyOf = (life: Life, fresh: Fresh) => (world: World) => unknown;

/** For one session: attaches the resources to each execution, and calls the body with a new world at its start and after each crash. */
export function openLauncher(
  settings: ProgramSettings,
  resources: readonly Resource[],
  bodyOf: BodyOf,
  subject: Subject & Pick<Life, "graph" | "replaced"> & { readonly suiteFile: string },
): Launcher {
  const opened = [...resources.map((resource) => resource.open(settings)), calls, reports, lifecycle, otherRuns];
  const warnings = new Set<string>();
  const launch = (process: Process, fresh: Fresh, asFormat1 = false): Application => {
    const port = new Port(process);
    const durable = settings.durable === "copy" ? new CopyingMap(process) : new Map<string, unknown>();
    const watch = watchOutliving(process, durable, fresh, subject);
    const attached: Attachment[] = [...opened.map((attach) => attach(port)), watch];
    const members = [{ durable }, ...attached.map(({ world }) => world)];
    const { isolation, graph, replaced, suiteFile } = subject;
    process.contexts.files.suite = suiteFile;
    let life: Life;
    return {
      main() {
        process.onDeath(() => {
          for (const warning of process.withheld.warnings) warnings.add(warning);
        });
        life = {
          process,
          packages: fresh.packages ? new FreshPackages(process) : undefined,
          usage: isolation,
          graph,
          replaced,
        };
        const start = (): unknown => bodyOf(life, fresh)(createWorld(port, life, members));
        return fresh.suite ? start() : subject.lasting.around(start);
      },
      hooks: attached,
      services: Object.assign({}, ...attached.map(({ services }) => services)),
      given: settings,
      asFormat1,
      protocols: attached.flatMap(({ protocol }) => protocol ?? []),
      idlePools: isolation.idlePools,
      cancelGate: isolation.cancelGate,
      findMain: (path, from = suiteFile) => Modules.findMain(life, path, from),
      readsDate: watch.readsDate,
    };
  };
  return {
    launch,
    mistake: () => resources.map((resource) => resource.mistake?.(settings)).find(Boolean),
    warnings: () => [...warnings].sort(),
    caveats: () => [...unreadCaveats(settings), ...(subject.isolation.fresh.suite ? [] : subject.lasting.caveats())],
  };
}
