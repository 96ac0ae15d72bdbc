import { InputError, messageOf } from "../../checker/errors.ts";
import type { Host } from "../members/host.ts";
import type { HttpRequest } from "../route.ts";
import type { Asking } from "./client.ts";
import type { Answer } from "./exchange.ts";
import { identity, routeOf } from "./http-request.ts";
import { respond } from "./http-response.ts";
import type { Operation } from "./operation.ts";

const READS = ["GET", "HEAD", "OPTIONS"];
/** HTTP promises that repeating one of these does no more than sending it once. */
const REPEATABLE = ["PUT", "DELETE"];
/** A time near that of the virtual clock: ISO, or Unix in seconds or milliseconds. */
const TIME = /2026-0[12]-\d\dT[\d:.%A]+Z|\b17[67]\d{7}(\d{3})?\b/g;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;

/** A dispatch that was sent, for later lookups to be matched with. */
interface Sent {
  readonly operation: Operation;
  readonly key: string | undefined;
  readonly request: HttpRequest;
  /** Whether the wait for it ended with no word on its outcome. */
  inDoubt(): boolean;
}

/** The provider as an HTTP service, in one execution. Bad routes throw an `InputError`. */
export class HttpService {
  readonly #host: Host;
  readonly #sent: Sent[] = [];
  /** The operation that each key first arrived with. */
  readonly #keys = new Map<string, Operation>();

  constructor(host: Host) {
    this.#host = host;
  }

  /** The signal must not be aborted yet. */
  serve(request: HttpRequest, signal: AbortSignal | undefined): Promise<Response> {
    const { client } = this.#host;
    const route = routeOf(request, client.stage.settings.route);
    const kind = route.kind ?? (READS.includes(request.method) ? "lookup" : "dispatch");
    const key = route.key ?? request.headers.get("idempotency-key") ?? undefined;
    const related = kind === "dispatch" ? this.#retried(request, key) : this.#related(request.url, key);
    const operation = client.operation(route.call ?? related?.id ?? identity(request));
    let heard: Answer | "timeout" | undefined;
    const asking: Asking<Response> = {
      signal,
      timedOut: (cause) => {
        heard = "timeout";
        return new TypeError("fetch failed", { cause: Object.assign(cause, { code: "ETIMEDOUT" }) });
      },
      hear: (answer, wait) => {
        heard = answer;
        try {
          wait.resolve(respond(request, route, operation, answer));
        } catch (cause) {
          this.#host.misuse(
            new InputError(`Making the response to ${identity(request)} threw: ${messageOf(cause)}`, { cause }),
          );
        }
      },
    };
    if (kind !== "dispatch") return client.ask(operation, kind, asking);
    const sibling = (sent: Sent): boolean =>
      sent.operation !== operation && sent.request.url.pathname === request.url.pathname;
    if (route.call === undefined && this.#sent.some(sibling))
      this.#host.note("requests that differ in body or query are different operations");
    const inDoubt = (): boolean => (heard ? heard === "timeout" || heard === "error" : signal?.aborted === true);
    this.#sent.push({ operation, request, key, inDoubt });
    return client.dispatch(operation, {
      ...asking,
      key: key ?? (REPEATABLE.includes(request.method) ? operation.id : undefined),
      effect: route.effect,
      screen: (name) => (key === undefined && route.requireKey ? "key-missing" : this.#screen(operation, key, name)),
    });
  }

  #screen(operation: Operation, key: string | undefined, name: string): Answer | undefined {
    const { chart } = this.#host.client;
    if (key === undefined || !chart.traits.keys) return undefined;
    if (!this.#keys.has(key)) this.#keys.set(key, operation);
    if (this.#keys.get(key) !== operation) return "key-reused";
    if (operation.failedKeys.has(name)) return "error";
    const busy = chart.context(operation.state).accepted.some((attempt) => attempt.key === name);
    return busy && !chart.traits.callbacks ? "in-progress" : undefined;
  }

  /** The operation whose outcome is in doubt, if this request repeats its last one with only fresh times or UUIDs. */
  #retried(request: HttpRequest, key: string | undefined): Operation | undefined {
    const masked = (text: string): string =>
      text.replace(TIME, "*").replace(UUID, (id) => (this.#host.chance.uuids.has(id) ? "*" : id));
    const shape = ({ method, url, body }: HttpRequest): string =>
      `${method} ${url.origin}${url.pathname} ${masked(url.search + body)}`;
    const last = this.#sent.findLast((sent) => shape(sent.request) === shape(request));
    // With the same key and another body it is the provider that objects.
    return last?.inDoubt() && (key === undefined || key !== last.key) ? last.operation : undefined;
  }

  /** The latest dispatch whose ID, receipt or key is named, or else whose path this one begins with. */
  #related(url: URL, key: string | undefined): Operation | undefined {
    const words = [key, ...url.pathname.split("/").map(decoded), ...url.searchParams.values()].filter(Boolean);
    const named = ({ operation, key: sent }: Sent): boolean =>
      [operation.id, operation.receipt, sent].some((word) => words.includes(word));
    const below = ({ request: sent }: Sent): boolean =>
      sent.url.origin === url.origin && `${url.pathname}/`.startsWith(sent.url.pathname.replace(/\/?$/, "/"));
    return (this.#sent.findLast(named) ?? this.#sent.findLast(below))?.operation;
  }
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
