// All that passes between a program's process and its environment. It is plain data, so it can be stored and compared.
import type { Reply } from "../models/messages.ts";
import type { CancelSource, Status } from "../models/status.ts";

/** The provider's replies, and what an HTTP service says before a request gets as far as the provider. */
export type Answer = Reply["type"] | "in-progress" | "key-reused" | "key-missing";

/** What an HTTP service looks at before it hands a dispatch to the provider. */
export interface HttpKey {
  /** The idempotency key that the request carries. */
  readonly key: string | undefined;
  readonly required: boolean;
}

/** A request that the process waits for. It ends with an `answer` wake, an `abandon` request or a crash. */
export type AwaitedRequest =
  | {
      readonly type: "dispatch";
      readonly call: string;
      readonly key?: string;
      readonly effect?: boolean;
      /** Set for a request over HTTP. Its first answer ends the wait, and no callback does. */
      readonly http?: HttpKey;
    }
  | { readonly type: "lookup" | "fence" | "compensate"; readonly call: string }
  | { readonly type: "pause"; readonly label: string; readonly lane: string; readonly text: string };

/** From the process to the environment. The process numbers its own waits, messages and timers. */
export type ProcessRequest =
  | (AwaitedRequest & { readonly wait: number })
  | { readonly type: "abandon"; readonly wait: number }
  | { readonly type: "report"; readonly call: string; readonly status: Status }
  | { readonly type: "announce" | "effect"; readonly call: string }
  | { readonly type: "mark"; readonly name: string }
  | { readonly type: "send"; readonly message: number; readonly label: string }
  /** The process stands still until the `choice` wake. */
  | { readonly type: "choose"; readonly label: string; readonly values: readonly string[] }
  /** `delay` is in milliseconds. A `setImmediate` has none. */
  | { readonly type: "start-timer"; readonly timer: number; readonly delay: number | undefined }
  | { readonly type: "clear-timer"; readonly timer: number }
  /** `own`: the user's code read it, and not a library. */
  | { readonly type: "read-clock"; readonly own: boolean }
  | { readonly type: "take-signal" | "listen" | "end" };

/** A `webhook` provider's word on one request. A request that `failed` says nothing of the call's other requests. */
export type Callback = { readonly call: string; readonly key: string | undefined } & (
  | { readonly outcome: "committed"; readonly receipt: string }
  | { readonly outcome: "failed"; readonly receipt?: undefined }
);

export interface AnswerWake {
  readonly type: "answer";
  readonly wait: number;
  readonly answer: Answer | "timeout" | "resume";
  /** The receipt that the operation has, or will have if it commits. Empty for a pause or a timeout. */
  readonly receipt: string;
}

/** From the environment to the process. What the process does depends on its wakes so far, and on nothing else. */
export type Wake =
  | AnswerWake
  | { readonly type: "start" | "crash" }
  | { readonly type: "cancel"; readonly source: CancelSource }
  | { readonly type: "timer"; readonly timer: number }
  | { readonly type: "message"; readonly message: number }
  | { readonly type: "callback"; readonly callback: Callback }
  | { readonly type: "choice"; readonly index: number };
