// Takes over the native module beneath `node:fs`. Every file call ends there, whoever kept a reference to it and whatever
// its form, so Node's own streams, handles and checks of arguments run as they are. A function that is not known here is
// refused, so a new one in a later Node cannot reach the real disk.
import type { Seal } from "../owner.ts";
import { guarded, nativeModule, replace } from "../substitute.ts";
import { descriptorsOf, onDisk, pathText, sealOfCaller } from "./access.ts";
import { type Files, type NativeCall, nativeCalls } from "./calls.ts";
import { isSimulated } from "./descriptors.ts";
import { interceptJob, JOBS } from "./jobs.ts";
import { type Callback, promiseLater, settleLater } from "./timing.ts";
import { Writing } from "./writes.ts";

type Native = (...args: unknown[]) => unknown;

/** What the callback form of `readFile` carries from one native call to the next. */
interface ReadContext {
  readonly callback: Callback;
  readonly encoding: BufferEncoding | null | undefined;
  readonly isUserFd: boolean;
}

interface Request {
  oncomplete: Callback;
  readonly context?: ReadContext;
}

interface Binding extends Record<string, unknown> {
  readonly FSReqCallback: new () => Request;
  readonly kUsePromises: symbol;
  readonly statValues: Float64Array;
}

/** `UV_EOF` */
const END_OF_FILE = -4095;

/** These change no file. Only Node's loader, its watchers and HTTP/2 use them, and they stay real. */
export const READ_ONLY = [
  "FSReqCallback",
  "FileHandle",
  "StatWatcher",
  "getFormatOfExtensionlessFile",
  "handleToFd",
  "internalModuleReadJSON",
  "legacyMainResolve",
];

/** Stands for the native part of a `FileHandle`. */
function handleOf(binding: Binding, seal: Seal, fd: number): object {
  const close = binding.close as Native;
  let reading = false;
  return {
    fd,
    getAsyncId: () => -1,
    close: () => close(fd, binding.kUsePromises),
    closeSync: () => close(fd),
    readStop() {},
    /** Up to Node 20, `readableWebStream` reads as a socket does, with the length of each chunk in a shared array. */
    readStart(this: { onread(chunk?: ArrayBuffer): void }): void {
      const { streamBaseState, kReadBytesOrError } = nativeModule("stream_wrap");
      const give = (length: number, chunk?: ArrayBuffer): void => {
        Reflect.set(streamBaseState as object, kReadBytesOrError as number, length);
        this.onread(chunk);
      };
      const readRest = (): Buffer => onDisk(seal, { syscall: "read" }, ({ descriptors }) => descriptors.readRest(fd));
      const finish: Callback = (error, rest) => {
        if (!error) give((rest as Buffer).length, new Uint8Array(rest as Buffer).buffer);
        give(Object(error).errno ?? END_OF_FILE);
      };
      const path = descriptorsOf(seal)?.nameOf(fd);
      if (!reading) settleLater(seal, { name: "read", path, does: "reads" }, readRest, finish);
      reading = true;
    },
  };
}

/** Node's `readFile` goes on with native functions that it took at start-up. So it is finished here, at its first call. */
function readWhole(files: Files, fd: number, { encoding, isUserFd }: ReadContext): string | Buffer {
  try {
    const content = files.descriptors.readRest(fd);
    return encoding ? content.toString(encoding) : content;
  } finally {
    if (!isUserFd) files.descriptors.close(fd);
  }
}

const isRequestOf = (binding: Binding, value: unknown): boolean =>
  value === binding.kUsePromises || value instanceof binding.FSReqCallback;

function intercept(binding: Binding, name: string, call: NativeCall, real: Native): Native {
  return function (this: unknown, ...given: unknown[]): unknown {
    const seal = sealOfCaller(given[0]);
    if (seal === undefined) return real.apply(this, given);
    // Some versions of Node pass the module itself first.
    const args = given
      .filter((arg) => arg !== binding)
      .map((arg, index) => (index < call.paths && arg instanceof Uint8Array ? pathText(arg) : arg));
    const [target] = args;
    const isDescriptor = typeof target === "number" && target === target >>> 0;
    const isReal = isDescriptor && !isSimulated(target) && !descriptorsOf(seal)?.has(target);
    // Node has the right error for a descriptor that is no whole number.
    if ((call.paths === 0 && !isDescriptor) || (isReal && call.harmless)) return real.apply(this, given);
    const request = args.find((arg) => isRequestOf(binding, arg));
    const paths = isDescriptor ? [] : (args.slice(0, call.paths) as string[]);
    if (name === "mkdtemp") paths[0] += "XXXXXX";
    const plain = args.map((arg) => (arg === request ? undefined : arg)) as never[];
    const [{ syscall }, changes] = [call, call.changes(args)];
    const perform = <T>(action: (files: Files) => T): T => onDisk(seal, { syscall, paths, changes }, action);
    const run = (): unknown => perform((files) => call.run(files, ...plain));
    const change = call.change?.(...plain);
    const writing = typeof change === "number" ? Writing.of(seal, change) : change && new Writing(seal, change);
    const doing = request === undefined ? writing?.now() : writing?.later(run);
    const work = (): unknown => {
      const result = doing ? doing(run) : run();
      if (syscall === "open" && typeof result === "number") writing?.opened(result);
      return result;
    };
    if (request === undefined) {
      const result = work();
      // `realpathSync` reads the last stats from here.
      if (name.endsWith("stat") && result instanceof Float64Array) binding.statValues.set(result);
      return result;
    }
    const path = isDescriptor ? descriptorsOf(seal)?.nameOf(target) : paths.at(name === "rename" ? 0 : -1);
    const later = { name: syscall, path, does: changes ? "changes" : "reads" } as const;
    if (typeof request === "symbol")
      return promiseLater(
        seal,
        later,
        name === "openFileHandle" ? () => handleOf(binding, seal, work() as number) : work,
      );
    const { context, oncomplete } = request as Request;
    if (name === "fstat" && context)
      return settleLater(
        seal,
        later,
        () => perform((files) => readWhole(files, target as number, context)),
        context.callback,
      );
    return settleLater(seal, later, work, oncomplete.bind(request));
  };
}

/** Call it once. */
export function sealDisk(): void {
  const binding = nativeModule("fs") as Binding;
  for (const [name, real] of Object.entries(binding)) {
    if (typeof real !== "function" || READ_ONLY.includes(name)) continue;
    const call = nativeCalls[name];
    if (call) replace(binding, name, intercept(binding, name, call, real as Native));
    else if (name in JOBS) interceptJob(binding, name);
    else {
      const what = `used ${name}, a part of Node's fs that stopcheck does not know`;
      const advice = "Upgrade stopcheck, or run it on an earlier release of Node.";
      replace(
        binding,
        name,
        guarded(real, ({ owner }) => owner.refuse(what, advice)),
      );
    }
  }
}
