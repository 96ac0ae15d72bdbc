import type { Reply, Request } from "../../models/messages.ts";
import type { ProviderMove } from "../../models/provider-setup.ts";
import type { Offer } from "../scheduler/steps.ts";

/** The provider's replies, and what an HTTP service says before a request gets that far. */
export type Answer = Reply["type"] | "in-progress" | "key-reused" | "key-missing";

/** One request, and the program's wait for its answer. An answer goes to the request that caused it, as over HTTP. */
export interface Exchange {
  readonly request: Request;
  readonly wait: { readonly open: boolean; tie(offer: Offer): void };
  /** The idempotency key as the program wrote it. */
  readonly key?: string;
  /** Whether a callback answers it too. Over HTTP it does not, and can overtake the response. */
  readonly awaitsCallback?: boolean;
  /** Answers in the provider's place, when the request arrives. */
  screen?(): Answer | undefined;
  hear(answer: Answer): void;
}

/** Which waiting requests a provider's own step answers. */
export function topic(event: Request | ProviderMove): string {
  if ("key" in event) return event.key;
  if (event.type === "read" || event.type === "read-stale") return "lookup";
  if (event.type === "grant" || event.type === "deny") return "authorize";
  return event.type.endsWith("-undo") ? "undo" : event.type;
}
