export type { HttpRequest } from "../sandbox/network/request.ts";

/** What the provider answered, and the HTTP status that it maps to. */
export interface HttpAnswer {
  readonly status: number;
  /** Such as `succeeded`, `accepted`, `not-found`, `in-progress` or `declined`. */
  readonly outcome: string;
  readonly receipt: string | undefined;
}

export const routeKinds = ["dispatch", "lookup", "fence", "compensate"] as const;

/** What one HTTP request means to the provider. Each part that is left out keeps its default. */
export interface Route {
  /** Default: `lookup` for GET, HEAD and OPTIONS, otherwise `dispatch`. */
  readonly kind?: (typeof routeKinds)[number];
  /** The operation ID. A dispatch's default is its method, URL and body. Never derive it from the idempotency key. */
  readonly call?: string;
  /** The idempotency key. Default: the `Idempotency-Key` header. */
  readonly key?: string;
  /** Answers a dispatch that has no key with 400. */
  readonly requireKey?: boolean;
  /** `false` for a dispatch that changes nothing, such as a model call. */
  readonly effect?: boolean;
  /** The JSON body of a 2xx response. */
  readonly body?: unknown;
  /** Makes the response to any answer: a `Response`, a JSON body, or `undefined` for the default. */
  readonly respond?: (answer: HttpAnswer) => unknown;
}

/** Is seen when a program reads the body of a success that no route or handler gave. */
export const MADE_UP = "made-up body";

/** Is seen when a response or a command's end is made up, whether it is a success or a failure. */
export const MADE_UP_END = "made-up end";
