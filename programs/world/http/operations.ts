// Which operation an HTTP request belongs to, where the `route` option does not say.
import type { HttpRequest } from "../../route.ts";

/** A time near that of the virtual clock: ISO, or Unix in seconds or milliseconds. */
const TIME = /2026-0[12]-\d\dT[\d:.%A]+Z|\b17[67]\d{7}(\d{3})?\b/g;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;

/** A dispatch that was sent. */
export interface Sent {
  readonly call: string;
  readonly key: string | undefined;
  readonly request: HttpRequest;
  /** Whether the wait for it ended with no word on its outcome. */
  inDoubt(): boolean;
}

/** The dispatch whose outcome is in doubt, if this one repeats it with only fresh times or `uuids`. */
export function retried(
  sent: readonly Sent[],
  request: HttpRequest,
  key: string | undefined,
  uuids: ReadonlySet<string>,
): Sent | undefined {
  const masked = (text: string): string => text.replace(TIME, "*").replace(UUID, (id) => (uuids.has(id) ? "*" : id));
  const shape = ({ method, url, body }: HttpRequest): string =>
    `${method} ${url.origin}${url.pathname} ${masked(url.search + body)}`;
  const last = sent.findLast((other) => shape(other.request) === shape(request));
  // With the same key and another body it is the provider that objects.
  return last?.inDoubt() && (key === undefined || key !== last.key) ? last : undefined;
}

/** The latest dispatch whose ID, receipt or key the URL names, or else whose path the URL's begins with. */
export function referredTo(
  sent: readonly Sent[],
  url: URL,
  key: string | undefined,
  receipts: ReadonlyMap<string, string>,
): Sent | undefined {
  const words = [key, ...url.pathname.split("/").map(decoded), ...url.searchParams.values()].filter(Boolean);
  const named = (other: Sent): boolean =>
    [other.call, receipts.get(other.call), other.key].some((word) => words.includes(word));
  const above = ({ request }: Sent): boolean =>
    request.url.origin === url.origin && `${url.pathname}/`.startsWith(request.url.pathname.replace(/\/?$/, "/"));
  return sent.findLast(named) ?? sent.findLast(above);
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
