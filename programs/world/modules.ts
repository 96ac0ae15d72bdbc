// The user's modules in one life of a program.
//
// Invariants:
// - A run cannot tell whether it is the first to reach a module: it takes the same steps and microtasks either way.
// - So an import takes a step in every life or in none. It takes one if it is an `import()` of something new to this
//   life, as it would in Node take a turn of the event loop, or if it has a package that cannot be loaded at once.
import { basename, isAbsolute } from "node:path";
import { seen } from "../../checker/caveat.ts";
import { isInputError } from "../../checker/support/errors.ts";
import { here } from "../../sandbox/call-sites.ts";
import { noteLoadedFor } from "../../sandbox/exit.ts";
import type { Place, Source } from "../../sandbox/modules/graph.ts";
import type { Instance } from "../../sandbox/modules/instance.ts";
import { Package, packageAt } from "../../sandbox/modules/packages.ts";
import { unmeasured } from "../../sandbox/modules/probes.ts";
import { Registry } from "../../sandbox/modules/registry.ts";
import type { ReplacingGraph } from "../../sandbox/modules/replacing-graph.ts";
import type { Target } from "../../sandbox/modules/resolve.ts";
import { noteWrite, ownGlobal } from "../../sandbox/own-writes.ts";
import { currentOwner } from "../../sandbox/owner.ts";
import { replace } from "../../sandbox/substitute.ts";
import { forgetPackageVariables, withShellVariables } from "../../sandbox/variables.ts";
import type { ProgramOptions } from "../options.ts";
import type { Process } from "../process/process.ts";
import { afterRealWork } from "../resources/pauses.ts";
import type { World } from "../world-interface.ts";

/** A step's name is saved, so it must not have a path that differs from one machine to the next. */
const portable = (specifier: string): string =>
  specifier.startsWith("file:") || isAbsolute(specifier) ? basename(specifier) : specifier;

/** The packages of a life that evaluates them afresh. Their top level is part of the run. */
export class FreshPackages extends Registry {
  readonly #process: Process;

  constructor(process: Process) {
    super(ownGlobal);
    this.packages = this;
    this.#process = process;
    forgetPackageVariables(process);
    // A package that hooks the exit wraps these, and would do so once more in each life.
    for (const name of ["emit", "reallyExit"]) noteWrite(globalThis.process, name);
  }

  override moduleAt(target: Target): Instance | Package {
    noteLoadedFor(this.#process, target.path);
    return super.moduleAt(target);
  }
}

/** A program from its start until a crash. */
export interface Life {
  readonly process: Process;
  /** Set if it evaluates packages afresh. */
  readonly packages: Registry | undefined;
  /** Learns whether the program uses `world.import`. */
  readonly usage: { imports: boolean };
  readonly graph: ReplacingGraph;
  /** The `modules` option, from the same evaluation as the program's function. */
  replaced(): Readonly<Record<string, object>>;
}

/** Is seen once a run has imported this module of the `modules` option. */
export const replacedModule = (name: string): string => `replaced ${name}`;

/** The arguments of one call of `program`. */
export interface Definition {
  readonly options: ProgramOptions;
  readonly body: (world: World) => unknown;
}

/** Evaluates the suite's files as part of the life. They still find the shell's variables, which may have shaped the suite. */
export function reloadSuite({ process, packages }: Life, findAgain: (registry: Registry) => Definition): Definition {
  // What a top level prints has been shown once already.
  const restores = [globalThis.process.stdout, globalThis.process.stderr].map((stream) =>
    replace(stream, "write", () => true),
  );
  try {
    return unmeasured(() => withShellVariables(() => findAgain(new Registry(ownGlobal, packages))));
  } catch (error) {
    // After a crash, a rejection could pass for a normal end.
    process.fail(error);
    throw error;
  } finally {
    for (const restore of restores) restore();
  }
}

/** The modules of `world.import`, or those of one main program. */
export class Modules extends Registry {
  readonly #process: Process;
  readonly #life: Life;

  constructor(life: Life, graph = life.graph) {
    super(ownGlobal, life.packages, graph);
    this.#process = life.process;
    this.#life = life;
    life.usage.imports = true;
  }

  /** For `Application.findMain`. */
  static findMain(life: Life, path: string, from: string): { file: string; evaluate(): Promise<object> } {
    const graph = life.graph.forMain(life.graph.targetOf(path, from, "path", here));
    const modules = new Modules(life, graph);
    const target = graph.targetOf(path, from, "path", here);
    modules.mainPath = target.path;
    modules.#slowPackagesOf(target);
    return { file: target.path, evaluate: () => modules.import(path, from) };
  }

  /** For `world.import`. `path` is relative to the file `caller`. */
  import(path: string, caller: string): Promise<object> {
    const target = this.graph.targetOf(path, caller, "path", here);
    const isReady = this.#slowPackagesOf(target).every(([other]) => this.has(other));
    return isReady ? this.evaluate(target, true) : this.#evaluateInStep(target, path, true);
  }

  /** Loads the packages that a module reaches, and returns those that can only be loaded in real time. */
  #slowPackagesOf(target: Target): [Target, Place][] {
    return [...this.graph.packagesOf(target, here)].filter(([other]) => packageAt(other).slow);
  }

  /** What a top level leaves open is not the run's. That of a main module is the program itself. */
  protected override evaluate(target: Target, forEsModule: boolean): Promise<object> {
    const leave = this.mainPath === undefined && currentOwner() ? this.#process.setUp.mark() : undefined;
    try {
      return super.evaluate(target, forEsModule);
    } finally {
      leave?.();
    }
  }

  protected override replacement(target: Target): Package {
    this.#process.caveat(seen(replacedModule(target.path)));
    return new Package(target, this.#life.replaced()[target.path]);
  }

  override importFrom(importer: Source, written: unknown): Promise<object> {
    try {
      const specifier = String(written);
      const target = this.orRefuse(() => this.graph.targetOf(specifier, importer.path, "import", here));
      this.orRefuse(() => this.#slowPackagesOf(target));
      // The work of a `world.io` is the host's, and takes no steps.
      if (currentOwner() === undefined)
        return this.load(target, importer.isEsModule, here).catch((error) => this.refuse(error));
      if (!this.#process.admit()) return new Promise(() => {});
      // In Node, the importer's own code goes on first.
      if (this.has(target) || target.path.startsWith("node:"))
        return Promise.resolve().then(() => this.evaluate(target, importer.isEsModule));
      return this.#evaluateInStep(target, specifier, importer.isEsModule);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  override moduleAt(target: Target): Instance | Package {
    if (target.kind !== "user") return super.moduleAt(target);
    noteLoadedFor(this.#process, target.path);
    this.#process.contexts.files.application.add(target.path);
    return super.moduleAt(target);
  }

  override refuse(error: unknown): never {
    if (isInputError(error)) this.#process.fail(error);
    throw error;
  }

  #evaluateInStep(target: Target, specifier: string, forEsModule: boolean): Promise<object> {
    const loadPackages = async (): Promise<void> => {
      for (const [other, place] of this.#slowPackagesOf(target)) await packageAt(other).load(this.#process, place);
    };
    return afterRealWork(this.#process, portable(specifier), loadPackages, () => this.evaluate(target, forEsModule));
  }
}
