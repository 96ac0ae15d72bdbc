import { bound, seen } from "../../../checker/caveat.ts";
import { InputError, isInputError, messageOf } from "../../../checker/support/errors.ts";
import { sendingGist } from "../../../models/network/words.ts";
import { providerOf } from "../../../models/provider/choice.ts";
import { unmeasured } from "../../../sandbox/modules/probes.ts";
import type { OutsideServers } from "../../../sandbox/network/outside-servers.ts";
import type { ProgramSettings } from "../../options.ts";
import { never } from "../../process/arguments.ts";
import type { Settle } from "../../process/waits.ts";
import type { HttpRequest, Route } from "../../route.ts";
import type { AnswerWake, Call, Callback, Offer, Story } from "../../seam.ts";
import type { Port } from "../port.ts";
import { Answer, type Routed } from "./answers.ts";
import { brokenConnection } from "./failures.ts";
import { resetHandlers } from "./handlers.ts";
import { operationId } from "./ids.ts";
import { keyed, keyOf } from "./keys.ts";
import type { Model } from "./model-interface.ts";
import { referredTo, retried, type Sent, shapeOf } from "./operations.ts";
import { type Made, withoutValues } from "./quoted-values.ts";
import { followed } from "./redirects.ts";
import type { Refused } from "./refusals.ts";
import { bearsOn, refusalStatus } from "./refusals.ts";
import { keyLookalike, readRequest, routeOf } from "./request.ts";
import { doubtRetry } from "./retries.ts";
import { type Failures, REFUSAL, refusedAgain } from "./ways.ts";

const READS = ["GET", "HEAD", "OPTIONS"];
/** The answers that leave a write's outcome unknown. */
const PROVES_NOTHING = ["timeout", "disconnect", "error", "gateway-error", "in-progress"];
/** The provider's answers that say that a request has failed. */
const FAILED = ["error", "declined"];

interface HttpContext {
  readonly model: Model;
  readonly settings: ProgramSettings;
  readonly servers: OutsideServers;
  readonly failures: Failures;
}

/** Turns the HTTP requests of one execution into requests to the provider, and its answers into responses. */
export class HttpClient {
  /** Every request so far. Their values are kept out of messages. */
  readonly requests: Made[] = [];
  readonly #port: Port;
  readonly #context: HttpContext;
  readonly #allSent: Sent[] = [];
  /** The receipts that the program has been told, by operation ID. A later request may name one. */
  readonly #receipts = new Map<string, string>();
  /** The reads that are about no operation, and whether each has been refused with a 404. */
  readonly #unrelated = new Map<string, boolean>();
  readonly #refused: Refused[] = [];
  /** For a story: the signals that the user's own code has given `fetch`. A library or a `Request` has one in any case. */
  readonly #usersSignals = new Set<AbortSignal | undefined>();

  constructor(port: Port, context: HttpContext) {
    this.#port = port;
    this.#context = context;
    resetHandlers(context.settings.responses);
  }

  /** One run never repeats or looks up another's request. */
  get #sent(): Sent[] {
    const { run } = this.#port;
    return this.#allSent.filter((other) => other.run === run);
  }

  sawCallback({ call, receipt }: Callback): void {
    if (receipt) this.#receipts.set(call, receipt);
  }

  fetch(input: string | URL | Request, init: RequestInit): Promise<Response> {
    // A Request follows its signal only for as long as it is not collected.
    this.#port.process.keep(input);
    const signal = (init.signal === undefined && input instanceof Request ? input.signal : init.signal) ?? undefined;
    if (init.signal && this.#port.narrated && !this.#port.process.contexts.capture()?.trail?.origin().byLibrary)
      this.#usersSignals.add(signal);
    const send = (request: HttpRequest): Promise<Response> => this.send(request, signal);
    try {
      const request = readRequest(input, init);
      return request instanceof Promise ? request.then(send) : send(request);
    } catch (error) {
      const headers = Object.values(init.headers ?? {})
        .flat()
        .map(String);
      this.requests.push({ request: { url: new URL("unsent:"), body: "", headers }, forModel: false });
      return Promise.reject(error);
    }
  }

  send(request: HttpRequest, signal: AbortSignal | undefined): Promise<Response> {
    const made = { request, forModel: false };
    this.requests.push(made);
    const send = (): Promise<Response> =>
      this.#port.process.waits.refuseAborted(signal, () => `the request ${operationId(request)}`) ??
      this.#route(made, signal);
    return this.#port.use("HTTP", request.method, send) ?? never();
  }

  #route(made: Made & { request: HttpRequest }, signal: AbortSignal | undefined): Promise<Response> {
    const { request } = made;
    const { servers, settings, failures } = this.#context;
    const port = this.#port;
    servers.refuse(request.url);
    const routed = (): Route => unmeasured(() => routeOf(request, settings.route));
    const model = this.#context.model.ask(request, routed);
    if (model) {
      const { call } = model;
      made.forModel = true;
      port.caveat(seen("model over HTTP"));
      if (model.isDispatch) port.record({ type: "dispatch", call, kind: "model", statusless: true });
      port.tell(`sends a request for ${call}`, "agent", {
        brief: "asks the model",
        subject: call,
        role: "attempt",
        minor: true,
      });
      return this.#start({ request, route: {}, kind: "dispatch", call, signal, model }, () => failures.ofModel(model));
    }
    const route = routed();
    const kind = route.kind ?? (READS.includes(request.method) ? "lookup" : "dispatch");
    const asked = { request, route, kind, signal, key: keyOf(request, route) };
    return kind === "dispatch" ? this.#write(asked) : this.#read(asked, kind);
  }

  #read(asked: Omit<Routed, "call">, type: Exclude<Call["type"], "dispatch">): Promise<Response> {
    const { request, route, key } = asked;
    if (route.kind === undefined) this.#port.caveat(bound("get", "a GET is no dispatch, and may follow the cancel"));
    const related = route.call ?? referredTo(this.#sent, request.url, key, this.#receipts)?.call;
    const call = related ?? operationId(request);
    if (related === undefined && route.kind === undefined && !this.#unrelated.has(call))
      this.#unrelated.set(call, false);
    // Once it has been refused, the provider answers it, and finds nothing.
    const connection = this.#unrelated.get(call) === false ? { unrelated: true } : {};
    return this.#start({ ...asked, call }, () => this.#context.failures.ofCall({ type, call, connection }));
  }

  #write(asked: Omit<Routed, "call">): Promise<Response> {
    const { request, route, key } = asked;
    const { settings, failures } = this.#context;
    const port = this.#port;
    const earlier = this.#sent;
    const shape = shapeOf(request, port.process.random.uuids);
    const call =
      route.call ??
      (port.process.application.asFormat1 ? retried(earlier, shape, key)?.call : undefined) ??
      operationId(request);
    const sent: Sent = { call, run: port.run, key, request, shape, hasEffect: route.effect !== false, outcome: "open" };
    if (route.call === undefined && sent.hasEffect && !earlier.some((other) => other.call === call)) {
      doubtRetry(port, sent, earlier, settings.model === "any");
      if (earlier.some((other) => other.request.url.pathname === request.url.pathname))
        port.caveat(bound("operations", "requests that differ in body or query are different operations"));
    }
    const keys = keyed(port, settings, sent, route, this.#allSent);
    this.#allSent.push(sent);
    const response = this.#start({ ...asked, call, sent }, () =>
      failures.ofCall({ type: "dispatch", call, effect: route.effect, ...keys }),
    );
    const mayLackKey = port.narrated && keys.key === undefined && sent.hasEffect;
    const lookalike = mayLackKey && providerOf(settings.provider, call).keys && keyLookalike(request);
    if (lookalike) port.tell(`its ${lookalike} counts as a key only if the route option returns it as "key"`);
    return response;
  }

  #start(routed: Routed, usual: () => readonly [Offer | Call, () => Story]): Promise<Response> {
    const { call, signal, sent } = routed;
    const refusal = this.#refused.findLast((earlier) => bearsOn(earlier, routed))?.status;
    if (refusal && sent) {
      this.#port.record({ type: "dispatch", call });
      this.#port.tell(`sends a request for ${call}`, "tool", sendingGist("request", call));
    }
    if (this.#port.narrated)
      this.#port.tell("", undefined, { subject: call, hasSignal: this.#usersSignals.has(signal) });
    const [request, story] = refusal ? refusedAgain(call) : usual();
    return this.#port.wait<Response>(request, {
      signal,
      story,
      hear: (wake, settle) => this.#hear(routed, wake, refusal, settle),
      abandoned: () => sent && Object.assign(sent, { outcome: "unknown" }),
    });
  }

  #hear(
    routed: Routed,
    wake: AnswerWake,
    refusal: (() => number) | undefined,
    { resolve, reject }: Settle<Response | Promise<Response>>,
  ): void {
    const answer = new Answer(this.#port, routed, wake);
    this.#note(routed, wake, refusal !== undefined);
    const status = refusal ?? (wake.answer === REFUSAL ? refusalStatus(this.#port, routed) : undefined);
    if (status && !refusal) this.#refused.push({ ...routed, status });
    const error = answer.error();
    if (error) {
      reject(error);
      return;
    }
    try {
      const response = status ? answer.refusal(status) : answer.response(this.#context.settings);
      // A `then` on each response would add a microtask, and saved counterexamples count them.
      const follow = (own: Response): void =>
        resolve(
          this.#port.process.application.asFormat1
            ? own
            : followed(routed.request, own, (next) => this.send(next, routed.signal)),
        );
      // MSW's `HttpResponse.error()` stands for a failure of the network.
      const settle = (own: Response): void =>
        own.type === "error" ? reject(brokenConnection(this.#port, "disconnect")) : follow(own);
      if (response instanceof Promise) response.then(settle, (cause) => this.#fail(routed, cause));
      else follow(response);
    } catch (cause) {
      this.#fail(routed, cause);
    }
  }

  #note(routed: Routed, { answer, fault, receipt }: AnswerWake, isRefusedAgain: boolean): void {
    const { call, sent, model } = routed;
    const isMissing = answer === "not-found" && this.#unrelated.has(call);
    if (isMissing) {
      this.#unrelated.set(call, true);
      this.#port.faults.sawBadAnswer(false);
    }
    if (answer === "declined") this.#refused.push({ ...routed, status: () => 402 });
    if (sent && answer !== "accepted") sent.outcome = PROVES_NOTHING.includes(answer) ? "unknown" : "known";
    if (!model)
      this.#context.model.sawRequestEnd?.(
        fault !== undefined || isMissing || isRefusedAgain || FAILED.includes(answer),
      );
    if (receipt && answer !== "ok") this.#receipts.set(call, receipt);
  }

  #fail({ call, model }: Routed, cause: unknown): void {
    if (model && isInputError(cause)) this.#port.process.fail(cause);
    const why = withoutValues(messageOf(cause), this.requests);
    this.#port.process.fail(new InputError(`Making the response to ${call} threw: ${why}`, { cause }));
  }
}
