// Places in the program's source, read from the stack.
import { resolve } from "node:path";
import { originalPosition, type Position, pathOf } from "./modules/source-maps.ts";

/** The folders of stopcheck that can be on a program's stack, as they are written in a URL and in a path. */
const OWN_FOLDERS = ["checker", "io", "sandbox", "statecharts", "programs", "runner"]
  .map((name) => new URL(`../${name}/`, import.meta.url).pathname)
  .flatMap((folder) => [...new Set([folder, decodeURI(folder)])]);

const isOwn = (place: string): boolean => OWN_FOLDERS.some((folder) => place.includes(folder));
const isInternal = (place: string): boolean => place.includes("node:") || isOwn(place);
const isLibrary = (place: string): boolean => place.includes("node_modules");

/** Whether a file, or a place in one, is the user's: not Node's, stopcheck's or a library's. */
export const isUsers = (place: string): boolean => place !== "" && !isInternal(place) && !isLibrary(place);

/** Runs `action` while new errors record this many frames. */
export function withFrames<T>(frames: number, action: () => T): T {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = frames;
  try {
    return action();
  } finally {
    Error.stackTraceLimit = limit;
  }
}

/** The source positions in the text of an error's stack, innermost first, without those in Node or in stopcheck. */
export function positionsIn(stack: string | undefined): Position[] {
  return (stack ?? "").split("\n").flatMap((text) => {
    const [, file, line, column] =
      /^\s+at .*? \((.+):(\d+):(\d+)\)$/.exec(text) ?? /^\s+at (?:async )?(.+):(\d+):(\d+)$/.exec(text) ?? [];
    if (file === undefined || isInternal(file)) return [];
    return originalPosition({ file, line: Number(line), column: Number(column) });
  });
}

export function madeInLibrary(stack: string | undefined): boolean {
  return isLibrary(positionsIn(stack)[0]?.file ?? "");
}

/** " at FILE:LINE:COLUMN" for the innermost frame of the user's code or, failing that, of a library. */
export function origin(stack: string | undefined): string {
  const positions = positionsIn(stack);
  const position = positions.find(({ file }) => !isLibrary(file)) ?? positions[0];
  return position ? ` at ${position.file}:${position.line}:${position.column}` : "";
}

/** The `origin` of the current stack. */
export function here(): string {
  return origin(withFrames(40, () => new Error()).stack);
}

/** The innermost frames below the call of `callee`. It is far cheaper than `here`: it makes no text and reads no source maps. */
function framesBelow(frames: number, callee: (...args: never[]) => unknown): NodeJS.CallSite[] {
  const { prepareStackTrace } = Error;
  const trace = { stack: [] as NodeJS.CallSite[] };
  Error.prepareStackTrace = (_, sites) => sites;
  withFrames(frames, () => Error.captureStackTrace(trace, callee));
  const sites = trace.stack;
  Error.prepareStackTrace = prepareStackTrace;
  return sites;
}

/** Those that have a file, without those that only await this one. */
function callSites(frames: number, callee: (...args: never[]) => unknown): NodeJS.CallSite[] {
  return framesBelow(frames, callee).filter((site) => site.getFileName() && !site.isAsync());
}

const fileOf = (site: NodeJS.CallSite): string => site.getFileName() ?? "";

/** A text that is equal where the same lines of the user's have called, or await, the running code. */
export function usersLines(): string {
  const own = framesBelow(32, usersLines).filter((site) => isUsers(fileOf(site)));
  return own.map((site) => `${fileOf(site)}:${site.getLineNumber()} `).join("");
}

export const filesOnStack = (frames: number): string[] => callSites(frames, filesOnStack).map(fileOf);

/** The path of the file whose code called `callee`. Code that has no file counts as being in the working directory. */
export function callingFile(callee: (...args: never[]) => unknown): string {
  const files = callSites(3, callee).map(fileOf);
  return resolve(pathOf(files.find((file) => !file.startsWith("node:")) ?? "[eval]"));
}

/** The file of the library that the user's code has called, if the stack ends in a library. */
export function calledLibrary(stack: string | undefined): string | undefined {
  const files = positionsIn(stack).map(({ file }) => file);
  const users = files.findIndex(isUsers);
  return files.slice(0, users < 0 ? undefined : users).at(-1);
}

/** An error that only keeps the stack, deep enough to reach the user's frame through a library. */
export const stackHere = (): Error => withFrames(100, () => new Error());

/** The line of a library that has called Node, if the running code is not the user's own. */
export function libraryLine(): string | undefined {
  const site = callSites(30, libraryLine).find((each) => !isInternal(fileOf(each)));
  return site && isLibrary(fileOf(site)) ? `${fileOf(site)}:${site.getLineNumber()}` : undefined;
}

const isLoader = (file = ""): boolean => /^node:internal\/(modules|source_map)\//.test(file);

/** Whether it was Node's loader of modules that called `node:fs`. */
export function calledByLoader(): boolean {
  return isLoader(filesOnStack(10).find((file) => !/^node:(internal\/)?fs\b/.test(file) && !isOwn(file)));
}

/** Whether the running code is the top level of a module that Node loads, and so loads only once. */
export const isLoadingOnce = (): boolean => filesOnStack(30).some(isLoader);

/** The user's file whose code is running, by itself or through a library. Undefined for a package that is loading. */
export function callerInModule(): string | undefined {
  const file = filesOnStack(30).find((each) => isLoader(each) || isUsers(each));
  return file === undefined || isLoader(file) ? undefined : pathOf(file);
}

/** The frames that are searched for a caller beneath Node's own. */
export const THROUGH_NODE = 30;

/** The place that called into stopcheck, if it is in the user's code. With "through Node", Node's frames are passed over. */
export function ownCaller(how?: "through Node", likelyDepth = 9): string | undefined {
  const isCaller = (site: NodeJS.CallSite): boolean => !(how ? isInternal : isOwn)(fileOf(site));
  const deepest = how ? THROUGH_NODE : 9;
  // Each frame costs time, and the first few mostly settle it.
  let site = callSites(likelyDepth, ownCaller).find(isCaller);
  if (likelyDepth < deepest) site ??= callSites(deepest, ownCaller).find(isCaller);
  return site && isUsers(fileOf(site))
    ? `${fileOf(site)}:${site.getLineNumber()}:${site.getColumnNumber()}`
    : undefined;
}
