import type { ActorState } from "../../checker/statecharts/actors/actor-table.ts";
import type { Fact } from "../../models/ledger.ts";
import type { Request } from "../../models/messages.ts";
import type { OfferedMove } from "../../models/provider.ts";
import type { ProviderMove } from "../../models/provider-setup.ts";
import { attemptFields, moveText, requestClause } from "../../models/provider-words.ts";
import type { Offer } from "../scheduler/steps.ts";
import type { Callback } from "../world.ts";
import { type Listening, postCallback } from "./callbacks.ts";
import { type Answer, type Exchange, topic } from "./exchange.ts";
import { post } from "./network.ts";
import type { ProviderChart } from "./provider-chart.ts";

/** What passes within one process, or is the authorizer's answer, which is a step already. */
const INSTANT: ReadonlySet<string> = new Set(["authorize", "granted", "denied"]);
const WITH_RECEIPT: ReadonlySet<Answer> = new Set(["receipt", "found", "too-late"]);

export interface OperationSetting extends Listening {
  readonly chart: ProviderChart;
}

/** One operation in one execution: its provider statechart, and the messages to and from it. */
export class Operation {
  readonly id: string;
  readonly receipt: string;
  state: ActorState;
  /** Set by the first dispatch. */
  effect: boolean | undefined;
  /** The keys that were answered with an error. An HTTP service stores that answer too. */
  readonly failedKeys = new Set<string>();
  readonly #setting: OperationSetting;
  /** The program's keys, by their names. Naming keys by first appearance keeps random ones out of schedules. */
  readonly #keys: (string | undefined)[] = [];
  readonly #arrived: Exchange[] = [];
  #offers: { readonly state: ActorState; readonly list: readonly (Offer & Pick<OfferedMove, "budget">)[] } | undefined;

  constructor(id: string, receipt: string, setting: OperationSetting) {
    this.id = id;
    this.receipt = receipt;
    this.#setting = setting;
    this.state = setting.chart.start;
  }

  /** A provider that ignores keys takes every request for a new one. */
  nameKey(key: string | undefined): string {
    const known = key === undefined || !this.#setting.chart.traits.keys ? -1 : this.#keys.indexOf(key);
    return `key-${known < 0 ? this.#keys.push(key) : known + 1}`;
  }

  send(exchange: Exchange): void {
    const { stage, chart } = this.#setting;
    const { request } = exchange;
    const key = "key" in request ? request.key : undefined;
    const subject = `${this.id}${key ? ` (${key})` : ""}`;
    const route = { from: "tool", to: "provider", label: `${request.type} ${subject}` };
    stage.tell(requestClause(request.type, subject), "tool");
    if (chart.traits.local || INSTANT.has(request.type)) {
      stage.hop(route, "instant");
      this.#arrive(exchange, request);
      return;
    }
    let copied = false;
    const due = post(stage, {
      route,
      noun: `the ${request.type} for ${subject}`,
      fields: { call: this.id, message: request.type, ...attemptFields(request) },
      copyable: true,
      deliver: (copy) => {
        copied = copy;
        // With no key, nothing tells the provider that a copy is one.
        const unrelated = copy && request.type === "request" && exchange.key === undefined;
        this.#arrive(exchange, unrelated ? { ...request, key: this.nameKey(undefined) } : request);
      },
    });
    due.unsent = () => exchange.wait.open && !copied;
  }

  /** A local provider drops what it has not committed when the signal aborts. */
  withdraw(): void {
    if (this.#react({ type: "abort" }).includes("aborted")) {
      this.#setting.stage.tell(`the request for ${this.id} is withdrawn`);
    }
    this.#refuseRemoved();
  }

  /** The steps that the provider can take by itself, whatever is left of the budgets. */
  offers(): readonly (Offer & Pick<OfferedMove, "budget">)[] {
    if (this.#offers?.state === this.state) return this.#offers.list;
    const { stage, chart } = this.#setting;
    const list = chart.moves(this.state).map(({ event, fair, budget }) => ({
      step: stage.steps.get(
        { actor: "provider", action: event.type, call: this.id, ...attemptFields(event) },
        { fair: fair && `${this.id} ${fair}` },
      ),
      lane: "provider",
      text: moveText(event, this.id),
      wakes: event.type === "grant" || event.type === "deny",
      budget,
      take: () => {
        if (budget) stage.left[budget] -= 1;
        this.#move(event);
      },
    }));
    this.#offers = { state: this.state, list };
    return list;
  }

  #react(event: Request | ProviderMove): Answer[] {
    const { stage, chart } = this.#setting;
    const { next, sends, emits } = chart.react(this.state, event);
    this.state = next;
    for (const { type } of emits) stage.record({ type, call: this.id, effect: this.effect } as Fact);
    return sends.map(({ event: reply }) => reply.type as Answer);
  }

  #arrive(exchange: Exchange, request: Request): void {
    const screened = exchange.screen?.();
    const answers = screened ? [screened] : this.#react(request);
    const unfinished = answers.every((answer) => answer === "accepted");
    if (unfinished && !this.#arrived.includes(exchange)) this.#arrived.push(exchange);
    for (const answer of answers) this.#answer(exchange, answer);
    if (this.#setting.chart.traits.local) this.#refuseRemoved();
  }

  /** With no timeouts, a local request that was removed or refused would otherwise be awaited for ever. */
  #refuseRemoved(): void {
    const { accepted } = this.#setting.chart.context(this.state);
    for (const exchange of this.#arrived.splice(0)) {
      const { request, wait } = exchange;
      if (request.type !== "request" || accepted.some(({ key }) => key === request.key)) this.#arrived.push(exchange);
      else if (wait.open) this.#answer(exchange, "declined");
    }
  }

  #move(event: ProviderMove): void {
    const { callbacks } = this.#setting.chart.traits;
    const waiting = this.#arrived.filter(
      ({ request }) =>
        topic(request) === topic(event) &&
        (event.type !== "decline" || (request.type === "request" && request.attempt === event.attempt)),
    );
    if (event.type === "forget") this.failedKeys.delete(event.key);
    for (const answer of this.#react(event)) {
      if (answer === "error" && !callbacks) this.failedKeys.add(topic(event));
      if (answer === "callback" || (answer === "declined" && callbacks))
        this.#callBack(topic(event), answer === "declined", waiting);
      else for (const exchange of waiting) this.#answer(exchange, answer);
    }
    for (const exchange of waiting) this.#arrived.splice(this.#arrived.indexOf(exchange), 1);
  }

  #answer(exchange: Exchange, answer: Answer): void {
    const { stage, chart } = this.#setting;
    if (!exchange.wait.open) return;
    const route = { from: "provider", to: "tool", label: `${answer} ${this.id}` };
    const deliver = (): void => {
      if (WITH_RECEIPT.has(answer)) stage.record({ type: "receipt", call: this.id, receipt: this.receipt });
      exchange.hear(answer);
    };
    if (INSTANT.has(answer)) {
      stage.hop(route, "instant");
      deliver();
      return;
    }
    stage.tell(answer === "receipt" ? "sends the receipt" : `answers "${answer}"`, "provider");
    const noun = `${answer === "receipt" ? "the receipt" : `the answer "${answer}"`} for ${this.id}`;
    const message = { route, noun, fields: { call: this.id, message: answer }, copyable: false, deliver };
    exchange.wait.tie(post(stage, message, !chart.traits.local));
  }

  #callBack(keyName: string, failed: boolean, waiting: readonly Exchange[]): void {
    const about = { call: this.id, key: this.#keys[Number(keyName.slice("key-".length)) - 1] };
    const callback: Callback = failed
      ? { ...about, outcome: "failed" }
      : { ...about, outcome: "committed", receipt: this.receipt };
    postCallback(
      this.#setting,
      callback,
      keyName,
      waiting.filter(({ awaitsCallback }) => awaitsCallback),
    );
  }
}
