// A set of evaluated modules, as one Node process has. The suites of a thread share one, and each life of a program has
// its own. Evaluating a file is the caller's own code. Finding and compiling it, and loading a package, is the host's.
import nodeModule from "node:module";
import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import { InputError } from "../../checker/support/errors.ts";
import { here } from "../call-sites.ts";
import { currentSeal } from "../owner.ts";
import { type Graph, type Place, plainGraph, type Source, sourceAt } from "./graph.ts";
import { Instance, type Loader } from "./instance.ts";
import { commonJsNamespace } from "./namespaces.ts";
import { Package, packageAt, packageError, requirePackage } from "./packages.ts";
import { isInstalled, staysShared, type Target } from "./resolve.ts";
import { pathOf } from "./source-maps.ts";

/** The modules whose top level is on the stack, outermost first. */
const starting: { readonly target: Target; readonly instance: Instance }[] = [];

/**
 * Notes a value that the top level of a module is making. Returns a function that evaluates the same modules in another
 * registry, and gives the value that they make there. Returns undefined if stopcheck is not evaluating a module.
 */
export function define<T>(value: T): ((registry: Registry) => T) | undefined {
  const [root, own] = [starting[0], starting.at(-1)];
  if (root === undefined || own === undefined) return undefined;
  const index = own.instance.defined.push(value) - 1;
  const [rootTarget, ownTarget] = [root.target, own.target];
  return (registry) => {
    const { state, error } = registry.moduleAt(rootTarget) as Instance;
    const again = state === "finished" && (registry.moduleAt(ownTarget) as Instance).defined[index];
    if (again) return again as T;
    throw error ?? new InputError(`${rootTarget.path} cannot be loaded again, since it waits or makes other suites.`);
  };
}

/** The file whose loading has led to the running code, if stopcheck is evaluating one. */
export const loadingFile = (): string | undefined => starting[0]?.target.path;

export class Registry implements Loader {
  readonly global: object;
  readonly graph: Graph;
  mainPath: string | undefined;
  /** The registry in which packages are evaluated like the user's files. Without one, they are Node's own instances. */
  protected packages: Registry | undefined;
  readonly #modules = new Map<Source | Package, Instance | Package>();

  constructor(global: object = globalThis, packages?: Registry, graph = plainGraph) {
    this.graph = graph;
    this.global = global;
    this.packages = packages;
  }

  /** Evaluates a module, and waits in real time for the packages that need it. */
  async load(target: Target, forEsModule: boolean, place: Place): Promise<object> {
    // Loading stopcheck ahead keeps the files that import it in their order.
    for (const [other, at] of this.graph.packagesOf(target, place))
      if (other.kind === "own" || other === target) await packageAt(other).load(currentSeal()?.owner, at);
    return this.evaluate(target, forEsModule);
  }

  protected evaluate(target: Target, forEsModule: boolean): Promise<object> {
    const module = this.moduleAt(target);
    return module instanceof Package
      ? Promise.resolve(this.namespaceOf(module, forEsModule))
      : module.evaluated(forEsModule);
  }

  /** Only the graph of a program has such targets. */
  protected replacement(target: Target): Package {
    return new Package(target, {});
  }

  protected has(target: Target): boolean {
    return (
      target.kind === "replaced" || this.#modules.has(target.kind === "user" ? sourceAt(target) : packageAt(target))
    );
  }

  /** Native code is never evaluated again. */
  #isEvaluated({ kind, path }: Target): boolean {
    return (
      kind === "user" ||
      (this.packages !== undefined && kind === "package" && /\.([cm]?js|json)$/.test(path) && !staysShared(path))
    );
  }

  moduleAt(target: Target): Instance | Package {
    if (target.kind === "replaced") return this.replacement(target);
    const { packages = this } = this;
    const isOwn = target.kind === "user" || (packages === this && this.#isEvaluated(target));
    const file = isOwn ? sourceAt(target) : packageAt(target);
    const known = this.#modules.get(file);
    if (known) return known;
    if (file instanceof Package) {
      const module = this.#isEvaluated(target) ? packages.moduleAt(target) : file;
      this.#modules.set(file, module);
      return module;
    }
    const instance = new Instance(file, this);
    this.#modules.set(file, instance);
    starting.push({ target, instance });
    try {
      instance.start();
    } finally {
      starting.pop();
    }
    return instance;
  }

  namespaceOf(module: Instance | Package, forEsModule: boolean): object {
    const isLoader = module instanceof Package && module.target.path === "node:module";
    return isLoader ? commonJsNamespace(this.#nodeModule(), true) : module.namespace(forEsModule);
  }

  async importFrom(importer: Source, specifier: unknown): Promise<object> {
    return this.load(this.graph.targetOf(String(specifier), importer.path, "import", here), importer.isEsModule, here);
  }

  requireFrom(importer: string): object {
    const require = (specifier: string): unknown => this.#require(specifier, importer);
    const resolve = (specifier: string, options?: { paths?: string[] }): string =>
      options
        ? nodeModule.createRequire(importer).resolve(specifier, options)
        : this.graph.targetOf(specifier, importer, "require", here).path;
    return Object.assign(require, { resolve, cache: {} });
  }

  resolveFrom(importer: string, specifier: string): string {
    if (specifier.startsWith(".")) return new URL(specifier, pathToFileURL(importer)).href;
    const { path, suffix = "" } = this.graph.targetOf(specifier, importer, "import", here);
    return isAbsolute(path) ? pathToFileURL(path).href + suffix : path;
  }

  refuse(error: unknown): never {
    throw error;
  }

  protected orRefuse<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      return this.refuse(error);
    }
  }

  #require(specifier: string, importer: string): unknown {
    const find = (): Target => this.graph.targetOf(specifier, importer, "require", here);
    // A package may look for another that it can do without.
    const target = isInstalled(importer) ? find() : this.orRefuse(find);
    if (target.kind === "replaced") return this.replacement(target).required;
    if (target.path === "node:module") return this.#nodeModule();
    if (!this.#isEvaluated(target)) {
      try {
        return requirePackage(target.path);
      } catch (cause) {
        this.refuse(packageError(target.path, here(), cause, currentSeal() !== undefined));
      }
    }
    this.orRefuse(() => this.graph.packagesOf(target, here));
    const instance = this.moduleAt(target) as Instance;
    if (instance.state === "waiting") {
      const what = `${JSON.stringify(specifier)}, required${here()}, has to wait as it loads, as for a top-level await`;
      this.refuse(new InputError(`The module ${what}. Use import() in place of require().`));
    }
    if (instance.state === "threw") throw instance.error;
    return instance.required;
  }

  /** `node:module`, with a `createRequire` whose modules belong to this registry. */
  #nodeModule(): object {
    const createRequire = (file: string | URL): unknown => this.requireFrom(pathOf(String(file)));
    return new Proxy(nodeModule, {
      get: (real, name) => (name === "createRequire" ? createRequire : Reflect.get(real, name)),
    });
  }
}
