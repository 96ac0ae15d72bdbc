// What a file is called: in the view, in the `records` option and in the ledger.
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, parse, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { memo } from "../../../checker/support/memo.ts";
import { givenFiles, homeOf } from "../../../sandbox/disk/given.ts";
import { asHost } from "../../../sandbox/owner.ts";
import { realPid } from "../../../sandbox/start-up-values.ts";
import type { ProgramSettings } from "../../options.ts";
import { shownName } from "../http/ids.ts";

const slashed = (path: string): string => path.replaceAll(sep, "/");

/** The path from a folder, if it is within it. */
function below(folder: string, path: string, prefix = ""): string | undefined {
  const rest = slashed(relative(folder, path));
  return /^\.\.(\/|$)/.test(rest) || isAbsolute(rest) ? undefined : prefix + rest || ".";
}

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/gi;

/** Puts `*` for each word that could be a time, a process ID, a hash or a random value. It changes no verdict. */
export function withoutGenerated(name: string): string {
  const isGenerated = (word: string): boolean =>
    word === String(realPid) || /\d{4}/.test(word) || (word.length >= 6 && /\d[a-z]|\d{3}/i.test(word));
  return name
    .replace(UUID, "*")
    .replace(/[a-z\d]+/gi, (word) => (isGenerated(word) ? "*" : word))
    .replace(/\*([-_.:T]?(\*|\d+Z?\b))+/g, "*");
}

/** For one session. Its functions take absolute paths. */
export class Paths {
  readonly #home: string;
  readonly #given: readonly string[];
  readonly #matches: ((path: string) => boolean) | undefined;
  readonly #known = new Map<string, boolean>();

  constructor(settings: ProgramSettings) {
    this.#home = resolve(homeOf(settings));
    this.#given = givenFiles(settings).map(({ path }) => path + sep);
    // A pattern that matches a folder covers all that is in it.
    const patterns = settings.records.files.flatMap((pattern) => [pattern, pattern === "." ? "**" : `${pattern}/**`]);
    this.#matches = patterns.length > 0 ? picomatch(patterns, { dot: true }) : undefined;
  }

  /** Its key in the view. */
  key(path: string): string {
    return this.#own(path) ?? slashed(path);
  }

  isRecord(path: string): boolean {
    const matches = this.#matches;
    if (matches === undefined) return false;
    return [this.#portable(path), slashed(relative("", path)) || ".", slashed(path)].some((each) => matches(each));
  }

  /** Its name in the ledger. The parts that the run has made up go through `withoutValues`. */
  name(path: string, withoutValues: (text: string) => string): string {
    let inner = path;
    const hide = (part: string): string => {
      const isKnown = part === ".." || /^(~|\$TMPDIR)$/.test(part) || this.#isKnown(inner);
      if (part !== "") inner = dirname(inner);
      return shownName(isKnown ? part : withoutValues(withoutGenerated(part)).replaceAll("…", "*"));
    };
    return this.#portable(path).split("/").reverse().map(hide).reverse().join("/").replace(/\p{C}/gu, "?");
  }

  #own(path: string): string | undefined {
    return below("", path) ?? below(this.#home, path, "~/");
  }

  /** Without the folders that differ from one machine to the next. */
  #portable(path: string): string {
    const [cwd, { root }] = [resolve(), parse(path)];
    const isBeside = below(root + cwd.slice(root.length).split(sep)[0], path) !== undefined;
    return this.#own(path) ?? below(tmpdir(), path, "$TMPDIR/") ?? slashed(isBeside ? relative(cwd, path) : path);
  }

  /** Whether it is there before any run. */
  #isKnown(path: string): boolean {
    const isGiven = (): boolean => this.#given.some((given) => given.startsWith(path + sep));
    return memo(this.#known, path, () => isGiven() || asHost(() => existsSync(path)));
  }
}
