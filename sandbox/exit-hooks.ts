// The package `signal-exit`, with which execa and many others clean up, keeps one list of hooks for the whole process, in a
// global that cannot be replaced. So each main program gets its own list, and runs it as it ends.
import { memo } from "../checker/support/memo.ts";
import { currentOwner, type OwnProcess } from "./owner.ts";

interface Hooks {
  emitted: Record<string, boolean>;
  emit(event: string, code: number | null, signal: string | null): unknown;
}

/** Those of its versions 4 and 3. */
const newer = (): Hooks | undefined => Reflect.get(globalThis, Symbol.for("signal-exit emitter"));
const older = (): Hooks | undefined => Reflect.get(process, "__signal_exit_emitter__");

const separated = new WeakSet<Hooks>();

function separate(hooks: Hooks | undefined, fresh: () => Record<string, unknown>): void {
  if (hooks === undefined || separated.has(hooks)) return;
  separated.add(hooks);
  const own = new WeakMap<OwnProcess, Record<string, unknown>>();
  const shared: Record<string, unknown> = { ...hooks };
  const fields = (main = currentOwner()?.main): Record<string, unknown> => (main ? memo(own, main, fresh) : shared);
  for (const key of Object.keys(fresh()))
    Object.defineProperty(hooks, key, { get: () => fields()[key], set: (value) => Reflect.set(fields(), key, value) });
}

export function separateExitHooks(): void {
  separate(newer(), () => ({ emitted: {}, listeners: { exit: [], afterExit: [] } }));
  separate(older(), () => ({ emitted: {}, _events: Object.create(null), _eventsCount: 0 }));
}

/** Call it as the main program's own code. The package may have run them already. */
export function runExitHooks(code: number | null, signal: string | null): void {
  const [four, three] = [newer(), older()].map((hooks) => (hooks && separated.has(hooks) ? hooks : undefined));
  four?.emit("exit", code, signal);
  if (three === undefined || three.emitted.exit) return;
  three.emitted = { exit: true, afterexit: true };
  for (const event of Object.keys(three.emitted)) three.emit(event, code, signal);
}
