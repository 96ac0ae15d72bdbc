// The members of the world that stay within the program's own system.
import { InputError } from "../../checker/errors.ts";
import { brief, oneOf } from "../../checker/validate.ts";
import { statuses } from "../../models/status.ts";
import { post } from "../provider/network.ts";
import { perform } from "../runtime/real-work.ts";
import type { Offer } from "../scheduler/steps.ts";
import type { PauseOptions, World } from "../world.ts";
import { callable, checkOptions } from "./arguments.ts";
import type { Host } from "./host.ts";
import { abortedAlready, Wait } from "./wait.ts";

export function report(host: Host, id: string, given: unknown): void {
  const status = oneOf("status", given, statuses);
  host.survey.sawReport(id);
  if (status === "unresolved" || status === "cancelled-outcome-unknown") host.client.loseTrack(id);
  host.client.stage.record({ type: "status", call: id, status });
  host.client.stage.tell(`${id} is now "${status}"`);
}

export function dispatch(host: Host, id: string): void {
  host.announced.add(id);
  host.client.stage.record({ type: "dispatch", call: id });
  host.client.stage.tell(`${id} is dispatched`);
}

export function effect(host: Host, id: string): void {
  const { stage } = host.client;
  if (!host.announced.has(id)) stage.record({ type: "dispatch", call: id });
  stage.record({ type: "commit", call: id, effect: true });
  stage.record({ type: "receipt", call: id, receipt: host.client.operation(id).receipt });
  stage.tell(`${id} takes effect`);
}

export function pause(host: Host, label: string, options: PauseOptions): Promise<void> {
  checkOptions(options, ["signal", "lane", "text"]);
  const refusal = abortedAlready(host.client.stage, options.signal);
  if (refusal) return refusal;
  const wait = new Wait<void>(host.client.stage, options.signal);
  wait.tie(resumption(host, label, options, () => wait.resolve()));
  return wait.promise;
}

export function io<T>(host: Host, label: string, work: () => T | PromiseLike<T>): Promise<T> {
  callable("The second argument", work);
  const wait = new Wait<T>(host.client.stage, undefined);
  let result: PromiseSettledResult<T>;
  const take = (): void => (result.status === "fulfilled" ? wait.resolve(result.value) : wait.reject(result.reason));
  const offer = resumption(host, label, {}, take);
  offer.prepare = async () => {
    result = await perform(label, work);
  };
  wait.tie(offer);
  return wait.promise;
}

function resumption(
  host: Host,
  label: string,
  { lane = "agent", text = `gets past "${label}"` }: PauseOptions,
  take: () => void,
): Offer {
  const { stage } = host.client;
  host.useLane(lane);
  const step = stage.steps.get({ actor: lane, action: "resume", label }, { kind: `resume ${label}`, fair: true });
  const offer: Offer = { step, lane, text, wakes: true, take };
  stage.due.push(offer);
  return offer;
}

export function choose(host: Host, label: string, values: readonly unknown[]): number {
  if (!Array.isArray(values) || values.length === 0 || values.length > 1000) {
    throw new InputError(`The second argument must be an array of 1 to 1,000 values, not ${brief(values)}.`);
  }
  let chosen = 0;
  const offers = values.map((value, index): Offer => {
    const name = Object(value) === value ? `#${index + 1}` : String(value);
    const traits = { kind: `choose ${label}`, thread: "choose", fair: true };
    const step = host.client.stage.steps.get({ actor: "agent", action: "choose", label, value: name }, traits);
    const take = (): void => {
      chosen = index;
    };
    return { step, lane: "agent", text: `chooses "${name}" for "${label}"`, wakes: true, take };
  });
  host.choose(offers);
  return chosen;
}

export function send(host: Host, label: string, deliver: () => unknown): void {
  callable("The second argument", deliver);
  const { stage } = host.client;
  host.useLane("peer");
  stage.tell(`"${label}" is sent`);
  const route = { from: "agent", to: "peer", label };
  post(stage, { route, noun: `"${label}"`, fields: { message: label }, copyable: true, deliver: () => deliver() });
}

export function onCallback(host: Host, handler: Parameters<World["onCallback"]>[0]): void {
  callable("The argument", handler);
  if (!host.client.chart.traits.callbacks) host.note("no callbacks, which only the webhook provider sends");
  host.client.handlers.push(handler);
}
