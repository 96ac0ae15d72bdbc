// What a dispatch's idempotency key means to its host.
import { guess } from "../../../checker/caveat.ts";
import { ANY_EFFECTS } from "../../../models/caveats.ts";
import type { ProgramSettings } from "../../options.ts";
import type { HttpRequest, Route } from "../../route.ts";
import { type Call, IMPLIED_KEY } from "../../seam.ts";
import type { Port } from "../port.ts";
import type { Sent } from "./operations.ts";
import { isSameRequest } from "./operations.ts";

const REPEATABLE = ["PUT", "DELETE"];

export function keyOf({ headers }: HttpRequest, route: Route): string | undefined {
  const given = (route.key ?? headers.get("idempotency-key"))?.trim();
  // The IETF draft puts a key in quotes, so two quotes are an empty key too.
  return given && given !== '""' ? given : undefined;
}

/** What the provider is to know of a dispatch's key. `sent` are the execution's earlier dispatches, whichever of its runs sent them. */
export function keyed(
  port: Port,
  settings: ProgramSettings,
  write: Sent,
  route: Route,
  sent: readonly Sent[],
): Pick<Call, "key" | "connection"> {
  const { call, key, request } = write;
  const { host } = request.url;
  const keyRequired = route.requireKey;
  if (key === undefined) {
    const firstHost = sent.find((other) => other.call === call)?.request.url.host ?? host;
    // HTTP promises that of one host only.
    const implied = firstHost === host ? IMPLIED_KEY : call;
    return { key: REPEATABLE.includes(request.method) ? implied : undefined, connection: { keyRequired, host } };
  }
  const earlier = sent.filter((other) => other.key === key && other.request.url.host === host);
  if (earlier.length > 0 && write.hasEffect && !settings.isProviderGiven(call)) {
    const text = `The program sends ${host} one idempotency key twice, and it was assumed that the host honours it. If it ignores keys, use "plain" in this line.`;
    port.caveat(guess("trusted-key", text, { subject: host, spares: ANY_EFFECTS, paste: 'provider: "idempotent"' }));
  }
  const payload = [...earlier, write].findIndex((other) => isSameRequest(other.request, request));
  return { key, connection: { key, keyRequired, host, payload } };
}
