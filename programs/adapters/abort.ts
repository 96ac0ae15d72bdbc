import { oneOf } from "../../checker/validate.ts";
import type { World } from "../world.ts";

const reactions = ["honour", "ignore", "both"] as const;

/** What a stand-in does when its signal aborts: it rejects, it carries on, or the search tries both. */
export type OnAbort = (typeof reactions)[number];

export function readOnAbort(value: OnAbort = "both"): OnAbort {
  return oneOf("onAbort value", value, reactions);
}

/** One piece of work by a stand-in. `who` names it in steps. */
export interface Listener {
  readonly who: string;
  readonly onAbort: OnAbort;
  readonly signal: AbortSignal | undefined;
}

/**
 * Starts `work` with a signal that aborts only if the stand-in honours the real one. The choice is made when the abort
 * comes, so runs without one do not branch. An honoured abort that came before the start throws at once.
 */
export function heeding<T>(world: World, listener: Listener, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const { who, onAbort, signal } = listener;
  const heeded = new AbortController();
  const react = (): void => {
    const reaction = onAbort === "both" ? world.choose(`${who} on abort`, ["honour", "ignore"]) : onAbort;
    if (reaction === "honour") heeded.abort(signal?.reason);
  };
  if (signal?.aborted) react();
  heeded.signal.throwIfAborted();
  signal?.addEventListener("abort", react);
  return work(heeded.signal).finally(() => signal?.removeEventListener("abort", react));
}
