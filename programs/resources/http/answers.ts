// Turns the answer to one HTTP request into what the program gets: a response, or an error of the connection.
import { seen } from "../../../checker/caveat.ts";
import type { HttpRequest } from "../../../sandbox/network/request.ts";
import type { ProgramSettings } from "../../options.ts";
import { fromWorld, timeoutError } from "../../process/endings.ts";
import { MADE_UP, MADE_UP_END, type Route } from "../../route.ts";
import type { AnswerWake } from "../../seam.ts";
import type { Port } from "../port.ts";
import { lateBody } from "./body.ts";
import { brokenConnection, lazyChoice, timedOut } from "./failures.ts";
import { fromHandlers } from "./handlers.ts";
import type { ModelCall } from "./model-interface.ts";
import type { Sent } from "./operations.ts";
import {
  byDefault,
  gatewayStatuses,
  lazyFailure,
  needsBody,
  noteMadeUpFailure,
  rateLimited,
  routed,
} from "./response.ts";
import { watched } from "./watched-response.ts";

/** The statuses that stand for a fault, and whether each leaves the outcome unknown. The others mean that a request is wrong. */
const FAULTS: Readonly<Record<number, boolean>> = {
  402: false,
  429: false,
  409: true,
  500: true,
  502: true,
  503: true,
  504: true,
};

/** One request, and what the route and the defaults make of it. */
export interface Routed {
  readonly request: HttpRequest;
  readonly kind: NonNullable<Route["kind"]>;
  readonly call: string;
  readonly key?: string | undefined;
  readonly route: Route;
  readonly signal: AbortSignal | undefined;
  readonly sent?: Sent;
  readonly model?: ModelCall;
}

export class Answer {
  readonly #port: Port;
  readonly #routed: Routed;
  readonly #wake: AnswerWake;
  #wasInspected = false;

  constructor(port: Port, request: Routed, wake: AnswerWake) {
    this.#port = port;
    this.#routed = request;
    this.#wake = wake;
  }

  /** Undefined if there is a response. */
  error(): Error | undefined {
    const { answer } = this.#wake;
    const { kind, call } = this.#routed;
    if (answer === "timeout") return timedOut(timeoutError(kind, call), () => this.#inspected());
    return answer === "disconnect" || answer === "fail-to-connect" ? brokenConnection(this.#port, answer) : undefined;
  }

  refusal(status: () => number): Response {
    this.#madeUpFailure("refused");
    return this.#watched(lazyFailure(this.#routed.request, "refused", status), { status });
  }

  /** It is a promise only where a handler has to be asked. */
  response({ responses, overHttp }: ProgramSettings): Response | Promise<Response> {
    const wake = this.#wake;
    const { request, route, kind, model } = this.#routed;
    if (wake.answer === "rate-limit" || wake.answer === "gateway-error") this.#madeUpFailure(wake.answer);
    if (wake.answer === "rate-limit") return this.#watched(rateLimited(request));
    if (wake.answer === "gateway-error") {
      // Only a dispatch can get the provider's own 500, so for the others it is one more status of the gateway.
      const statuses = gatewayStatuses(kind !== "dispatch" || model !== undefined);
      const choice = lazyChoice(this.#port, "gateway status", statuses);
      const status = (): number => Number(choice());
      this.#port.faults.hadGarbledBody = true;
      return this.#watched(lazyFailure(request, "gateway-error", status), { status });
    }
    // A route in a suite that does not ask for errors may give one response whatever the answer.
    const given =
      model?.respond(wake.answer) ?? routed(request, route, wake, wake.answer === "error" && overHttp.error);
    if (given) return this.#watched(given);
    const isMadeUp = needsBody(route, wake);
    const madeUp = (): Response => this.#watched(byDefault(request, wake), { isMadeUp });
    if (!isMadeUp || responses.length === 0) return madeUp();
    return fromHandlers(responses, request).then((handled) => (handled ? this.#watched(handled) : madeUp()));
  }

  /** `respond` is asked only about the provider's failures, so its bodies stand for those of the others too. */
  #madeUpFailure(outcome: string): void {
    const { model, route } = this.#routed;
    if (!model && !route.respond) noteMadeUpFailure(outcome);
  }

  #inspected(): void {
    if (this.#wasInspected || !this.#port.isProgram) return;
    this.#wasInspected = true;
    this.#port.process.submit({ type: "inspect", wait: this.#wake.wait });
  }

  #watched(whole: Response, { status, isMadeUp }: { status?: () => number; isMadeUp?: boolean } = {}): Response {
    const port = this.#port;
    const { partial } = this.#wake;
    const { request, call, signal, sent } = this.#routed;
    if (isMadeUp || (whole.status >= 400 && !this.#routed.model)) port.caveat(seen(MADE_UP_END));
    const watch = { url: request.url.href.replace(/#.*/, ""), status };
    const provesNothing = FAULTS[whole.status];
    if (provesNothing !== undefined) port.faults.sawBadAnswer(provesNothing);
    let open = whole.body !== null;
    const closed = (): void => {
      open = false;
    };
    // A body that has arrived whole counts as read once a read begins. Whether that read ends shows where it is late.
    const isOpen = (): boolean => open && !signal?.aborted && (partial || !whole.bodyUsed);
    port.process.leaks.watch({ kind: "body", text: `the open body of the response for ${call}`, call }, isOpen);
    const beforeRead = (): void => {
      if (isMadeUp && port.isProgram) port.caveat(seen(MADE_UP));
      this.#inspected();
    };
    const beforeReadAll = (): void => {
      closed();
      if (whole.body === null) return;
      refuseAfterAbort(signal);
      if (!signal?.aborted) return;
      port.faults.abortReasons.push(signal.reason);
      throw signal.reason;
    };
    if (!partial || whole.body === null) return watched(whole, { ...watch, beforeRead, beforeReadAll });
    const failed = (): unknown => sent && Object.assign(sent, { outcome: "unknown" });
    const late = new Response(lateBody(whole.body, { port, call, signal, failed, closed }), whole);
    return watched(late, { ...watch, beforeRead: () => {}, beforeReadAll: () => refuseAfterAbort(signal) });
  }
}

/** Up to Node 22, `json()` and its kin throw an AbortError of their own after an abort, whatever the signal's reason. */
function refuseAfterAbort(signal: AbortSignal | undefined): void {
  if (signal?.aborted && Number.parseInt(process.versions.undici ?? "", 10) < 7)
    throw fromWorld(new DOMException("The operation was aborted.", "AbortError"));
}
