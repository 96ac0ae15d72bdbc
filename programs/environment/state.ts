// The environment of a program, as a value.
//
// Invariants:
// - It is plain data that nothing changes in place, so a search can keep it without copying it.
// - It holds no promise, function or global, so it can be stepped without the user's code.
// - Its lists are in order of age, oldest first. The order of the enabled moves follows from that.
// - Whatever has a `wait` and is listed in `due` or `timeouts` is removed when that wait ends.
import type { Step } from "../../checker/step.ts";
import type { faults } from "../../models/agent/options.ts";
import type { Message, Question } from "../../models/network/message.ts";
import type { Network, Operation } from "../../models/network/state.ts";
import type { ProviderMove } from "../../models/provider/chart-setup.ts";
import type { CancelSource } from "../../models/status.ts";
import type { Answer, Call, Offer, Way } from "../seam.ts";
import type { Clock, Timer } from "./clock.ts";
import type { Facts } from "./facts.ts";

export type Budget = (typeof faults)[number] | "early";

export interface Environment extends Network<ProgramOperation> {
  /** The parts of the view that the process has shown, by name. */
  readonly shown: Readonly<Record<string, unknown>>;
  /** What is left of each budget. `early` counts the timers and timeouts that may still come ahead of other moves. */
  readonly left: Readonly<Record<Budget, number>>;
  /** The operation and the payload that each idempotency key on a connection first arrived with. */
  readonly keyOwners: readonly { readonly key: string; readonly call: string; readonly payload: number | undefined }[];
  /** The program's start, the fair ways of its offers, and the deliveries of the messages in flight. */
  readonly due: readonly Due[];
  readonly timeouts: readonly Offered[];
  readonly waits: readonly OpenWait[];
  readonly facts: Facts;
  /** The values that the process is waiting to have chosen. While there are any, nothing else can happen. */
  readonly choices: readonly Move[];
  readonly clock: Clock;
  /** How many faults the run has had. */
  readonly faults: number;
  readonly started: boolean;
  /** Whether the cancel has to wait for the program's set-up, or for its `world.stopWith`. */
  readonly cancelIsHeld: boolean;
  /** Whether a crash can come next although the run has ended. */
  readonly mayCrashLate: boolean;
  /** Whether the last move ran the program's code. */
  readonly woken: boolean;
  /** Whether the cancel's signal still has a listener. It is known only after the run's end. */
  readonly signalHasListener: boolean;
  /** Whether the process, since it last started, has asked for callbacks. */
  readonly listening: boolean;
  /** A slow wait is `unneeded` until the program has read the clock. */
  readonly slowWait: "unneeded" | "unused" | "used";
  /** Whether the user's own code has read the clock. It may compare times with anything, so waits of more lengths are tried. */
  readonly ownClock: boolean;
}

/** An offer of the process that is still open, or a call that has no answer yet. */
export interface OpenWait extends Omit<Offer, "type"> {
  readonly wait: number;
  /** For a call: its latest exchange with the provider. */
  readonly exchange?: Exchange;
}

export interface ProgramOperation extends Operation {
  /** The names of the keys whose requests have an effect. */
  readonly effective: readonly string[];
  /** The names of the keys that were answered with an error. A service stores that answer too. */
  readonly failedKeys: readonly string[];
  /** The requests that have arrived and await the provider's next move. */
  readonly arrived: readonly Exchange[];
}

/** A question to the provider, and the wait that its answer goes to. As in HTTP, an answer reaches no other wait. */
export type Exchange = Question & { readonly wait: number; readonly connection?: Call["connection"] };

export interface AnswerMessage extends Message<Answer> {
  readonly wait: number;
}

export interface CallbackMessage extends Message<"callback" | "failure-callback"> {
  readonly key: string;
  /** The waits that it ends. */
  readonly waits: readonly number[];
}

export type FromProvider = AnswerMessage | CallbackMessage;

interface Named {
  readonly step: Step;
  /** Whether it may run the program's code. */
  readonly wakes: boolean;
  /** The budget that it spends. */
  readonly spends?: Budget;
  /** Set on a fault that need not spend a budget. */
  readonly isFault?: boolean;
  /** Set if the answer arrives only in part. */
  readonly partial?: true;
  /** The wait that it belongs to. */
  readonly wait?: number;
  /** Set on a variant that the program can tell from this other move only by an `inspect` request. */
  readonly variantOf?: Move;
}

export interface Delivery extends Named {
  readonly type: "receive";
  readonly message: Exchange | FromProvider;
  /** Whether a copy of the message has arrived. */
  readonly copied?: true;
}

/** `way` is an index into the ways of the wait. */
export interface Offered extends Named, Pick<Way, "turn"> {
  readonly type: "offered";
  readonly wait: number;
  readonly way: number;
}

export type Due = Delivery | Offered | (Named & { readonly type: "start" });

/** `withinStep`: it comes between two microtasks, so no time has passed. */
export type Cancel = Named & { readonly type: "cancel"; readonly source: CancelSource; readonly withinStep?: boolean };

/** Something that the environment can do next. Its `step` is its name, for schedulers and saved files. */
export type Move =
  | Due
  | Cancel
  | (Named & { readonly type: "receive-copy" | "drop"; readonly delivery: Delivery })
  | (Named & { readonly type: "provider"; readonly call: string; readonly event: ProviderMove })
  | (Named & { readonly type: "timer"; readonly timer: Timer })
  | (Named & { readonly type: "choice"; readonly index: number })
  | (Named & { readonly type: "slow-wait"; readonly milliseconds: number })
  | (Named & { readonly type: "run-on" | "crash" });

export const isFault = (move: Move): boolean => move.spends !== undefined || move.isFault === true;
