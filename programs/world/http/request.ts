import { createHash } from "node:crypto";
import { InputError, messageOf } from "../../../checker/errors.ts";
import { brief, knownKeys, oneOf } from "../../../checker/validate.ts";
import { asHost } from "../../process/owner.ts";
import { type HttpRequest, type Route, routeKinds } from "../../route.ts";

/** Relative URLs are taken to be on this host, so that code written for a browser runs too. */
const BASE = "https://provider.invalid";
const LONGEST_ID = 100;

/** A form's random boundary must not make a retry look like another operation. */
function formText(entries: Iterable<[string, FormDataEntryValue]>): string {
  const text = (value: FormDataEntryValue): string =>
    typeof value === "string" ? value : `${value.name} (${value.size} bytes)`;
  return new URLSearchParams([...entries].map(([name, value]) => [name, text(value)])).toString();
}

function bodyText(input: Request | undefined, body: RequestInit["body"], headers: Headers): string | Promise<string> {
  if (typeof body === "string" || body instanceof URLSearchParams) return String(body);
  if (body instanceof FormData) return formText(body);
  const source = body ? new Response(body) : input?.body && input;
  if (!source) return "";
  const boundary = /boundary="?([^";]+)/.exec(headers.get("content-type") ?? "")?.[1];
  return boundary ? source.text().then((text) => text.replaceAll(boundary, "boundary")) : source.text();
}

/** The arguments of `fetch` as one request. It is a promise only where the body has to be read from a stream. */
export function readRequest(input: string | URL | Request, init: RequestInit): HttpRequest | Promise<HttpRequest> {
  const given = input instanceof Request ? input : undefined;
  const method = (init.method ?? given?.method ?? "GET").toUpperCase();
  const url = new URL(given?.url ?? String(input), BASE);
  const headers = new Headers(init.headers ?? given?.headers);
  const body = bodyText(given, init.body, headers);
  return typeof body === "string"
    ? { method, url, headers, body }
    : body.then((text) => ({ method, url, headers, body: text }));
}

/** The method, URL and body, and never the key, which would hide the duplicates that a fresh key causes. */
export function identity({ method, url, body }: HttpRequest): string {
  const id = `${method} ${url.href}${body && ` ${body}`}`;
  if (id.length <= LONGEST_ID && !/\p{Cc}/u.test(id)) return id;
  const digest = asHost(() => createHash("sha256").update(id).digest("hex").slice(0, 12));
  return `${`${method} ${url.href}`.slice(0, LONGEST_ID)} #${digest}`;
}

/** What the `route` option says of a request, validated. */
export function routeOf(request: HttpRequest, map: (request: HttpRequest) => Route | undefined): Route {
  let route: Route;
  try {
    route = map(request) ?? {};
  } catch (cause) {
    throw new InputError(`route threw for ${identity(request)}: ${messageOf(cause)}`, { cause });
  }
  if (route instanceof Promise) throw new InputError("route returned a promise; it must answer at once.");
  const types = { call: "string", key: "string", requireKey: "boolean", effect: "boolean", respond: "function" };
  knownKeys("route field", route, ["kind", "body", ...Object.keys(types)]);
  if (route.kind !== undefined) oneOf("route kind", route.kind, routeKinds);
  for (const [field, type] of Object.entries(types)) {
    const value: unknown = Reflect.get(route, field);
    const fits = value === undefined || (typeof value === type && value !== "");
    if (!fits) throw new InputError(`A route's ${field} must be a ${type}, not ${brief(value)}.`);
  }
  return route;
}
