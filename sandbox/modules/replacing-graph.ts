// What specifiers name within the runs of one program, whose suite may have replaced some modules.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { memo } from "../../checker/support/memo.ts";
import { asHost } from "../owner.ts";
import { find, Graph, type How, modulesLine } from "./graph.ts";
import { isPath, packageOf, staysShared, type Target } from "./resolve.ts";

const dependencies = new Map<string, ReadonlyMap<string, string | undefined>>();

/** The packages that one declares, each with its folder if it is installed. */
function dependenciesOf(folder: string): ReadonlyMap<string, string | undefined> {
  return memo(dependencies, folder, () => {
    const file = join(folder, "package.json");
    const manifest = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
    const names = Object.keys({
      ...manifest.dependencies,
      ...manifest.peerDependencies,
      ...manifest.peerDependenciesMeta,
      ...manifest.optionalDependencies,
    });
    const folderOf = (name: string): string | undefined => {
      const found = createRequire(file)
        .resolve.paths(name)
        ?.map((path) => join(path, name))
        .find(existsSync);
      return found && realpathSync(found);
    };
    return new Map(names.map((name) => [name, folderOf(name)]));
  });
}

/** A file that does not exist is named with or without its ending. */
const stemOf = (path: string): string => path.replace(/\.[cm]?[jt]sx?$/, "");

export class ReplacingGraph extends Graph {
  readonly #names: readonly string[];
  readonly #suiteFile: string;
  readonly #freshFolder: string | undefined;
  /** The name of each replaced module, by its specifier, its real path or the stem of its path. */
  readonly #replaced = new Map<string, string>();
  readonly #replacedPackages = new Set<string>();
  readonly #isFresh = new Map<string, boolean>();
  readonly #ofMains = new Map<string, ReplacingGraph>();

  /** The files in `freshFolder` are evaluated as the user's are. */
  constructor(names: readonly string[], suiteFile: string, freshFolder?: string) {
    super();
    this.#names = names;
    this.#suiteFile = suiteFile;
    this.#freshFolder = freshFolder;
    for (const name of names) {
      const path = find(name, suiteFile, "path")?.path ?? resolve(dirname(suiteFile), name);
      for (const key of [path, ...(isPath(name) ? [] : [name]), ...(existsSync(path) ? [] : [stemOf(path)])])
        this.#replaced.set(key, name);
      this.#replacedPackages.add(packageOf(isPath(name) ? path : join(sep, "node_modules", name))?.name ?? "");
    }
  }

  /** The same for a main program, which is evaluated afresh even if it is in a package. */
  forMain({ path }: Target): ReplacingGraph {
    const folder = packageOf(path)?.folder;
    return folder ? memo(this.#ofMains, folder, () => new ReplacingGraph(this.#names, this.#suiteFile, folder)) : this;
  }

  override replacing(specifier: string, importer = this.#suiteFile): string {
    const path = relative(dirname(this.#suiteFile), resolve(dirname(importer), specifier))
      .split(sep)
      .join("/");
    const name = isPath(specifier) ? (packageOf(specifier)?.name ?? path.replace(/^(?!\.\.\/)/, "./")) : specifier;
    return ` To check the program without it, give the exports that it needs in the option ${modulesLine(name)}.`;
  }

  protected override find(specifier: string, importer: string, how: How): Target | undefined {
    if (this.#names.length === 0 && this.#freshFolder === undefined) return super.find(specifier, importer, how);
    const byName = this.#replaced.get(specifier);
    const target = byName ? undefined : super.find(specifier, importer, how);
    const name = byName ?? this.#replaced.get(target?.path ?? stemOf(resolve(dirname(importer), specifier)));
    if (name) return { kind: "replaced", path: name };
    const isScript = target?.kind === "package" && /(\.[cm]?js|\.json|[\\/][^.\\/]+)$/.test(target.path);
    return isScript && !staysShared(target.path) && this.#needsLoading(target.path)
      ? { ...target, kind: "user" }
      : target;
  }

  /** Node's loader knows nothing of what is replaced, so a package that depends on such a one is loaded here too. */
  #needsLoading(path: string): boolean {
    const own = packageOf(path);
    if (own === undefined || own.folder === this.#freshFolder) return own !== undefined;
    return memo(this.#isFresh, own.folder, () => {
      const folders = new Set([own.folder]);
      for (const folder of folders) {
        for (const [name, other] of asHost(() => dependenciesOf(folder))) {
          if (this.#replacedPackages.has(name)) return true;
          if (other) folders.add(other);
        }
      }
      return this.#replacedPackages.has(own.name);
    });
  }
}
