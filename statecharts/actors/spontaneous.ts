import type { AnyEventObject } from "xstate";
import { Numbering, type StepName } from "../../checker/step.ts";
import { InputError } from "../../checker/support/errors.ts";
import { mustBe } from "../../checker/support/validate.ts";
import type { ActorNames, ActorTree } from "./actor-tree.ts";
import { fairnessGroups } from "./fairness.ts";
import { isEmitter, kindOf, nextValueEvent, parentOf, type Ref, RUNNING, settlingEvent } from "./internals.ts";
import { describe } from "./plain.ts";

/** One way that an invoked promise may settle, or an observable end. */
export type PromiseOutcome = { readonly output: unknown } | { readonly error: unknown };

/** The event that starts a step, and the actor that gets it. */
export interface Trigger {
  readonly target: Ref;
  readonly event: AnyEventObject;
  /** If a timer carries the event: the index of its chain in `ActorTree.timers`. */
  readonly chain?: number;
}

/** What the actors that never run may do, by `src` or `id`. */
export interface Declarations {
  readonly outcomes?: Readonly<Record<string, readonly PromiseOutcome[]>>;
  readonly emits?: Readonly<Record<string, readonly unknown[]>>;
}

/** A step that needs no event from outside: a timer fires, a promise settles, or a callback or observable sends. */
export interface SpontaneousMove {
  readonly name: StepName;
  /** The outcomes of one promise share a fairness group: it must settle, but no outcome is forced. */
  readonly fair: string | undefined;
  readonly trigger: Trigger;
}

export const EVENT_OR_FAIR = 'an event like { type: "go" }, or { event, fair: true }';

function settlings(
  ref: Ref,
  fair: string | undefined,
  { outcomes }: Declarations,
  numbering: Numbering,
): SpontaneousMove[] {
  const name = numbering.unique({
    actor: parentOf(ref)?.ref.sessionId ?? "",
    action: "settle",
    promise: childName(ref),
  });
  const found = declared(ref, outcomes);
  if (found === undefined) {
    const key = declarationKey(ref);
    throw new InputError(
      `The promise "${key}" is never run, so its outcomes must be declared: outcomes: { ${JSON.stringify(key)}: [{ output: ... }, { error: ... }] }.`,
    );
  }
  return found.map((outcome) => {
    const detail: Record<string, string> =
      "error" in outcome
        ? { action: "reject", error: describe(outcome.error) }
        : { action: "resolve", output: describe(outcome.output) };
    return {
      name: numbering.unique({ ...name, ...detail }),
      fair,
      trigger: { target: ref, event: settlingEvent(outcome) },
    };
  });
}

/** What a callback or observable may send, and how it may end. It never has to end. */
function emissions(
  ref: Ref,
  group: string | undefined,
  { emits, outcomes }: Declarations,
  numbering: Numbering,
): SpontaneousMove[] {
  const kind = kindOf(ref.logic);
  const parent = parentOf(ref)?.ref ?? ref;
  const named = (action: string, details?: Record<string, string>): StepName =>
    numbering.unique({ actor: parent.sessionId, action, from: childName(ref), ...details });
  const sent = (declared(ref, emits) ?? []).map((entry): SpontaneousMove => {
    const wrapped = Object.keys(Object(entry)).sort().join() === "event,fair";
    const { event, fair } = (wrapped ? entry : { event: entry, fair: false }) as {
      event: AnyEventObject;
      fair: boolean;
    };
    const valid = kind === "observable" || typeof event?.type === "string";
    mustBe(`What "${declarationKey(ref)}" emits`, EVENT_OR_FAIR, entry, valid);
    return {
      name: named("emit", kind === "observable" ? { value: describe(event) } : eventFields(event)),
      fair: fair ? group : undefined,
      trigger: kind === "observable" ? { target: ref, event: nextValueEvent(event) } : { target: parent, event },
    };
  });
  const endings = (declared(ref, outcomes) ?? []).map((outcome): SpontaneousMove => {
    if (kind === "callback" && !("error" in outcome))
      throw new InputError(`The callback "${declarationKey(ref)}" cannot have an output. List what it sends in emits.`);
    return {
      name: "error" in outcome ? named("fail", { error: describe(outcome.error) }) : named("complete"),
      fair: undefined,
      trigger: { target: ref, event: settlingEvent(outcome, kind) },
    };
  });
  return [...sent, ...endings];
}

export function spontaneousMoves(tree: ActorTree, names: ActorNames, declarations: Declarations): SpontaneousMove[] {
  const numbering = new Numbering();
  const groups = fairnessGroups(tree, names);
  const ofChildren = tree.actors.flatMap(({ ref, processing }) => {
    const kind = kindOf(ref.logic);
    if (processing !== RUNNING || (kind !== "promise" && !isEmitter(kind))) return [];
    return (kind === "promise" ? settlings : emissions)(ref, groups.get(ref), declarations, numbering);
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
  return [...ofChildren, ...firings];
}

/** An event as fields of a step's name. */
export function eventFields({ type, ...payload }: AnyEventObject): Record<string, string> {
  return Object.keys(payload).length === 0 ? { event: type } : { event: type, payload: describe(payload) };
}

/** The entry for a child in `outcomes` or `emits`. */
export function declared<T>(ref: Ref, entries: Readonly<Record<string, T>> = {}): T | undefined {
  const key = [declarationKey(ref), ref.id].find((name) => Object.hasOwn(entries, name));
  return key === undefined ? undefined : entries[key];
}

export function declarationKey(ref: Ref): string {
  return sourceName(ref) ?? ref.id;
}

/** Whether it is a callback or observable that has been given nothing to send. */
export function isSilent(ref: Ref, { emits }: Declarations): boolean {
  return isEmitter(kindOf(ref.logic)) && !declared(ref, emits)?.length;
}

/** The name under which the logic was set up. Inline logic has none. */
export function sourceName({ src }: Ref): string | undefined {
  return typeof src === "string" && !src.startsWith("xstate.invoke.") ? src : undefined;
}

/** The ID that the user chose, or else the `src`. XState's own IDs are like `0.order.paying` and `x:1`. */
function childName(ref: Ref): string {
  return /^(\d+\.|x:)/.test(ref.id) ? (sourceName(ref) ?? ref.id) : ref.id;
}
