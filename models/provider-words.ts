// The step names and story text for a provider's actions, shared by agent models and programs.
import type { AnyEventObject } from "xstate";
import type { ProviderMove } from "./provider-setup.ts";

export function requestClause(type: string, subject: string): string {
  if (type === "authorize") return `asks for authorization to undo ${subject}`;
  return `sends ${type === "undo" ? "an" : "a"} ${type} for ${subject}`;
}

const moves: Readonly<Record<ProviderMove["type"], (subject: string) => string>> = {
  commit: (subject) => `commits ${subject}`,
  decline: (subject) => `declines ${subject} for good`,
  "error-before-commit": (subject) => `fails on ${subject} before committing it`,
  "error-in-progress": (subject) => `is still working on ${subject}`,
  "error-after-commit": (subject) => `commits ${subject}, then fails`,
  forget: (subject) => `forgets the key of ${subject}`,
  read: (subject) => `finds ${subject}`,
  "read-stale": (subject) => `reads a stale replica and misses ${subject}`,
  grant: (subject) => `authorizes the undo of ${subject}`,
  deny: (subject) => `denies authorization to undo ${subject}`,
  revoke: (subject) => `revokes the authorization to undo ${subject}`,
  "commit-undo": (subject) => `undoes ${subject} if that is still authorized`,
  "fail-undo": (subject) => `fails to undo ${subject}`,
};

export function isProviderMove(action: string): action is ProviderMove["type"] {
  return Object.hasOwn(moves, action);
}

export function moveText(
  { type, key }: { readonly type: ProviderMove["type"]; readonly key?: string },
  call: string,
): string {
  return moves[type](key === undefined ? call : `${call} (${key})`);
}

/** The fields that tell apart the steps of different requests. A `declined` answer has an attempt but no key. */
export function attemptFields({ key, attempt }: AnyEventObject): Record<string, string> {
  return { ...(key !== undefined && { key }), ...(attempt > 0 && { attempt: String(attempt) }) };
}
