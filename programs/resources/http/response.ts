import { STATUS_CODES } from "node:http";
import { InputError } from "../../../checker/support/errors.ts";
import { probedRun, unmeasured } from "../../../sandbox/modules/probes.ts";
import type { HttpRequest, Route } from "../../route.ts";
import type { AnswerWake } from "../../seam.ts";

/** The statuses of Stripe and of the IETF Idempotency-Key draft, where they have one. */
const responses: Partial<Record<string, readonly [status: number, outcome: string]>> = {
  receipt: [200, "succeeded"],
  found: [200, "succeeded"],
  ok: [200, "succeeded"],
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

const refusalBody = (outcome: string, message: string): string =>
  JSON.stringify({ status: outcome, error: { code: outcome, message } });

/** Has the probes watch for fields that the body of this failure lacks. */
export function noteMadeUpFailure(outcome: string): void {
  for (const values of [{ status: outcome }, { code: outcome }]) probedRun()?.bodies.add(values);
}

/** What a limiter answers. The provider has no part in it, so neither has the route. */
export function rateLimited({ method }: HttpRequest): Response {
  const headers = { "content-type": "application/json", "retry-after": "1" };
  return new Response(method === "HEAD" ? null : refusalBody("rate-limit", "Too Many Requests"), {
    status: 429,
    headers,
  });
}

/** A failure whose `status` is not called until the body is read. A 502 or 504 comes from a proxy, as a page of HTML. */
export function lazyFailure(
  { method }: HttpRequest,
  outcome: "gateway-error" | "refused",
  status: () => number,
): Response {
  const pull = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
    const words = `${status()} ${STATUS_CODES[status()] ?? "Error"}`;
    controller.enqueue(Buffer.from(isPage(status()) ? `<html><h1>${words}</h1></html>` : refusalBody(outcome, words)));
    controller.close();
  };
  const body = method === "HEAD" ? null : new ReadableStream({ pull }, { highWaterMark: 0 });
  return new Response(body, { status: outcome === "refused" ? 402 : 502 });
}

/** The statuses that a gateway always has, and those that the run's code names and that leave the outcome as open. */
export function gatewayStatuses(with500: boolean): string[] {
  const named = [...(probedRun()?.statuses ?? [])].flatMap((ofFile) => [...ofFile]);
  // 501 and 505 say that the request was not understood.
  const open = named.filter((status) => status === 408 || status > 505).sort();
  return [...new Set([502, 503, 504, ...(with500 ? [500] : []), ...open])].map(String);
}

const isPage = (status: number): boolean => status === 502 || status === 504;

export function gatewayHeaders(status: number): Record<string, string> {
  return {
    "content-type": isPage(status) ? "text/html" : "application/json",
    ...(status === 503 && { "retry-after": "1" }),
  };
}

/** Stripe answers a reused key with 400, and its client throws its idempotency error for no other status. */
const isStripe = ({ headers }: HttpRequest): boolean => headers.has("x-stripe-client-user-agent");

/** Whether the answer is a success whose body the route leaves open. */
export const needsBody = (route: Route, { answer }: AnswerWake): boolean =>
  (responses[answer]?.[0] ?? 500) < 300 && route.body === undefined;

/** The response that the route makes, if it makes one. With `mustFail`, a `Response` that is no failure is left aside. */
export function routed(request: HttpRequest, route: Route, wake: AnswerWake, mustFail: boolean): Response | undefined {
  const [status, outcome] = responses[wake.answer] ?? [500, wake.answer];
  const receipt = ["succeeded", "too-late"].includes(outcome) ? wake.receipt : undefined;
  const made = unmeasured(() => route.respond?.({ status, outcome, receipt }));
  if (made instanceof Promise) throw new InputError("respond returned a promise; it must answer at once.");
  if (made instanceof Response) return mustFail && made.status < 400 ? undefined : made;
  const body = made ?? (status < 300 ? route.body : undefined);
  return body === undefined ? undefined : json(request, status, body);
}

export function byDefault(request: HttpRequest, { answer, receipt }: AnswerWake): Response {
  const [status, outcome] = responses[answer] ?? [500, answer];
  if (status < 300) {
    const body = { id: receipt, status: outcome };
    probedRun()?.bodies.add(body);
    return json(request, status, body);
  }
  noteMadeUpFailure(outcome);
  const isReused = answer === "key-reused";
  const error = {
    code: outcome,
    message: `The provider answered "${outcome}".`,
    ...(isReused && { type: "idempotency_error" }),
  };
  return json(request, isReused && isStripe(request) ? 400 : status, { status: outcome, error });
}

function json({ method }: HttpRequest, status: number, body: unknown): Response {
  return new Response(method === "HEAD" ? null : JSON.stringify(body), {
    status,
    headers: { "content-type": "application/json" },
  });
}
