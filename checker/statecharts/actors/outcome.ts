import type { AnyEventObject, AnyStateMachine, AnyStateNode } from "xstate";
import type { Family } from "./family.ts";
import type { Ref, Transition } from "./internals.ts";

export interface Send {
  readonly to: string;
  readonly event: AnyEventObject;
}

/** The parts of the statecharts that one step went through. */
export interface Trail {
  readonly nodes: AnyStateNode[];
  readonly transitions: Transition[];
  readonly started: { readonly ref: Ref; readonly machine: AnyStateMachine }[];
  readonly skipped: { readonly ref: Ref; readonly action: string }[];
}

export function emptyTrail(): Trail {
  return { nodes: [], transitions: [], started: [], skipped: [] };
}

/** What one step of one family came to. */
export interface Outcome {
  readonly family: Family;
  readonly sends: readonly Send[];
  readonly emits: readonly AnyEventObject[];
  readonly trail: Trail;
  /** Whether the first actor to get an event had a transition for it. */
  readonly handled: boolean;
}
