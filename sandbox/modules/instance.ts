// One evaluation of one file, in the order that Node would give it.
import { InputError } from "../../checker/support/errors.ts";
import { currentSeal } from "../owner.ts";
import type { Import, ModuleHost } from "./compile.ts";
import type { Graph, Source } from "./graph.ts";
import { commonJsNamespace, type Getters, moduleNamespace } from "./namespaces.ts";
import type { Package } from "./packages.ts";
import type { Target } from "./resolve.ts";

/** What an instance needs from the registry that holds it. */
export interface Loader {
  readonly global: object;
  readonly graph: Graph;
  /** The path of its main module, if it is a main program's. */
  readonly mainPath?: string | undefined;
  /** Starts to evaluate the module, unless that has been done. */
  moduleAt(target: Target): Instance | Package;
  namespaceOf(module: Instance | Package, forEsModule: boolean): object;
  importFrom(importer: Source, specifier: unknown): Promise<object>;
  requireFrom(importer: string): object;
  resolveFrom(importer: string, specifier: string): string;
  /** Throws `error`, and ends the check if it is bad input within a run. */
  refuse(error: unknown): never;
}

/** The files whose imported names have all been found. */
const checked = new WeakSet<Source>();

export class Instance implements ModuleHost {
  /** It is `running` while it is on the stack, and `waiting` while it or one of its imports is in a top-level `await`. */
  state: "running" | "waiting" | "finished" | "threw" = "running";
  error: unknown;
  pending: Promise<unknown> | undefined;
  readonly module: { exports: unknown; readonly id: string; readonly filename: string; loaded: boolean };
  /** What its top level has passed to `define`. */
  readonly defined: unknown[] = [];
  readonly #source: Source;
  readonly #loader: Loader;
  readonly #exports: object = {};
  readonly #imports: Record<string, object> = {};
  readonly #listeners: (() => void)[] = [];
  #getters: Getters = {};
  #namespace: object | undefined;
  #meta: object | undefined;

  constructor(source: Source, loader: Loader) {
    this.#source = source;
    this.#loader = loader;
    this.module = { exports: this.#exports, id: source.path, filename: source.path, loaded: false };
  }

  start(): void {
    const [source, loader] = [this.#source, this.#loader];
    source.evaluate(this, {
      module: this.module,
      exports: this.#exports,
      require: Object.assign(loader.requireFrom(source.path), source.path === loader.mainPath && { main: this.module }),
      __filename: source.path,
      __dirname: source.folder,
      global: loader.global,
      $mport: (specifier) => loader.importFrom(source, specifier),
      $imports: this.#imports,
    });
    if (this.state === "running") this.state = "waiting";
  }

  /** False for CommonJS, which includes TypeScript's `export =`, and a file that imports but assigns to `exports`. */
  get #hasNamespace(): boolean {
    return (
      this.#namespace !== undefined && this.module.exports === this.#exports && Object.keys(this.#exports).length === 0
    );
  }

  /** What `require` gives. */
  get required(): unknown {
    return this.#hasNamespace ? this.#namespace : this.module.exports;
  }

  namespace(forEsModule: boolean): object {
    return (this.#hasNamespace && this.#namespace) || commonJsNamespace(this.module.exports, forEsModule);
  }

  /** Settles with the evaluation, and resolves to the exports. */
  evaluated(forEsModule: boolean): Promise<object> {
    return new Promise((resolve, reject) => {
      const settle = (): void => (this.state === "threw" ? reject(this.error) : resolve(this.namespace(forEsModule)));
      if (this.state === "finished" || this.state === "threw") settle();
      else this.#listeners.push(settle);
    });
  }

  /** Whether it is certain that there is no such export. Within a circle, those of an `export *` may be yet to come. */
  lacks(name: string): boolean {
    return this.state === "finished" && this.#hasNamespace && !Object.hasOwn(this.#getters, name);
  }

  link(getters: Getters): boolean {
    this.#getters = getters;
    this.#namespace = moduleNamespace(getters);
    const awaited: Promise<unknown>[] = [];
    for (const one of this.#source.imports) {
      const module = this.#loader.moduleAt(
        this.#loader.graph.targetOf(one.specifier, this.#source.path, "import", one.place),
      );
      if (module instanceof Instance) {
        if (module.state === "threw") throw module.error;
        if (module.state === "waiting") awaited.push(module.evaluated(true));
      } else if (!module.isLoaded) {
        awaited.push(module.load(currentSeal()?.owner, one.place).then(() => this.#bind(one, module)));
        continue;
      }
      this.#bind(one, module);
    }
    checked.add(this.#source);
    if (awaited.length > 0) this.pending = Promise.all(awaited);
    return this.pending !== undefined;
  }

  #bind({ specifier, key, names, exportsAll, place }: Import, module: Instance | Package): void {
    const namespace = this.#loader.namespaceOf(module, this.#source.isEsModule);
    this.#imports[key] = namespace;
    for (const name of exportsAll ? Object.keys(namespace) : [])
      if (name !== "default" && !Object.hasOwn(this.#getters, name))
        this.#getters[name] = () => Reflect.get(namespace, name);
    // Node would not start an application that imports a name which is not exported.
    const missing = checked.has(this.#source) ? undefined : names.find((name) => module.lacks(name));
    if (missing === undefined) return;
    const what = `${JSON.stringify(specifier)} has no export named ${JSON.stringify(missing)}`;
    this.#loader.refuse(
      new InputError(`${what}, imported${place()}. Correct the name or, if it is a type, use "import type".`),
    );
  }

  get meta(): object {
    const { url, path, folder } = this.#source;
    const resolve = (specifier: string): string => this.#loader.resolveFrom(path, specifier);
    this.#meta ??= {
      url,
      filename: path,
      dirname: folder,
      main: path === this.#loader.mainPath,
      resolve,
      env: process.env,
    };
    return this.#meta;
  }

  finished(): void {
    this.module.loaded = true;
    this.#end("finished");
  }

  threw(error: unknown): void {
    this.error = error;
    this.#end("threw");
  }

  #end(state: "finished" | "threw"): void {
    this.state = state;
    for (const listener of this.#listeners.splice(0)) listener();
  }
}
