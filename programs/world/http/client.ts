import { InputError, messageOf } from "../../../checker/errors.ts";
import type { ProgramSettings } from "../../options.ts";
import type { Process } from "../../process/process.ts";
import type { WaitOptions } from "../../process/waits.ts";
import type { HttpRequest } from "../../route.ts";
import type { AnswerWake } from "../../seam.ts";
import { guard, never } from "../arguments.ts";
import { timeoutError } from "../calls.ts";
import { referredTo, retried, type Sent } from "./operations.ts";
import { identity, readRequest, routeOf } from "./request.ts";
import { respond } from "./response.ts";

const READS = ["GET", "HEAD", "OPTIONS"];
/** HTTP promises that repeating one of these does no more than sending it once. */
const REPEATABLE = ["PUT", "DELETE"];

/** Turns the HTTP requests of one execution into requests to the provider, and its answers into responses. */
export class HttpClient {
  /** The receipts that the program has been told, by operation ID. A later request may name one. */
  readonly receipts = new Map<string, string>();
  readonly #process: Process;
  readonly #settings: ProgramSettings;
  readonly #sent: Sent[] = [];

  constructor(process: Process, settings: ProgramSettings) {
    this.#process = process;
    this.#settings = settings;
  }

  fetch(input: string | URL | Request, init: RequestInit): Promise<Response> {
    const process = this.#process;
    // A Request follows its signal only for as long as it is not collected.
    process.keep(input);
    const signal = (init.signal === undefined && input instanceof Request ? input.signal : init.signal) ?? undefined;
    const send = (request: HttpRequest): Promise<Response> =>
      guard(
        process,
        "fetch",
        request.method,
        () => process.waits.refuseAborted(signal) ?? this.#send(request, signal),
      ) ?? never();
    try {
      const request = readRequest(input, init);
      return request instanceof Promise ? request.then(send) : send(request);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  #send(request: HttpRequest, signal: AbortSignal | undefined): Promise<Response> {
    const process = this.#process;
    const route = routeOf(request, this.#settings.route);
    const kind = route.kind ?? (READS.includes(request.method) ? "lookup" : "dispatch");
    const key = route.key ?? request.headers.get("idempotency-key") ?? undefined;
    const related = (): Sent | undefined =>
      kind === "dispatch"
        ? retried(this.#sent, request, key, process.random.uuids)
        : referredTo(this.#sent, request.url, key, this.receipts);
    const call = route.call ?? related()?.call ?? identity(request);
    let heard: AnswerWake["answer"] | undefined;
    const hear: WaitOptions<Response>["hear"] = (wake, { resolve, reject }) => {
      heard = wake.answer;
      if (heard === "timeout") {
        const cause = Object.assign(timeoutError(kind, call), { code: "ETIMEDOUT" });
        return reject(new TypeError("fetch failed", { cause }));
      }
      this.receipts.set(call, wake.receipt);
      try {
        resolve(respond(request, route, wake));
      } catch (cause) {
        process.fail(
          new InputError(`Making the response to ${identity(request)} threw: ${messageOf(cause)}`, { cause }),
        );
      }
    };
    if (kind !== "dispatch") return process.waits.start({ type: kind, call }, { signal, hear });
    const sibling = (sent: Sent): boolean => sent.call !== call && sent.request.url.pathname === request.url.pathname;
    if (route.call === undefined && this.#sent.some(sibling))
      process.note("requests that differ in body or query are different operations");
    const inDoubt = (): boolean => (heard ? heard === "timeout" || heard === "error" : signal?.aborted === true);
    this.#sent.push({ call, request, key, inDoubt });
    const http = { key, required: route.requireKey === true };
    const implied = REPEATABLE.includes(request.method) ? call : undefined;
    return process.waits.start({ type: kind, call, key: key ?? implied, effect: route.effect, http }, { signal, hear });
  }
}
