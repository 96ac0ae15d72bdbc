// All that a program's process and its environment do to each other. It is plain data, so it can be stored and compared.
// Only the provider and the clock are known here. Every resource uses the same few requests, through its port.
import type { Hop } from "../checker/scene.ts";
import type { StepName } from "../checker/step.ts";
import type { Fact } from "../models/ledger.ts";
import type { Reply } from "../models/messages.ts";
import type { Wait } from "../models/program-facts.ts";
import type { CancelSource } from "../models/status.ts";
import type { TimerRequest } from "../sandbox/time/timers.ts";

/** The provider's replies, and what a service says itself: about a key, or to a read that is about no operation. */
export type Answer = Reply["type"] | "in-progress" | "key-reused" | "key-missing" | "ok";

/** Stands for the key of a PUT or DELETE that has none. HTTP promises that repeating one does no more than sending it once. */
export const IMPLIED_KEY = "";

/** The number of the wait that the program's start ends. Its own waits are numbered from 1. */
export const START = 0;

/** The kind of the steps that are calls on the disk. Their lane does not tell, since a pause may choose any. */
export const ON_DISK = "disk";

/**
 * Each kind but `timeout` spends the budget of its name. A `timeout` is sure to come if nothing else can. The process does
 * not hear of a `drop`. It hears a `duplicate` as the offer's first way, and the offer stays open.
 */
export type FaultKind = "timeout" | "error" | "decline" | "drop" | "duplicate";

/** One way in which a wait can end. The ways of one wait have different actions. */
export interface Way {
  readonly step: StepName;
  /** Whether the step is sure to be taken if it stays possible. A fault is not fair. */
  readonly fair?: boolean;
  readonly fault?: FaultKind;
  /** Set on a fair step that normally comes at once. It is a fault for another fair step to wake the process first. */
  readonly quick?: boolean;
  /** See `Step.kind`. */
  readonly kind?: string;
  /** Set on a variant of the wait's timeout that is tried only once the program has sent `inspect`. */
  readonly onDemand?: true;
  /** See `Step.beyondBounds`. */
  readonly beyondBounds?: true;
  /** Set if its answer always arrives whole. */
  readonly whole?: true;
  /** Set on a `drop` that the process does hear of. */
  readonly heard?: true;
  /** Set on a fault that spends no budget. */
  readonly free?: true;
  /**
   * `first`: only the cancel can come ahead of it. `last`: it comes only once nothing else is left to happen, but for intervals
   * and timers that are unref'd or in the background.
   */
  readonly turn?: "first" | "last";
  /** It can come only while a request to the provider has not arrived, and then the request never does. */
  readonly unsent?: true;
}

/** What a fault costs. */
export type Cost = Pick<Way, "fault" | "free">;

interface Ways {
  readonly ways: readonly Way[];
  /** Any answer but a timeout may first arrive in part, once the program has sent `inspect`. These fields name that step. */
  readonly partial?: Readonly<Record<string, string>>;
}

/** Steps that the search may take. Taking one withdraws the others. */
export interface Offer extends Ways {
  readonly type: "offer";
  /** Set if the program waits for it. It then keeps Node alive, and predicates see it in `waits`. */
  readonly awaited?: Pick<Wait, "kind" | "text" | "call">;
  /** Set if it only brings news that is on its way already. The program is not left waiting while it is open. */
  readonly brief?: true;
  /** Whether it survives a crash. */
  readonly lasting?: true;
}

/** A request to the provider. Its `ways` are those in which it can fail; their steps have an actor and an action, and get its `call` and `message`. */
export interface Call extends Ways {
  readonly type: "dispatch" | "lookup" | "fence" | "compensate";
  readonly call: string;
  readonly key?: string;
  readonly effect?: boolean;
  /** Set if it goes over a connection to a service, which checks the key first. Its first answer ends the wait. */
  readonly connection?: Connection;
}

export interface Connection {
  readonly key?: string;
  readonly keyRequired?: boolean;
  /** The host, which has keys of its own. Only the process's side of the seam reads it. */
  readonly host?: string;
  /** Tells apart the payloads that have been sent with one key. */
  readonly payload?: number;
  /** Set on a lookup that is about no operation. The service answers it `ok`, unless it refuses it as `not-found`. */
  readonly unrelated?: boolean;
}

/** A fact for the ledger. The environment supplies the text of a receipt. */
export type LedgerFact =
  | Extract<Fact, { type: "dispatch" | "commit" | "status" | "end" }>
  | { readonly type: "receipt"; readonly call: string };

/** What is known of a timer beside its delay. */
export interface TimerTraits {
  /** Whether it keeps Node alive. `unref()` makes this false. */
  readonly ref: boolean;
  readonly repeats?: true;
  /** An immediate comes at once, and each step ahead of it is a fault. Any other comes ahead of intervals while `world.idle` waits. */
  readonly quick?: true;
  /** Set if set-up or a module's top level has left it. It is then no part of the run's work. */
  readonly background?: true;
}

/** The process numbers its waits and timers separately, each in the order of their beginning. */
export interface Numbers {
  readonly wait: number;
  readonly timer: number;
}

/** Names the wait or the timer that a request or a wake is about. It is empty if there is none. */
export function keyOf({ wait, timer }: Partial<Numbers> & { readonly type?: string }): string {
  if (wait !== undefined) return `wait ${wait}`;
  return timer === undefined ? "" : `timer ${timer}`;
}

/** From the process to the environment. */
export type ProcessRequest =
  | ((Offer | Call) & { readonly wait: number })
  | { readonly type: "withdraw"; readonly wait: number }
  /** The program has looked at something in which the variants of this wait's end differ. For `START`: at a clock. */
  | { readonly type: "inspect"; readonly wait: number }
  | { readonly type: "record"; readonly fact: LedgerFact }
  /** Sets a part of the view, or adds an item to a part that is a list. */
  | { readonly type: "show" | "append"; readonly name: string; readonly value: unknown }
  /** The process stands still until the `choice` wake. With `others`, each value but the first is that fault. */
  | { readonly type: "choose"; readonly label: string; readonly values: readonly string[]; readonly others?: Cost }
  /** The step that has ended the run has also left a write that a crash could cut short. That crash then comes before the end. */
  | { readonly type: "allow-late-crash" }
  /** Whether the cancel has to wait, as for `world.stopWith`. */
  | { readonly type: "hold-cancel"; readonly held: boolean }
  /** The stop has sent a request, so the ledger has the cancel only once this is sent again with `false`. */
  | { readonly type: "defer-cancel"; readonly deferred: boolean }
  | TimerRequest
  | { readonly type: "change-timer"; readonly timer: number; readonly changes: Partial<TimerTraits> }
  /** All that the timer does is close a connection. It fires only if the run has nothing else to wait for. */
  | { readonly type: "park-timer"; readonly timer: number }
  /** `own`: the user's code read it, and not a library. */
  | { readonly type: "read-clock"; readonly own: boolean }
  /** Whether the program has a listener for the provider's callbacks or, after the run's end, for the cancel. */
  | { readonly type: "listen"; readonly to: "callbacks" | "cancel"; readonly listening: boolean }
  /** Is answered at once with a `faulted` wake if the run has had a fault. */
  | { readonly type: "ask-faulted" };

/** Where a request comes from. All but `run` is known only while a story is told, and no step depends on that. */
export interface Origin {
  /** The label of the other run that makes it. */
  readonly run?: string;
  /** FILE:LINE in the user's code. */
  readonly place?: string;
  readonly byLibrary?: true;
  readonly story?: Story;
}

/** How a story tells of a request. Each text follows the name of a lane. */
export interface Story {
  /** One for each way, and then a clause that follows any of them if the answer is partial. */
  readonly texts?: readonly string[];
  /** The arrow of a message. */
  readonly hop?: Omit<Hop, "fate">;
  /** What is shown in place of the request's value: the same, with places in the source. */
  readonly value?: unknown;
}

/** A `webhook` provider's word on one request. A request that `failed` says nothing of the call's other requests. */
export type Callback = { readonly call: string; readonly key: string | undefined } & (
  | { readonly outcome: "committed"; readonly receipt: string }
  | { readonly outcome: "failed"; readonly receipt?: undefined }
);

export interface AnswerWake {
  readonly type: "answer";
  readonly wait: number;
  /** The provider's `Answer`, or the action of the way that was taken. */
  readonly answer: string;
  /** The receipt that the operation has, or will have if it commits. Empty unless the provider answered. */
  readonly receipt: string;
  readonly fault?: FaultKind;
  readonly partial?: true;
}

/** From the environment to the process. What the process does depends on its wakes so far, and on nothing else. */
export type Wake =
  | AnswerWake
  /** `beforeMidnight`: the date starts one millisecond before the year's end, and not just after it. */
  | { readonly type: "start"; readonly beforeMidnight?: boolean }
  | { readonly type: "crash" | "faulted" }
  | { readonly type: "cancel"; readonly source: CancelSource }
  | { readonly type: "timer"; readonly timer: number }
  | { readonly type: "callback"; readonly callback: Callback }
  | { readonly type: "choice"; readonly index: number };
