import { InputError } from "../../../checker/errors.ts";
import type { HttpRequest, Route } from "../../route.ts";
import type { AnswerWake } from "../../seam.ts";

/** The statuses of Stripe and of the IETF Idempotency-Key draft, where they have one. */
const responses: Partial<Record<AnswerWake["answer"], readonly [status: number, outcome: string]>> = {
  receipt: [200, "succeeded"],
  found: [200, "succeeded"],
  accepted: [202, "accepted"],
  "key-missing": [400, "key-missing"],
  declined: [402, "declined"],
  "not-found": [404, "not-found"],
  "in-progress": [409, "in-progress"],
  "key-reused": [422, "key-reused"],
  error: [500, "error"],
  fenced: [200, "fenced"],
  acknowledged: [202, "acknowledged"],
  "too-late": [409, "too-late"],
  unsupported: [405, "unsupported"],
  undone: [200, "compensated"],
  denied: [403, "compensation-failed"],
  "undo-failed": [422, "compensation-failed"],
};

/** What a gateway or a limiter answers. The provider has no part in it, so neither has the route. */
export function refusal({ method }: HttpRequest, outcome: "gateway-error" | "rate-limit"): Response {
  const limited = outcome === "rate-limit";
  const message = limited ? "Too Many Requests" : "The gateway got no answer.";
  const body = method === "HEAD" ? null : JSON.stringify({ status: outcome, error: { code: outcome, message } });
  const headers = { "content-type": "application/json", ...(limited && { "retry-after": "1" }) };
  return new Response(body, { status: limited ? 429 : 502, headers });
}

export function respond(request: HttpRequest, route: Route, wake: AnswerWake): Response {
  const [status, outcome] = responses[wake.answer] ?? [500, wake.answer];
  const receipt = ["succeeded", "too-late"].includes(outcome) ? wake.receipt : undefined;
  const made = route.respond?.({ status, outcome, receipt });
  if (made instanceof Response) return made;
  if (made instanceof Promise) throw new InputError("respond returned a promise; it must answer at once.");
  const fallback =
    status < 300
      ? (route.body ?? { id: wake.receipt, status: outcome })
      : { status: outcome, error: { code: outcome, message: `The provider answered "${outcome}".` } };
  const body = request.method === "HEAD" ? null : JSON.stringify(made ?? fallback);
  return new Response(body, { status, headers: { "content-type": "application/json" } });
}
