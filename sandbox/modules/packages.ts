// Packages, Node's own modules and stopcheck: loaded once, by Node, and as the host, so that no run owns what they start.
// A package still loads under the run's seal, so that it finds no real secret and changes no real file.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { isModuleNamespaceObject } from "node:util/types";
import { InputError, isInputError, messageOf } from "../../checker/support/errors.ts";
import { memo } from "../../checker/support/memo.ts";
import { asLoaderFor, currentSeal, type Owner } from "../owner.ts";
import { modulesLine } from "./graph.ts";
import { loading, whileLoading } from "./loading.ts";
import { commonJsNamespace } from "./namespaces.ts";
import { isEsModule, ownExtension, packageOf, type Target } from "./resolve.ts";

const require = createRequire(import.meta.url);

export const requirePackage = (path: string): unknown => asLoaderFor(currentSeal()?.owner, () => require(path));

export function packageError(path: string, place: string, cause: unknown, isForRun: boolean): InputError {
  const [why = ""] = messageOf(cause).split("\n");
  const name = isForRun ? packageOf(path)?.name : undefined;
  const replacing = name ? ` To check the program without it, add the option ${modulesLine(name)}.` : "";
  const message = `The package ${path}, imported${place}, failed to load: ${why.replace(/\.$/, "")}. Check that it is installed whole, and that it loads in Node.${replacing}`;
  return new InputError(message, { cause });
}

/** A package as `import` sees it. */
export class Package {
  readonly target: Target;
  /** Whether it can only be loaded in real time, as with a top-level `await`. That never changes, so all runs are alike. */
  readonly slow: boolean;
  /** For importers that are ES modules, and for the others. */
  readonly #namespaces = new Map<boolean, object>();
  #loaded: { readonly exports: unknown } | undefined;

  /** `given` are the exports of one that a suite has replaced. */
  constructor(target: Target, given?: object) {
    this.target = target;
    // A test runner may have loaded stopcheck in its own way, and only an `import()` finds that copy.
    if (given) this.#loaded = { exports: given };
    else if (target.kind !== "own" && !target.suffix) this.#loaded = whileLoading(() => tryRequire(target.path));
    this.slow = this.#loaded === undefined;
  }

  get isLoaded(): boolean {
    return this.#loaded !== undefined;
  }

  /** `place` gives " at FILE:LINE" for an error. */
  async load(owner: Owner | undefined, place: () => string): Promise<void> {
    if (this.#loaded) return;
    const { kind, path, suffix = "" } = this.target;
    // Node needs a URL. The loaders of stopcheck's own source need a path.
    const id = kind === "own" && ownExtension === ".ts" ? path : pathToFileURL(path).href + suffix;
    loading.publish(true);
    try {
      this.#loaded = { exports: await asLoaderFor(kind === "own" ? undefined : owner, () => import(id)) };
    } catch (cause) {
      throw isInputError(cause) ? cause : packageError(path, place(), cause, owner !== undefined);
    } finally {
      loading.publish(false);
    }
  }

  /** What `require` gives, once it is loaded. */
  get required(): unknown {
    return this.#loaded?.exports;
  }

  /** Whether it is certain that the package has no export of this name. */
  lacks(name: string): boolean {
    return isModuleNamespaceObject(this.#loaded?.exports) && !(name in this.namespace(true));
  }

  namespace(forEsModule: boolean): object {
    const exports = this.#loaded?.exports;
    if (this.slow || isModuleNamespaceObject(exports)) return Object(exports);
    if (this.target.kind === "replaced" && "default" in Object(exports)) return Object(exports);
    return memo(this.#namespaces, forEsModule, () => commonJsNamespace(exports, forEsModule));
  }
}

function tryRequire(path: string): { readonly exports: unknown } | undefined {
  try {
    const exports = requirePackage(path);
    // An ES module can give `require` one value in place of its exports.
    const replaced = /\.m?js$/.test(path) && !isModuleNamespaceObject(exports) && isEsModule(path);
    return replaced ? undefined : { exports };
  } catch (error) {
    // Another suite may be allowed what this one was refused, so it must not be remembered as slow.
    if (currentSeal()?.owner.refused) throw error;
    // If the package is broken, `load` reports why.
    return undefined;
  }
}

const packages = new Map<string, Package>();

/** The first call for a package loads it, unless it is slow. */
export const packageAt = (target: Target): Package =>
  memo(packages, target.path + (target.suffix ?? ""), () => new Package(target));
