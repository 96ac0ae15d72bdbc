// The line of the user's code that a story shows, as FILE:LINE with the path relative to the working directory.
import { relative, sep } from "node:path";
import { isUsers, madeInLibrary, positionsIn, withFrames } from "../../sandbox/call-sites.ts";
import type { Position } from "../../sandbox/modules/source-maps.ts";

/** Enough to reach the user's frame through the layers of an SDK. */
const FRAMES = 100;
/** How many stacks further back the application is looked for, from one that has only the suite's code or a stand-in's. */
const LOOK_BACK = 20;
/** The frames from here on are those of whoever runs the check. */
const SCHEDULER = new URL("../execution/", import.meta.url).pathname;

const OWN = [".", "../../sandbox/"]
  .map((folder) => new URL(folder, import.meta.url).pathname)
  .flatMap((folder) => [folder, decodeURI(folder)]);

/** The frames of a stack that are in neither a library nor stopcheck, innermost first. */
function usersFrames(stack = ""): Position[] {
  const lines = stack.split("\n");
  const end = lines.findIndex((line) => line.includes(SCHEDULER) || line.includes(decodeURI(SCHEDULER)));
  return positionsIn(lines.slice(0, end < 0 ? undefined : end).join("\n")).filter(({ file }) => isUsers(file));
}

const placeOf = (frame: Position | undefined): string | undefined =>
  frame && `${relative(".", frame.file).split(sep).join("/")}:${frame.line}`;

/** The innermost line of the user's in a stack. */
export const placeIn = (stack: string | undefined): string | undefined => placeOf(usersFrames(stack)[0]);

/** What is known of the user's files, by absolute path. */
export interface UsersFiles {
  suite: string | undefined;
  /** Those that the run itself has loaded, with `world.import` or as a main program. */
  readonly application: Set<string>;
}

/** The stack at one moment, and the trail of the code that had scheduled it. It is read only if its place is asked for. */
export class Trail {
  readonly #error = withFrames(FRAMES, () => new Error());
  readonly #before: Trail | undefined;
  readonly #files: UsersFiles;
  #read: Position[] | undefined;

  constructor(before: Trail | undefined, files: UsersFiles) {
    this.#before = before;
    this.#files = files;
  }

  /** Whether the stack is that of `new Promise`, and not of an `await` or a `then`, whose promise settles with another. */
  constructsPromise(): boolean {
    const frames = this.#error.stack?.split("\n").slice(1) ?? [];
    const caller = frames.find((line) => !line.includes("(node:") && !OWN.some((folder) => line.includes(folder)));
    return /\b(new Promise|withResolvers) \(<anonymous>\)/.test(caller ?? "");
  }

  /**
   * The user's line in this stack or, if a library is on its own there, in the nearest one before it. Where the application
   * has called the suite's code or a stand-in, it is the application's line.
   */
  place(): string | undefined {
    const frames: Position[] = [];
    let left = LOOK_BACK;
    for (let trail: Trail | undefined = this; trail && left > 0; trail = trail.#before) {
      const loaded = trail.#frames.find(({ file }) => this.#files.application.has(file));
      if (loaded) return placeOf(loaded);
      if (frames.push(...trail.#frames) > 0) left--;
    }
    // The suite may have imported the application by itself. A file that calls the suite's function is no part of that.
    const [innermost] = frames;
    const others = innermost?.file === this.#files.suite ? frames.filter(({ file }) => file !== innermost?.file) : [];
    const caller = others.length > 0 ? this.#firstFile() : undefined;
    return placeOf(others.find(({ file }) => file !== caller) ?? innermost);
  }

  /** The same as fields to spread, which also say whether it is a library that acts for that line. */
  origin(): { readonly place?: string; readonly byLibrary?: true } {
    const place = this.place();
    return place === undefined ? {} : { place, ...(madeInLibrary(this.#error.stack) && { byLibrary: true }) };
  }

  get #frames(): Position[] {
    // V8 adds the functions that await this one. They say where the result goes, and not where the work began.
    this.#read ??= usersFrames(this.#error.stack?.replace(/^\s+at async .*/gm, ""));
    return this.#read;
  }

  /** The file in which the user's code began. */
  #firstFile(): string | undefined {
    const trails: Trail[] = [];
    for (let trail: Trail | undefined = this; trail; trail = trail.#before) trails.push(trail);
    for (const trail of trails.reverse()) if (trail.#frames.length > 0) return trail.#frames.at(-1)?.file;
    return undefined;
  }
}
