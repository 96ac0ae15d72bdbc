import { InputError } from "../../checker/support/errors.ts";
import { memo } from "../../checker/support/memo.ts";
import { brief, knownKeys } from "../../checker/support/validate.ts";
import type { CallOptions, World } from "../world-interface.ts";
import { type OnAbort, readOnAbort, withOnAbort } from "./abort.ts";
import { failCheck, requireWorld } from "./guards.ts";

/** As for `world.call`. Pass the `signal` that the framework gives the tool. */
export interface TrackCallOptions extends Pick<CallOptions, "signal" | "key" | "effect"> {
  /** Whether the call rejects when `signal` aborts. The default, `both`, has the search try each. */
  readonly onAbort?: OnAbort;
}

/** How one run of a tool is recorded in the ledger. */
export interface Operation extends Pick<CallOptions, "key" | "effect"> {
  /** Runs with the same ID are one operation, so a second effect is a duplicate. Default: the tool's name and input. */
  readonly id?: string;
}

/** How tools appear in the ledger. */
export interface TrackOptions {
  /** Returns a run's `id`, its idempotency `key`, or `effect: false` if it only reads. Undefined keeps the defaults. */
  readonly operation?: (tool: string, input: unknown) => Operation | undefined;
}

/** One run of a user's tool. */
interface ToolRun<T> {
  readonly tool: string;
  readonly input: unknown;
  readonly signal: AbortSignal | undefined;
  /** The tool's own code. */
  readonly start: () => T | PromiseLike<T>;
  /** If `start` refuses an aborted signal, the framework's wrapper delays the rejection by this many microtasks. */
  readonly refusalDelay?: number;
}

/** The IDs of the operations that have completed, for each run. */
const completed = new WeakMap<World, Set<string>>();

/** Makes the call and reports its status as the `cooperative` policy does. A failed repeat keeps `completed`. */
async function callAndReport(world: World, id: string, options: CallOptions): Promise<string> {
  const done = memo(completed, world, () => new Set());
  try {
    const receipt = await world.call(id, options);
    done.add(id);
    world.report(id, "completed");
    return receipt;
  } catch (error) {
    if (!done.has(id)) world.report(id, options.signal?.aborted ? "cancelled-outcome-unknown" : "unresolved");
    throw error;
  }
}

/**
 * Use this in place of a tool's real code. It sends the operation `id` to the provider, reports its status and resolves
 * to the receipt. It rejects as `world.call` does, but by default the search also tries it ignoring its signal.
 * @example
 * const execute = ({ order }, { abortSignal }) => trackCall(world, `charge-${order}`, { signal: abortSignal });
 */
export async function trackCall(world: World, id: string, options: TrackCallOptions = {}): Promise<string> {
  let onAbort: OnAbort;
  try {
    requireWorld("trackCall", world);
    if (typeof id !== "string" || id === "") throw new InputError(`trackCall() needs a text ID, not ${brief(id)}.`);
    knownKeys("trackCall option", options, ["signal", "key", "effect", "onAbort"]);
    onAbort = readOnAbort(options.onAbort);
  } catch (error) {
    return failCheck(error);
  }
  const { signal, key, effect } = options;
  return withOnAbort(world, { who: id, onAbort, signal }, (honoured) =>
    callAndReport(world, id, { signal: honoured, key, effect }),
  );
}

export function defaultId(tool: string, input: unknown): string {
  const text = JSON.stringify(input ?? {}, (_, value) => (typeof value === "bigint" ? String(value) : value));
  return text === "{}" ? tool : `${tool} ${text}`;
}

async function refusesAtOnce(output: Promise<unknown>, refusalDelay: number): Promise<boolean> {
  let refused = false;
  output.catch(() => {
    refused = true;
  });
  for (let tick = 0; tick <= refusalDelay; tick++) await undefined;
  return refused;
}

/**
 * Returns a function that runs a tool and records it in the ledger. When a tool's code acts cannot be seen, so the
 * worst is assumed: starting the tool is a dispatch that no abort can stop. Its result is held until the receipt arrives.
 * The one exception is a tool that starts with an aborted signal and throws before its first `await`: it sends nothing.
 */
export function tracker(world: World, options: TrackOptions): <T>(run: ToolRun<T>) => Promise<T> {
  requireWorld("trackTools", world);
  knownKeys("trackTools option", options, ["operation"]);
  const { operation = () => undefined } = options;
  if (typeof operation !== "function") throw new InputError(`operation must be a function, not ${brief(operation)}.`);

  return async ({ tool, input, signal, start, refusalDelay = 0 }) => {
    let described: Operation;
    try {
      described = operation(tool, input) ?? {};
      knownKeys("operation field", described, ["id", "key", "effect"]);
    } catch (error) {
      return failCheck(error);
    }
    const { id = defaultId(tool, input), ...call } = described;
    const sentAtStart = signal?.aborted ? undefined : callAndReport(world, id, call);
    // If the tool throws, nobody waits for the receipt.
    sentAtStart?.catch(() => {});
    const output = Promise.resolve(start());
    if (sentAtStart === undefined && (await refusesAtOnce(output, refusalDelay))) return output;
    const [result] = await Promise.all([output, sentAtStart ?? callAndReport(world, id, call)]);
    return result;
  };
}
