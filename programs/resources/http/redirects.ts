// Follows redirects as Node's `fetch` does. Each hop is a request of its own, which `route` sees and a fault can meet.
import { fromWorld } from "../../process/endings.ts";
import type { HttpRequest } from "../../route.ts";
import { type FetchOptions, fetchOptions } from "./request.ts";
import { markRedirected, unwatched } from "./watched-response.ts";

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 20;
const OF_BODY = ["content-encoding", "content-language", "content-location", "content-type", "content-length"];
const OF_ORIGIN = ["authorization", "proxy-authorization", "cookie", "host"];

/** The request that a redirect leads to. Throws the cause of the failure of `fetch`. */
function nextRequest(request: HttpRequest, options: FetchOptions, status: number, location: string): HttpRequest {
  const url = new URL(location, request.url);
  if (!/^https?:$/.test(url.protocol)) throw new Error("URL scheme must be a HTTP(S) scheme");
  if (options.redirects === MAX_REDIRECTS) throw new Error("redirect count exceeded");
  if (url.username || url.password) throw new Error('cross origin not allowed for request mode "cors"');
  if (status !== 303 && options.isStreamed()) throw new Error();
  const isGet = status === 303 ? request.method !== "HEAD" : status <= 302 && request.method === "POST";
  const headers = new Headers(request.headers);
  for (const name of isGet && request.method !== "GET" ? OF_BODY : []) headers.delete(name);
  for (const name of url.origin === request.url.origin ? [] : OF_ORIGIN) headers.delete(name);
  const next = { ...request, url, headers, ...(isGet && { method: "GET", body: "" }) };
  fetchOptions.set(next, { redirect: "follow", redirects: options.redirects + 1, isStreamed: () => false });
  return next;
}

/** What `fetch` gives for this response. Other clients follow redirects themselves. `send` sends the next hop. */
export function followed(
  request: HttpRequest,
  response: Response,
  send: (next: HttpRequest) => Promise<Response>,
): Response | Promise<Response> {
  const options = fetchOptions.get(request);
  if (options === undefined) return response;
  if (options.redirects > 0) markRedirected(response);
  const status = unwatched(response, "status");
  if (options.redirect === "manual" || !REDIRECTS.includes(status)) return response;
  const location = response.headers.get("location");
  if (location === null && options.redirect === "follow") return response;
  unwatched(response, "body")
    ?.cancel()
    .catch(() => {});
  let next: HttpRequest;
  try {
    if (location === null || options.redirect === "error") throw new Error("unexpected redirect");
    next = nextRequest(request, options, status, location);
  } catch (cause) {
    return Promise.reject(fromWorld(new TypeError("fetch failed", { cause })));
  }
  return send(next);
}
