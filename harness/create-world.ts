import { InputError } from "../checker/errors.ts";
import { brief, knownKeys, oneOf } from "../checker/validate.ts";
import { statuses } from "../models/status.ts";
import type { Client } from "./client.ts";
import { HttpService } from "./http.ts";
import { readRequest } from "./http-request.ts";
import { post } from "./network.ts";
import type { Answer } from "./operation.ts";
import { perform } from "./outside.ts";
import type { HttpRequest } from "./route.ts";
import type { Offer } from "./steps.ts";
import type { Survey } from "./survey.ts";
import { Wait, WorldError } from "./wait.ts";
import type { CallOptions, World } from "./world.ts";

/** What a world needs of its execution. */
export interface Host {
  readonly client: Client;
  readonly durable: Map<string, unknown>;
  readonly survey: Survey;
  /** Refuses a call from outside the execution. False once the program is spinning without ever waiting. */
  admit(): boolean;
  /** Ends the check with this error, whatever the program catches. */
  misuse(error: unknown): void;
  choose(offers: readonly Offer[]): void;
  keep(value: unknown): void;
  useLane(lane: string): void;
  /** Adds a clause to the bounds of a proof. */
  note(bound: string): void;
}

const never = <T>(): Promise<T> => new Promise(() => {});

function text(what: string, value: unknown): void {
  if (typeof value !== "string" || value === "") throw new InputError(`${what} must be text, not ${brief(value)}.`);
}

function callable(what: string, value: unknown): void {
  if (typeof value !== "function") throw new InputError(`${what} must be a function, not ${brief(value)}.`);
}

function checkOptions(options: CallOptions, known: readonly string[]): void {
  knownKeys("option", options, known);
  const { key, signal, effect = true, onAccepted } = options;
  if (key !== undefined) text("key", key);
  if (onAccepted !== undefined) callable("onAccepted", onAccepted);
  if (typeof effect !== "boolean") throw new InputError(`effect must be true or false, not ${brief(effect)}.`);
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw new InputError(`signal must be an AbortSignal, not ${brief(signal)}.`);
  }
}

/** The members of a world, which check their arguments and then use the execution's client and stage. */
export class WorldActions {
  readonly #host: Host;
  readonly #client: Client;
  readonly #announced = new Set<string>();
  #http: HttpService | undefined;

  constructor(host: Host) {
    this.#host = host;
    this.#client = host.client;
  }

  /** A world for one life of the program. Most programs never read some members, so the signal is made on demand. */
  world(signal: () => AbortSignal): World {
    return {
      get signal() {
        return signal();
      },
      durable: this.#host.durable,
      call: (id, options = {}) => this.#guard("call", id, () => this.#call(id, options)) ?? never(),
      lookup: (id, options = {}) =>
        this.#ask("lookup", id, options, (answer) =>
          answer === "found" ? this.#client.operation(id).receipt : undefined,
        ),
      fence: (id, options = {}) =>
        this.#ask("fence", id, options, (answer) =>
          oneOf("answer", answer, ["fenced", "too-late", "acknowledged", "unsupported"]),
        ),
      compensate: (id, options = {}) =>
        this.#ask("compensate", id, options, (answer) => (answer === "undone" ? "compensated" : "compensation-failed")),
      report: (id, status) => this.#guard("report", id, () => this.#report(id, status)),
      effect: (id) => this.#guard("effect", id, () => this.#effect(id)),
      dispatch: (id) => this.#guard("dispatch", id, () => this.#dispatch(id)),
      mark: (name) => this.#guard("mark", name, () => this.#client.stage.mark(name)),
      pause: (label, options = {}) => this.#guard("pause", label, () => this.#pause(label, options)) ?? never(),
      io: (label, work) => this.#guard("io", label, () => this.#io(label, work)) ?? never(),
      choose: (label, values) => {
        const index = this.#guard("choose", label, () => this.#choose(label, values));
        return values[index ?? 0] as (typeof values)[number];
      },
      send: (label, deliver) => this.#guard("send", label, () => this.#send(label, deliver)),
      onCallback: (handler) => this.#guard("onCallback", "handler", () => this.#onCallback(handler)),
      fetch: (input, init) => this.#fetch(input, init ?? {}),
    };
  }

  #guard<T>(member: keyof World, name: string, action: () => T): T | undefined {
    try {
      if (!this.#host.admit()) return undefined;
      text("The first argument", name);
      return action();
    } catch (cause) {
      if (!(cause instanceof InputError)) throw cause;
      const error = new InputError(`In world.${member}(): ${cause.message}`);
      this.#host.misuse(error);
      throw error;
    }
  }

  #call(id: string, options: CallOptions): Promise<string> {
    checkOptions(options, ["key", "signal", "effect", "onAccepted"]);
    const { key, signal, effect, onAccepted } = options;
    if (signal?.aborted) return Promise.reject(signal.reason);
    const operation = this.#client.operation(id);
    const hear = (answer: Answer, wait: Wait<string>): void => {
      if (answer === "accepted") onAccepted?.();
      else if (answer === "receipt") wait.resolve(operation.receipt);
      else if (answer === "declined") wait.reject(new WorldError("DeclinedError", `The provider declined ${id}.`));
      else wait.reject(new WorldError("ProviderError", `The provider answered ${id} with an error.`));
    };
    return this.#client.dispatch(operation, { key, signal, effect, hear, awaitsCallback: true });
  }

  #ask<T>(
    kind: "lookup" | "fence" | "compensate",
    id: string,
    options: CallOptions,
    read: (answer: Answer) => T,
  ): Promise<T> {
    const ask = (): Promise<T> => {
      checkOptions(options, ["signal"]);
      const { signal } = options;
      if (signal?.aborted) return Promise.reject(signal.reason);
      const operation = this.#client.operation(id);
      return this.#client.ask<T>(operation, kind, { signal, hear: (answer, wait) => wait.resolve(read(answer)) });
    };
    return this.#guard(kind, id, ask) ?? never();
  }

  #report(id: string, given: unknown): void {
    const status = oneOf("status", given, statuses);
    this.#host.survey.sawReport(id);
    if (status === "unresolved" || status === "cancelled-outcome-unknown") this.#client.loseTrack(id);
    this.#client.stage.record({ type: "status", call: id, status });
    this.#client.stage.tell(`${id} is now "${status}"`);
  }

  #dispatch(id: string): void {
    this.#announced.add(id);
    this.#client.stage.record({ type: "dispatch", call: id });
    this.#client.stage.tell(`${id} is dispatched`);
  }

  #effect(id: string): void {
    const { stage } = this.#client;
    if (!this.#announced.has(id)) stage.record({ type: "dispatch", call: id });
    stage.record({ type: "commit", call: id, effect: true });
    stage.record({ type: "receipt", call: id, receipt: this.#client.operation(id).receipt });
    stage.tell(`${id} takes effect`);
  }

  #pause(label: string, options: NonNullable<Parameters<World["pause"]>[1]>): Promise<void> {
    checkOptions(options, ["signal", "lane"]);
    const { signal, lane = "agent" } = options;
    text("lane", lane);
    if (signal?.aborted) return Promise.reject(signal.reason);
    const wait = new Wait<void>(this.#client.stage, signal);
    this.#resumeLater(wait, label, lane, { take: () => wait.resolve() });
    return wait.promise;
  }

  #io<T>(label: string, work: () => T | PromiseLike<T>): Promise<T> {
    callable("The second argument", work);
    const wait = new Wait<T>(this.#client.stage, undefined);
    let result: PromiseSettledResult<T>;
    this.#resumeLater(wait, label, "agent", {
      prepare: async () => {
        result = await perform(label, work);
      },
      take: () => (result.status === "fulfilled" ? wait.resolve(result.value) : wait.reject(result.reason)),
    });
    return wait.promise;
  }

  #resumeLater<T>(wait: Wait<T>, label: string, lane: string, how: Pick<Offer, "take" | "prepare">): void {
    const { stage } = this.#client;
    this.#host.useLane(lane);
    const step = stage.steps.get({ actor: lane, action: "resume", label }, { kind: `resume ${label}`, fair: true });
    const offer: Offer = { step, lane, text: `gets past "${label}"`, wakes: true, ...how };
    stage.due.push(offer);
    wait.tie(offer);
  }

  #choose(label: string, values: readonly unknown[]): number {
    if (!Array.isArray(values) || values.length === 0 || values.length > 1000) {
      throw new InputError(`The second argument must be an array of 1 to 1,000 values, not ${brief(values)}.`);
    }
    let chosen = 0;
    const offers = values.map((value, index): Offer => {
      const name = Object(value) === value ? `#${index + 1}` : String(value);
      const traits = { kind: `choose ${label}`, thread: "choose", fair: true };
      const step = this.#client.stage.steps.get({ actor: "agent", action: "choose", label, value: name }, traits);
      const take = (): void => {
        chosen = index;
      };
      return { step, lane: "agent", text: `chooses "${name}" for "${label}"`, wakes: true, take };
    });
    this.#host.choose(offers);
    return chosen;
  }

  #send(label: string, deliver: () => unknown): void {
    callable("The second argument", deliver);
    const { stage } = this.#client;
    this.#host.useLane("peer");
    stage.tell(`"${label}" is sent`);
    const route = { from: "agent", to: "peer", label, noun: `"${label}"` };
    post(stage, { ...route, fields: { message: label }, copyable: true, deliver: () => deliver() });
  }

  #onCallback(handler: Parameters<World["onCallback"]>[0]): void {
    callable("The argument", handler);
    if (!this.#client.chart.traits.callbacks) this.#host.note("no callbacks, which only the webhook provider sends");
    this.#client.handlers.push(handler);
  }

  #fetch(input: string | URL | Request, init: RequestInit): Promise<Response> {
    // A Request follows its signal only for as long as it is not collected.
    this.#host.keep(input);
    const signal = (init.signal === undefined && input instanceof Request ? input.signal : init.signal) ?? undefined;
    const serve = (request: HttpRequest): Promise<Response> => {
      this.#http ??= new HttpService(this.#client);
      const http = this.#http;
      const send = (): Promise<Response> =>
        signal?.aborted
          ? Promise.reject(signal.reason)
          : http.serve(request, signal, (error) => this.#host.misuse(error));
      return this.#guard("fetch", request.method, send) ?? never();
    };
    try {
      const request = readRequest(input, init);
      return request instanceof Promise ? request.then(serve) : serve(request);
    } catch (error) {
      return Promise.reject(error);
    }
  }
}
