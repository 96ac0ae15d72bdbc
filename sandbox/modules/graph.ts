// The user's files and what they import. All of it is worked out once, as the host, and shared by every run.
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { InputError } from "../../checker/support/errors.ts";
import { memo } from "../../checker/support/memo.ts";
import { asHost } from "../owner.ts";
import { type Compiled, compile } from "./compile.ts";
import { whileLoading } from "./loading.ts";
import { type Condition, isEsModule, isPath, resolveModule, type Target } from "./resolve.ts";
import { isScript } from "./syntax.ts";

/** One of the user's files. */
export interface Source extends Compiled {
  readonly path: string;
  readonly folder: string;
  readonly url: string;
  /** Whether Node takes it for an ES module, which decides what the default export of CommonJS is. */
  readonly isEsModule: boolean;
}

/** Gives " at FILE:LINE". It is called only for a message. */
export type Place = () => string;

export type How = Condition | "path";

const sources = new Map<string, Source>();
/** By the importer, then by the specifier. */
const targets: Record<How, Map<string, Map<string, Target>>> = {
  import: new Map(),
  require: new Map(),
  path: new Map(),
};

function search(specifier: string, importer: string, how: How): Target | undefined {
  if (how !== "path") return resolveModule(specifier, importer, how);
  const asPath = resolveModule(resolve(dirname(importer), specifier), importer, "import");
  return asPath ?? resolveModule(specifier, importer, "import");
}

/** The line of a suite that puts other exports in a module's place. */
export const modulesLine = (name: string): string => `modules: { ${JSON.stringify(name)}: {} }`;

/** Undefined if there is no such module. With `path`, it is tried as a relative path first, even if it has no "./". */
export function find(specifier: string, importer: string, how: How): Target | undefined {
  const known = memo(targets[how], importer, () => new Map<string, Target>());
  const target = known.get(specifier) ?? asHost(() => search(specifier, importer, how));
  if (target) known.set(specifier, target);
  return target;
}

export function sourceAt({ path, suffix = "" }: Target): Source {
  return memo(sources, path + suffix, () =>
    asHost(() => ({
      ...(suffix ? sourceAt({ kind: "user", path }) : whileLoading(() => compile(path))),
      path,
      folder: dirname(path),
      url: pathToFileURL(path).href + suffix,
      isEsModule: isEsModule(path),
    })),
  );
}

/** The paths of the user's files that have been loaded in this thread. */
export const loadedFiles = (): string[] => [...sources.values()].map(({ path }) => path);

/** What specifiers name, and what modules reach. */
export class Graph {
  readonly #packageLists = new Map<string, ReadonlyMap<Target, Place>>();

  /** Throws an `InputError` if there is no such module. */
  targetOf(specifier: string, importer: string, how: How, place: Place): Target {
    const target = this.find(specifier, importer, how);
    if (target) return target;
    const advice =
      how === "path" || isPath(specifier)
        ? `Check the path, which starts from ${dirname(importer)}.`
        : 'Install the package or, if it is an alias, add it to "paths" in tsconfig.json.';
    const message = `Cannot find the module ${JSON.stringify(specifier)}, imported${place()}. ${advice}`;
    const error = new InputError(message + (how === "path" ? "" : this.replacing(specifier, importer)));
    throw Object.assign(error, { code: how === "require" ? "MODULE_NOT_FOUND" : "ERR_MODULE_NOT_FOUND" });
  }

  /**
   * The packages that a module reaches through static imports, in order, each with where it is imported. It compiles the
   * user's files on the way, and throws an `InputError` if one is missing or does not compile.
   */
  packagesOf(root: Target, place: Place): ReadonlyMap<Target, Place> {
    return memo(this.#packageLists, idOf(root), () => {
      const seen = new Set<string>();
      const packages = new Map<Target, Place>();
      const visit = (target: Target, importedAt: Place): void => {
        if (seen.has(idOf(target)) || target.kind === "replaced") return;
        seen.add(idOf(target));
        if (target.kind !== "user") return void packages.set(target, importedAt);
        for (const { specifier, place } of this.#sourceAt(target).imports)
          visit(this.targetOf(specifier, target.path, "import", place), place);
      };
      const here = place();
      visit(root, () => here);
      return packages;
    });
  }

  /** A sentence, after a space, that says how to do without a module. It is empty where a suite cannot replace one. */
  replacing(_specifier: string, _importer?: string): string {
    return "";
  }

  protected find(specifier: string, importer: string, how: How): Target | undefined {
    return find(specifier, importer, how);
  }

  #sourceAt(target: Target): Source {
    try {
      return sourceAt(target);
    } catch (error) {
      if (error instanceof InputError && !isScript(target.path)) error.message += this.replacing(target.path);
      throw error;
    }
  }
}

const idOf = ({ path, suffix = "" }: Target): string => path + suffix;

/** That of the suites' own files. */
export const plainGraph = new Graph();
