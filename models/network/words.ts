// The story text for messages and for a provider's moves, shared by agent models, statecharts and programs.

import type { Gist } from "../../checker/scene.ts";
import type { ProviderMove } from "../provider/chart-setup.ts";
import { type DeliveryAction, isCallback, isQuestion } from "./message.ts";

/** "the lookup" or "the receipt". Undefined for an answer that stories quote, such as "not-found". */
function nounOf(type: string): string | undefined {
  return isQuestion({ type }) || isCallback(type) || type === "receipt" ? `the ${type.replace("-", " ")}` : undefined;
}

export function sendingClause(type: string, subject: string): string {
  if (type === "aborted") return `the request for ${subject} is withdrawn`;
  if (type === "authorize") return `asks for authorization to undo ${subject}`;
  if (isQuestion({ type })) return `sends ${type === "undo" ? "an" : "a"} ${type} for ${subject}`;
  return nounOf(type) ? `sends ${nounOf(type)}` : `answers "${type}"`;
}

/** `key` names the idempotency key of a request that has one. */
export function sendingGist(type: string, subject: string, key?: string): Gist {
  if (type === "request") return { brief: "sends %s", subject, role: "attempt", key };
  return { brief: sendingClause(type, "%s"), subject, minor: type !== "aborted" && !isQuestion({ type }) };
}

export function deliveryClause(action: DeliveryAction, type: string, subject: string): string {
  const message = `${nounOf(type) ?? `the answer "${type}"`} for ${subject}`;
  if (action === "drop") return `never gets ${message}: the network loses it`;
  return action === "receive" ? `receives ${message}` : `receives a copy of ${message}`;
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

export const providerClause = (type: ProviderMove["type"], subject: string): string => moves[type](subject);

export const providerGist = (type: ProviderMove["type"], subject: string): Gist => ({
  brief: moves[type]("%s"),
  subject,
});

export function deliveryGist(action: DeliveryAction, type: string, subject: string): Gist {
  return { brief: deliveryClause(action, type, "%s"), subject };
}

export const timeoutGist = (subject: string): Gist => ({ brief: "times out on %s", subject, role: "failure" });

/** The usual source goes without saying. */
export const stopGist = (source = "user-cancel"): Gist => ({
  brief: source === "user-cancel" ? "" : source,
  role: "stop",
});

export const statusGist = (subject: string, status: string): Gist => ({
  brief: `reports %s as "${status}"`,
  subject,
  role: "report",
});
