// Which operation an HTTP request belongs to, where the `route` option does not say.
import { digest } from "../../../checker/support/digest.ts";
import type { HttpRequest } from "../../route.ts";
import { LONG, rememberingLong } from "./long-texts.ts";

/** A dispatch that was sent. */
export interface Sent {
  readonly call: string;
  /** The label of the other run that sent it. */
  readonly run: string | undefined;
  readonly key: string | undefined;
  readonly request: HttpRequest;
  readonly hasEffect: boolean;
  /** Its method, URL and body, with the times and UUIDs that the run made left out. The end of a long body is a digest. */
  readonly shape: string;
  /** `unknown`: its wait ended with no word on what happened. `open`: it has not ended, or a crash ended it. */
  outcome: "open" | "unknown" | "known";
}

export const isSameRequest = (one: HttpRequest, other: HttpRequest): boolean =>
  one.method === other.method && one.url.href === other.url.href && one.body === other.body;

/** A time near that of the virtual clock: ISO, or Unix in seconds or milliseconds. */
const TIME = /202(?:5-12|6-0[12])-\d\dT[\d:.%A]+Z|\b17[67]\d{7}(\d{3})?\b/g;

/** Text with the times and UUIDs that the run made left out. */
export function withoutMadeValues(text: string, uuids: ReadonlySet<string>): string {
  return [...uuids].reduce((rest, id) => rest.replaceAll(id, "*"), text.replace(TIME, "*"));
}

const shapeOfBody = rememberingLong((body, uuids) => {
  const text = withoutMadeValues(body, new Set(uuids.split(" ").filter(Boolean)));
  return text.length < LONG ? text : text.slice(0, LONG) + digest(text);
});

export function shapeOf({ method, url, body }: HttpRequest, uuids: ReadonlySet<string>): string {
  const rest = withoutMadeValues(url.search, uuids) + shapeOfBody(body, [...uuids].join(" "));
  return `${method} ${url.origin}${url.pathname} ${rest}`;
}

/** The dispatch whose outcome is unknown, if files of format 1 take a new one of this shape for its retry. */
export function retried(sent: readonly Sent[], shape: string, key: string | undefined): Sent | undefined {
  const last = sent.findLast((other) => other.shape === shape);
  // With the same key and another body it is the provider that objects.
  return last?.outcome === "unknown" && (key === undefined || key !== last.key) ? last : undefined;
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
