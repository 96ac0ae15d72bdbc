import type { HttpRequest } from "./route.ts";

/** Relative URLs are taken to be on this host, so that code written for a browser runs too. */
const BASE = "https://provider.invalid";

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
