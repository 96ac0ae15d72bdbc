// A refusal commits nothing, and the same request with the same credentials gets it again. A 402 is stored under its key.
import type { HttpRequest } from "../../route.ts";
import type { Port } from "../port.ts";
import type { Routed } from "./answers.ts";
import { lazyChoice } from "./failures.ts";
import { isSameRequest } from "./operations.ts";

const CREDENTIALS = ["authorization", "cookie", "x-api-key"];
/** A lookup's 404 says that the operation has not happened, so it is the provider's to give. */
const STATUSES = { dispatch: ["400", "401", "402", "403", "404"], model: ["400", "401"], other: ["400", "401", "403"] };

/** A request that has been refused. That outlives the program's crashes. */
export interface Refused extends Routed {
  readonly status: () => number;
}

/** A service may take its credentials in any header. So after a 401 or 403, a change in any but the key may be the cure. */
function credentialsOf({ headers }: HttpRequest, status: number): string {
  const counts = (name: string): boolean =>
    status === 401 || status === 403 ? name !== "idempotency-key" : CREDENTIALS.includes(name);
  return JSON.stringify([...headers].filter(([name]) => counts(name)));
}

/** The search picks it when it is first read. */
export function refusalStatus(port: Port, { model, kind }: Routed): () => number {
  const choice = lazyChoice(port, "refusal", STATUSES[model ? "model" : kind === "dispatch" ? kind : "other"]);
  return () => Number(choice());
}

export function bearsOn(earlier: Refused, { request, call, key }: Routed): boolean {
  if (!isSameRequest(earlier.request, request) || call !== earlier.call) return false;
  const status = earlier.status();
  if (status === 402 && earlier.key !== undefined) return key === earlier.key;
  return credentialsOf(earlier.request, status) === credentialsOf(request, status);
}
