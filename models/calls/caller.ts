// What the machines do to the outside: they start and stop promises, report statuses, and end.
import { InputError } from "../../checker/errors.ts";
import { PROVIDER_START } from "../provider-table.ts";
import { makesClaim, type Status } from "../status.ts";
import { act, ask, sendUndo } from "./exchange.ts";
import type { CallDetails } from "./promises.ts";
import { providerFor, type Source } from "./settings.ts";
import { inserted, settles, type Wait } from "./state.ts";
import type { Transition } from "./transition.ts";

/** What the user's `status` and `ended` say at the end of a step. */
export interface Reading {
  readonly type: "reading";
  readonly statuses: readonly (readonly [id: string, status: Status])[];
  readonly ended: boolean;
  readonly failure?: string;
}

export function start(transition: Transition, wait: Omit<Wait, "kind" | "call">, details: CallDetails): void {
  const { settings, seen } = transition.rules;
  const { id, key, input } = details;
  const source = transition.source(wait.source) as Source;
  const { operations } = transition.next;
  const provider = settings.providers.indexOf(providerFor(settings, id, source));
  const known = operations.find((operation) => operation.id === id);
  if (provider < 0 || (source.kind === "dispatch" && known && known.provider !== provider))
    throw new InputError(`The operation "${id}" has no one provider. Name its provider by ID, in the provider option.`);
  if (known === undefined) {
    const operation = { id, actor: wait.actor, provider, state: PROVIDER_START, keys: [], granted: false };
    transition.set({ operations: inserted(operations, operation) });
  }
  seen.started(wait.source, source.kind, id);
  if (source.kind === "dispatch") {
    if (known?.input !== undefined && input !== undefined && known.input !== input) seen.mixed.add(wait.source);
    const sharesKey = operations.some(
      (other) => other !== known && other.source === wait.source && key && other.keys.includes(key),
    );
    if (sharesKey && transition.table(id).traits.keys) seen.sharedKeys.add(wait.source);
    transition.update(id, { source: wait.source, input });
  }
  send(transition, { ...wait, kind: source.kind, call: id }, key);
}

/** Sends what the promise stands for, and waits for the answer. */
export function send(transition: Transition, wait: Wait, key: string | undefined): void {
  const { kind, call, actor } = wait;
  if (kind === "dispatch") {
    const { keys } = transition.operation(call);
    const { traits } = transition.table(call);
    const known = key === undefined || !traits.keys ? -1 : keys.indexOf(key);
    if (known < 0) transition.update(call, { keys: [...keys, key ?? null] });
    transition.record({ type: "dispatch", call, statusless: !transition.source(wait.source)?.effect });
    const numbered = transition.rules.settings.decline > 0 && !traits.local;
    const attempt = numbered ? (transition.call(call)?.dispatches ?? 0) : 0;
    const sent = { key: `key-${(known < 0 ? keys.length : known) + 1}`, attempt };
    transition.set({ waits: inserted(transition.next.waits, { ...wait, sent }) });
    ask(transition, actor, { call, request: { type: "request", ...sent } });
    return;
  }
  transition.set({ waits: inserted(transition.next.waits, wait) });
  if (kind !== "compensate") transition.loseTrack(call);
  if (kind === "compensate" && transition.operation(call).granted) sendUndo(transition, call);
  else ask(transition, actor, { call, request: { type: kind === "compensate" ? "authorize" : kind } });
}

/** The request stays on its way, unless the provider is local. */
export function stop(transition: Transition, promise: string): void {
  const wait = transition.next.waits.find((other) => other.promise === promise);
  if (wait === undefined) return;
  transition.endWait(wait);
  if (wait.kind !== "dispatch") return;
  transition.tell(wait.actor, `stops waiting for ${wait.call}`);
  if (transition.table(wait.call).traits.local) act(transition, wait.call, { type: "abort" });
  // A machine's own `after` stops a promise too, and a retry after that is no fault.
  if (transition.next.ledger.cancelled) transition.loseTrack(wait.call);
}

export function endStep(transition: Transition, { statuses, ended, failure }: Reading): void {
  const { answers, waits, ledger } = transition.next;
  const wanted = answers.filter((answer) => answer.asEvent || waits.some((wait) => settles(answer, wait)));
  if (wanted.length < answers.length) transition.set({ answers: wanted });
  if (failure !== undefined) transition.set({ failure });
  for (const [id, status] of statuses) {
    const call = transition.call(id);
    transition.rules.seen.reported.add(id);
    // A call that has not been dispatched is not pending, but a claim about it can still be false.
    if (call?.status === status || !(call?.dispatches || makesClaim(status))) continue;
    if (status === "unresolved" || status === "cancelled-outcome-unknown") transition.loseTrack(id);
    transition.record({ type: "status", call: id, status });
    transition.tell("", `${id} is now "${status}"`);
  }
  if (!ended || ledger.ended) return;
  transition.rules.seen.ended = true;
  transition.record({ type: "end" });
  transition.tell("", "the run ends");
}
