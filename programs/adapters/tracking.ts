import { InputError } from "../../checker/errors.ts";
import { brief, knownKeys } from "../../checker/validate.ts";
import type { CallOptions, World } from "../world.ts";
import { heeding, type OnAbort, readOnAbort } from "./abort.ts";
import { failCheck, requireWorld } from "./guards.ts";

/** As for `world.call`. Pass the `signal` that the framework gives the tool. */
export interface TrackCallOptions extends Pick<CallOptions, "signal" | "key" | "effect"> {
  /** Whether the call heeds `signal`. The default, `both`, has the search try each. */
  readonly onAbort?: OnAbort;
}

/** What one run of a tool is in the ledger. */
export interface Operation extends Pick<CallOptions, "key" | "effect"> {
  /** Runs with the same ID are one operation, so a second effect is a duplicate. Default: the tool's name and input. */
  readonly id?: string;
}

/** How tools appear in the ledger. */
export interface TrackOptions {
  /** Gives a run's ID, its idempotency key, or `effect: false` for a tool that only reads. Nothing: the defaults. */
  readonly operation?: (tool: string, input: unknown) => Operation | undefined;
}

/** One run of a user's tool. */
export interface ToolRun<T> {
  readonly tool: string;
  readonly input: unknown;
  readonly signal: AbortSignal | undefined;
  /** The tool's own code. */
  readonly start: () => T | PromiseLike<T>;
  /** The microtasks that the framework's wrapper adds before a refusal by that code shows. */
  readonly lag?: number;
}

const completed = new WeakMap<World, Set<string>>();

/** `world.call`, with the statuses of the `cooperative` policy. A repeat never takes back `completed`. */
async function callAndReport(world: World, id: string, options: CallOptions): Promise<string> {
  const done = completed.get(world) ?? new Set();
  completed.set(world, done);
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
 * The body of a stand-in tool: sends the operation `id` to the provider, reports its status honestly and resolves to
 * the receipt. Unlike `world.call`, it is tried both honouring and ignoring its signal.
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
  return heeding(world, { who: id, onAbort, signal }, (heeded) =>
    callAndReport(world, id, { signal: heeded, key, effect }),
  );
}

function defaultId(tool: string, input: unknown): string {
  const text = JSON.stringify(input ?? {}, (_, value) => (typeof value === "bigint" ? String(value) : value));
  return text === "{}" ? tool : `${tool} ${text}`;
}

async function refusesAtOnce(output: Promise<unknown>, lag: number): Promise<boolean> {
  let refused = false;
  output.catch(() => {
    refused = true;
  });
  for (let tick = 0; tick <= lag; tick++) await undefined;
  return refused;
}

/**
 * Ties tools to the ledger from outside. Nothing shows when their code acts, so the worst is assumed: a start is a
 * dispatch, which nothing can call back, and the tool's result waits for the receipt. The one exception is a tool that
 * starts with an aborted signal and throws before its first `await`.
 */
export function tracker(world: World, options: TrackOptions): <T>(run: ToolRun<T>) => Promise<T> {
  requireWorld("trackTools", world);
  knownKeys("trackTools option", options, ["operation"]);
  const { operation = () => undefined } = options;
  if (typeof operation !== "function") throw new InputError(`operation must be a function, not ${brief(operation)}.`);

  return async ({ tool, input, signal, start, lag = 0 }) => {
    let described: Operation;
    try {
      described = operation(tool, input) ?? {};
      knownKeys("operation field", described, ["id", "key", "effect"]);
    } catch (error) {
      return failCheck(error);
    }
    const { id = defaultId(tool, input), ...call } = described;
    const early = signal?.aborted ? undefined : callAndReport(world, id, call);
    // If the tool throws, nobody waits for the receipt.
    early?.catch(() => {});
    const output = Promise.resolve(start());
    if (early === undefined && (await refusesAtOnce(output, lag))) return output;
    const [result] = await Promise.all([output, early ?? callAndReport(world, id, call)]);
    return result;
  };
}
