import type { Request } from "../../models/messages.ts";
import type { ProviderMove } from "../../models/provider-setup.ts";

export function requestClause(type: Request["type"], subject: string): string {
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

export function moveText(move: ProviderMove, call: string): string {
  return moves[move.type]("key" in move ? `${call} (${move.key})` : call);
}
