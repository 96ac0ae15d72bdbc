import type { AnyEventObject, AnyMachineSnapshot, AnyStateMachine } from "xstate";
import type { Caveat } from "../../checker/caveat.ts";
import type { Hop, Scene } from "../../checker/scene.ts";
import type { StepName, StepTraits } from "../../checker/step.ts";
import type { ActionChoices } from "../actions/effects.ts";
import type { Declarations } from "../actors/spontaneous.ts";
import type { Service } from "./service.ts";

/** An event on its way from one named actor to another. */
export interface Envelope {
  readonly from: string;
  readonly to: string;
  readonly event: AnyEventObject;
}

/** How the network carries one message. */
export interface Transport {
  /**
   * `instant`: handled within the step that sends it. `queued`: waits in the network for a step of its own.
   * `merged`: the same, but equal messages in flight count as one. `lasting`: merged, and stays after each delivery.
   */
  readonly mode: "instant" | "queued" | "merged" | "lasting";
  /** The network never loses it, and spends no budget on copying it. */
  readonly reliable?: boolean;
}

/** An event from the environment. It is a step whenever the actor has a transition for it. */
export interface ExternalEvent extends StepTraits {
  readonly event: AnyEventObject;
  readonly name: StepName;
  /** The budget that it spends. */
  readonly budget?: string;
}

/** Keeps a value, such as the ledger, up to date with the events that actors emit. Its values must be immutable. */
export interface Observer<T> {
  /** Predicates read the value under this name. */
  readonly name: string;
  readonly initial: T;
  record(value: T, emitted: AnyEventObject): T;
  /** Equal exactly for equal values. */
  key(value: T): string;
}

export type Delivery = "receive" | "receive-copy" | "drop";

/** All that happened in one step, for putting it into words. */
export interface StepRecord<V> {
  readonly name: StepName;
  readonly messages: readonly (Envelope & { readonly fate: Hop["fate"] })[];
  readonly before: V;
  readonly after: V;
}

/** Real XState machines and the network between them. */
export interface Wiring<V> extends Declarations {
  readonly actors: Readonly<Record<string, { readonly machine: AnyStateMachine; readonly input?: unknown }>>;
  externalEvents(actor: string, snapshot: AnyMachineSnapshot): readonly ExternalEvent[];
  /** A state in which this is false is judged, and no step is taken from it. */
  constraint?(view: V): boolean;
  /** The types of the events that the user declared for each actor, to warn of those that it never takes. */
  readonly inputTypes?: ReadonlyMap<string, readonly string[]>;
  readonly actions?: ActionChoices;
  transport(envelope: Envelope): Transport;
  /** Whether messages from one actor to another arrive in the order sent. */
  readonly ordered?: boolean;
  /** How often each fault may happen in a run. The network spends `drop` and `duplicate`. */
  readonly budgets: Readonly<Record<string, number>>;
  /** Whether the actor will ignore this event now and in every later state. Such a message is not kept in flight. */
  ignores?(actor: string, snapshot: AnyMachineSnapshot, event: AnyEventObject): boolean;
  readonly observer?: Observer<unknown>;
  /** Takes the place of an observer. */
  readonly service?: Service<unknown>;
  /** Groups of interchangeable actors. */
  readonly symmetry?: readonly (readonly string[])[];
  /** The machines are known to be pure, and skip the checks for that. */
  readonly trusted?: boolean;
  readonly lanes: readonly string[];
  nameDelivery(delivery: Delivery, envelope: Envelope): StepName;
  narrate(record: StepRecord<V>): Pick<Scene, "lane" | "text" | "hops" | "clauses">;
  readonly bounds: string;
  readonly blindSpots: readonly Caveat[];
}
