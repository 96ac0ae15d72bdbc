// The parts of XState's actors that are not in its public types. Everything that relies on them goes through here,
// and test/checker/agreement.test.ts compares the outcome with untouched actors.
import {
  type AnyActorLogic,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type AnyStateNode,
  createActor,
  fromPromise,
  type Snapshot,
} from "xstate";

export const NOT_STARTED = 0;
export const RUNNING = 1;
export const STOPPED = 2;

export interface ExecutableAction {
  readonly type: string;
  readonly exec?: unknown;
  readonly params?: { readonly to?: unknown; readonly src?: unknown; readonly actorRef?: unknown };
}

export interface Transition {
  readonly source: AnyStateNode;
  readonly target: readonly AnyStateNode[] | undefined;
  readonly actions: readonly unknown[];
  readonly eventType: string;
  readonly guard?: unknown;
}

/** A real XState actor. */
export interface Ref {
  readonly id: string;
  readonly src: unknown;
  readonly systemId: string | undefined;
  readonly _parent: Ref | undefined;
  readonly _syncSnapshot: boolean | undefined;
  readonly options: { input?: unknown };
  readonly mailbox: { _active: boolean; _current: unknown; _last: unknown };
  readonly _actorScope: { actionExecutor(action: ExecutableAction): void; emit(event: AnyEventObject): void };
  sessionId: string;
  logic: AnyActorLogic;
  observers: Set<unknown>;
  _snapshot: Snapshot<unknown>;
  _processingStatus: number;
  _deferred: unknown[];
  _initState(): void;
  _send(event: AnyEventObject): void;
  start(): void;
  getSnapshot(): Snapshot<unknown>;
}

export type Inspection =
  | { readonly type: "@xstate.actor"; readonly actorRef: Ref }
  | {
      readonly type: "@xstate.microstep";
      readonly actorRef: Ref;
      readonly snapshot: { readonly _nodes: readonly AnyStateNode[] };
      readonly _transitions: readonly Transition[];
    }
  | { readonly type: "@xstate.other" };

const promise = fromPromise(async () => {});

/** An actor in `system` that does nothing until it is given its logic. */
export function createBlankRef(id: string, system: object): Ref {
  return createActor(promise, { id, parent: { system } as never }) as unknown as Ref;
}

/** The IDs of the state nodes that are active in a snapshot, ancestors included. */
export function activeStateIds(snapshot: AnyMachineSnapshot): string[] {
  return snapshot._nodes.map(({ id }) => id);
}

export function isMachine(logic: unknown): logic is AnyStateMachine {
  return typeof logic === "object" && logic !== null && "__xstatenode" in logic;
}

/** XState does not label its kinds of actor logic, so they are known by their code. */
export function kindOf(
  logic: AnyActorLogic,
): "machine" | "promise" | "callback" | "observable" | "transition or custom" {
  if (isMachine(logic)) return "machine";
  const code = `${logic.transition} ${logic.start}`;
  if (String(logic.transition) === String(promise.transition) || /PROMISE_RESOLVE|xstate\.promise\.resolve/.test(code))
    return "promise";
  return /sendBack/.test(code) ? "callback" : /\.subscribe\(/.test(code) ? "observable" : "transition or custom";
}

/** The event that makes a promise actor settle. */
export function settlingEvent(outcome: { readonly output: unknown } | { readonly error: unknown }): AnyEventObject {
  return "error" in outcome
    ? { type: "xstate.promise.reject", data: outcome.error }
    : { type: "xstate.promise.resolve", data: outcome.output };
}

/** The built-in actions that act on actors. Every other action that reaches the executor is an effect. */
export const actorActions: ReadonlySet<string> = new Set(
  ["cancel", "raise", "sendTo", "emit", "spawnChild", "stopChild"].map((name) => `xstate.${name}`),
);
