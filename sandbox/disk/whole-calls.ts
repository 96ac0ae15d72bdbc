// The public functions of `node:fs` that the native module alone does not serve well. They are replaced for good as soon
// as stopcheck is loaded, and each is done by its synchronous form.
//
// - Node makes some calls out of many native ones, and how many depends on its version and on the machine's folders.
//   Here each is one call, which keeps proofs small and saved files portable.
// - `opendir` and `openAsBlob` have native modules of their own.
import fs, { type PathLike } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import type { Seal } from "../owner.ts";
import { replace } from "../substitute.ts";
import { pathText, sealOfCaller } from "./access.ts";
import { writeTo } from "./descriptors.ts";
import { openFolder } from "./folder.ts";
import { type AsyncCall, type Callback, settleLater } from "./timing.ts";
import "./streams.ts";
import { Writing, wouldChange } from "./writes.ts";

type Options = Record<string, unknown> &
  fs.ObjectEncodingOptions &
  fs.RmOptions &
  BlobPropertyBag & { readonly signal?: AbortSignal; readonly flag?: string; readonly mode?: number };
/** The steps of one call. Each gets the result of the one before, and the last gives the call's. */
type Steps = readonly [Step, ...Step[]];
type Step = readonly [name: string, work: (before: never) => unknown, does?: AsyncCall["does"]];

const {
  closeSync,
  cpSync,
  truncateSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} = fs;

const isPath = (path: unknown): path is PathLike =>
  typeof path === "string" || path instanceof Uint8Array || path instanceof URL;
const isData = (data: unknown): data is string => typeof data === "string" || ArrayBuffer.isView(data);
const optionsOf = (given: unknown): Options =>
  typeof given === "string" ? { encoding: given as BufferEncoding } : Object(given);

function unlessAborted<T>({ signal }: Options, work: () => T): T {
  if (!signal?.aborted) return work();
  const error = new Error("The operation was aborted", { cause: signal.reason });
  throw Object.assign(error, { code: "ABORT_ERR", name: "AbortError" });
}

const removal = (seal: Seal, path: PathLike): Writing => new Writing(seal, { verb: "remove", paths: [pathText(path)] });
const writing = (seal: Seal, path: PathLike, flags: number | string = "w"): Writing =>
  new Writing(seal, writeTo(pathText(path), flags));

/** The step of a call that changes the disk at one stroke. */
function changing(name: string, change: Writing, work: () => unknown): Step {
  const doing = change.later(work);
  return [name, () => doing(work), "changes"];
}

function write(seal: Seal, path: PathLike, data: unknown, options: Options): Steps | undefined {
  if (!isData(data)) return undefined;
  const flag = options.flag || "w";
  const doing = writing(seal, path, flag).later(() => writeFileSync(path, data, options));
  const fill = (fd: number): void => {
    try {
      unlessAborted(options, () => writeFileSync(fd, data, options));
    } finally {
      closeSync(fd);
    }
  };
  return [
    ["open", () => doing(() => openSync(path, flag, options.mode)), "prepares"],
    ["write", (fd) => doing(() => fill(fd)), "changes"],
  ];
}

/** The steps for these arguments, or undefined to leave the call to Node. */
type Plan = (path: PathLike, first: unknown, second: unknown, seal: Seal) => Steps | undefined;

const WHOLE: Readonly<Record<string, Plan>> = {
  readFile: (path, given) => [
    ["readFile", () => unlessAborted(optionsOf(given), () => readFileSync(path, optionsOf(given)))],
  ],
  writeFile: (path, data, given, seal) => write(seal, path, data, optionsOf(given)),
  appendFile: (path, data, given, seal) =>
    write(seal, path, data, { ...optionsOf(given), flag: optionsOf(given).flag || "a" }),
  readdir: (path, given) => [["scandir", () => readdirSync(path, optionsOf(given))]],
  // Node looks first, and is then content if something else has removed the file meanwhile.
  rm: (path, given, _, seal) => [
    ["lstat", () => optionsOf(given).force || lstatSync(path)],
    changing("rm", removal(seal, path), () => rmSync(path, { ...optionsOf(given), force: true })),
  ],
  truncate: (path, length, _, seal) => [
    changing("truncate", writing(seal, path), () => truncateSync(path, length as number)),
  ],
  // A filter may be asynchronous, and the two forms of a copy that cannot begin fail in different ways.
  cp(from, to, given, seal) {
    const copy = (): void => cpSync(from as string, to as string, optionsOf(given) as object);
    const isWhole = isPath(to) && !optionsOf(given).filter && wouldChange(seal, copy);
    return isWhole ? [changing("cp", writing(seal, to), copy)] : undefined;
  },
};

function take(seal: Seal, path: PathLike, [step, ...rest]: Steps, callback: Callback, before?: unknown): void {
  const [name, work, does = "reads"] = step;
  settleLater(
    seal,
    { name, path: pathText(path), does },
    () => work(before as never),
    (...outcome) => {
      const [[error, result], [next, ...others]] = [outcome, rest];
      if (error || next === undefined) callback(...outcome);
      else take(seal, path, [next, ...others], callback, result);
    },
  );
}

/** `instead` returns undefined to leave a call to Node. */
function takeOver(
  target: object,
  name: string,
  instead: (seal: Seal, args: unknown[]) => { result: unknown } | undefined,
): void {
  const apply = (real: () => unknown, self: unknown, args: unknown[]): unknown => {
    const seal = isPath(args[0]) ? sealOfCaller(args[0]) : undefined;
    const own = seal && instead(seal, args);
    return own ? own.result : Reflect.apply(real, self, args);
  };
  replace(target, name, new Proxy(Reflect.get(target, name), { apply }));
}

/** With a signal that has already aborted, Node's own function does nothing and has the right error. */
const stepsOf = (plan: Plan, seal: Seal, [path, first, second]: unknown[]): Steps | undefined =>
  [first, second].some((given) => Object(given).signal?.aborted)
    ? undefined
    : plan(path as PathLike, first, second, seal);

function takeOverCallback(name: string, plan: Plan): void {
  takeOver(fs, name, (seal, args) => {
    const callback = args.at(-1);
    const steps = typeof callback === "function" ? stepsOf(plan, seal, args.slice(0, -1)) : undefined;
    return steps && { result: take(seal, args[0] as PathLike, steps, callback as Callback) };
  });
}

function takeOverBoth(name: string, plan: Plan): void {
  takeOverCallback(name, plan);
  takeOver(fs.promises, name, (seal, args) => {
    const steps = stepsOf(plan, seal, args);
    return (
      steps && {
        result: new Promise((resolve, reject) =>
          take(seal, args[0] as PathLike, steps, (error, result) => (error ? reject(error) : resolve(result))),
        ),
      }
    );
  });
}

for (const [name, plan] of Object.entries(WHOLE)) takeOverBoth(name, plan);
takeOverCallback("realpath", (path, given) => [["realpath", () => realpathSync(path, optionsOf(given))]]);
takeOverBoth("opendir", (path, given, _, seal) => [["opendir", () => openFolder(seal, path, optionsOf(given))]]);
takeOver(fs, "opendirSync", (seal, [path, given]) => ({
  result: openFolder(seal, path as PathLike, optionsOf(given)),
}));
takeOver(fs, "rmSync", (seal, [path, given]) => ({
  result: removal(seal, path as PathLike).now()(() => rmSync(path as PathLike, given as fs.RmOptions)),
}));
takeOver(fs, "cpSync", (seal, [from, to, given]) =>
  isPath(to)
    ? { result: writing(seal, to).now()(() => cpSync(from as string, to as string, given as object)) }
    : undefined,
);
const blobOf = ([path, given]: unknown[]): Blob => new Blob([readFileSync(path as PathLike)], optionsOf(given));
takeOver(fs, "openAsBlob", (_, args) => ({ result: Promise.resolve(blobOf(args)) }));
if ("openAsBlobSync" in fs) takeOver(fs, "openAsBlobSync", (_, args) => ({ result: blobOf(args) }));
syncBuiltinESMExports();
