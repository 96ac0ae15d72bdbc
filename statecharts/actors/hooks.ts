// Puts a function of ours around the user's guards, for the length of one run of a step.
import type { AnyStateMachine } from "xstate";
import { nodesOf, transitionsOf } from "../nodes.ts";
import { builtinParts, type Slot } from "./internals.ts";

type UserFunction = (...args: unknown[]) => unknown;

/** Answers for a guard. `ask` evaluates it, with `args` unless it is given others, and `index` counts the evaluations of one step. */
export type GuardHook = (ask: (args?: unknown[]) => boolean, index: number, name: string, args: unknown[]) => boolean;

const slotsOf = (holder: object): Slot[] => Object.keys(holder).map((key) => [holder, key]);

/** The slots that hold the user's own functions: this one, or those inside XState's `and`, `or` and `not`. */
function userSlots(slot: Slot): Slot[] {
  const value: unknown = Reflect.get(...slot);
  return typeof value === "function" ? (builtinParts(value)?.flatMap(userSlots) ?? [slot]) : [];
}

/** Each with the guard's name, or else its place. */
function guardsOf({ implementations, root }: AnyStateMachine): (readonly [Slot, string])[] {
  const named = slotsOf(implementations.guards).map((slot) => [slot, slot[1]] as const);
  const inline = nodesOf(root)
    .flatMap(transitionsOf)
    .map((transition): [Slot, string] => {
      const { source, eventType } = transition;
      return [[transition, "guard"], [...source.path, eventType ? `on.${eventType}` : "always"].join(".")];
    });
  return [...named, ...inline].flatMap(([slot, name]) => userSlots(slot).map((part) => [part, name] as const));
}

/** Runs `work` with every guard of the user's in these machines going through `hook`. */
export function withGuardHook<T>(machines: readonly AnyStateMachine[], hook: GuardHook, work: () => T): T {
  const guards = machines.flatMap(guardsOf);
  const originals = guards.map(([slot]): UserFunction => Reflect.get(...slot));
  let count = 0;
  try {
    for (const [index, [slot, name]] of guards.entries()) {
      const guard = originals[index] as UserFunction;
      const hooked: UserFunction = (...args) => hook((given = args) => Boolean(guard(...given)), count++, name, args);
      // A slot that is listed twice is wrapped once.
      if (Reflect.get(...slot) === guard) Reflect.set(...slot, hooked);
    }
    return work();
  } finally {
    for (const [index, [slot]] of guards.entries()) Reflect.set(...slot, originals[index]);
  }
}
