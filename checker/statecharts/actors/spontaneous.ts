import type { AnyEventObject } from "xstate";
import { InputError } from "../../errors.ts";
import { Numbering, type StepName } from "../../step.ts";
import type { ActorNames, ActorTree } from "./actor-tree.ts";
import { fairnessGroups } from "./fairness.ts";
import { isMachine, parentOf, type Ref, RUNNING, settlingEvent } from "./internals.ts";
import { describe } from "./plain.ts";

/** One way that an invoked promise may settle. */
export type PromiseOutcome = { readonly output: unknown } | { readonly error: unknown };

/** The event that starts a step, and the actor that gets it. */
export interface Trigger {
  readonly target: Ref;
  readonly event: AnyEventObject;
  /** If a timer carries the event: the index of its chain in `ActorTree.timers`. */
  readonly chain?: number;
}

/** A step that needs no event from outside: a timer fires or a promise settles. */
export interface SpontaneousMove {
  readonly name: StepName;
  /** The outcomes of one promise share a fairness group: it must settle, but no outcome is forced. */
  readonly fair: string | undefined;
  readonly trigger: Trigger;
}

export function spontaneousMoves(
  tree: ActorTree,
  names: ActorNames,
  outcomes: Readonly<Record<string, readonly PromiseOutcome[]>>,
): SpontaneousMove[] {
  const numbering = new Numbering();
  const groups = fairnessGroups(tree, names);
  const settlings = tree.actors.flatMap(({ ref, processing }) => {
    if (processing !== RUNNING || isMachine(ref.logic)) return [];
    const name = numbering.unique({
      actor: parentOf(ref)?.ref.sessionId ?? "",
      action: "settle",
      promise: promiseName(ref),
    });
    return declared(ref, outcomes).map((outcome): SpontaneousMove => {
      const detail: Record<string, string> =
        "error" in outcome
          ? { action: "reject", error: describe(outcome.error) }
          : { action: "resolve", output: describe(outcome.output) };
      return {
        name: numbering.unique({ ...name, ...detail }),
        fair: groups.get(ref),
        trigger: { target: ref, event: settlingEvent(outcome) },
      };
    });
  });
  const firings = tree.timers.flatMap(([timer], chain) => {
    if (timer === undefined) return [];
    const { source, target, event } = timer;
    const name = numbering.unique({
      actor: source.sessionId,
      action: "timer",
      ...eventFields(event),
      ...(target === source ? {} : { to: target.sessionId }),
    });
    return [{ name, fair: groups.get(timer), trigger: { target, event, chain } }];
  });
  return [...settlings, ...firings];
}

/** An event as fields of a step's name. */
export function eventFields({ type, ...payload }: AnyEventObject): Record<string, string> {
  return Object.keys(payload).length === 0 ? { event: type } : { event: type, payload: describe(payload) };
}

function declared(ref: Ref, outcomes: Readonly<Record<string, readonly PromiseOutcome[]>>): readonly PromiseOutcome[] {
  const keys = [sourceName(ref) ?? ref.id, ref.id];
  const found = outcomes[keys.find((key) => Object.hasOwn(outcomes, key)) ?? ""];
  if (found !== undefined) return found;
  throw new InputError(
    `The promise "${keys[0]}" is never run, so its outcomes must be declared: outcomes: { ${JSON.stringify(keys[0])}: [{ output: ... }, { error: ... }] }.`,
  );
}

/** The name under which the logic was set up. Inline logic has none. */
export function sourceName({ src }: Ref): string | undefined {
  return typeof src === "string" && !src.startsWith("xstate.invoke.") ? src : undefined;
}

/** The ID that the user chose, or else the `src`. XState's own IDs are like `0.order.paying` and `x:1`. */
function promiseName(ref: Ref): string {
  return /^(\d+\.|x:)/.test(ref.id) ? (sourceName(ref) ?? ref.id) : ref.id;
}
