import { type CancelSource, makesClaim, type Status } from "./status.ts";

/** What an operation is, other than a request to a service. A `local` one is announced by the program itself. */
export type CallKind = "model" | "file" | "table" | "command" | "local";

/** What is known of one operation: counts and flags, never a history, so that states stay finite. */
export interface Call {
  /** The stable operation ID. */
  readonly id: string;
  /** In programs. The ID of a `file` or a `table` is a verb, a space, and the path or the table's name. */
  readonly kind?: CallKind;
  /** What the tool says now. A call that was never dispatched has none. */
  readonly status: Status | undefined;
  /** The first status that made a claim and was then replaced, other than by a compensation. */
  readonly retracted: Status | undefined;
  /** The receipt that the tool holds. */
  readonly receipt: string | undefined;
  /** Requests sent: the first attempt and retries. */
  readonly dispatches: number;
  readonly dispatchesAfterCancel: number;
  /** Whether the tool stopped waiting with no answer. */
  readonly lostTrack: boolean;
  readonly dispatchesAfterLostTrack: number;
  /** Whether the provider committed it, with or without an effect. */
  readonly committed: boolean;
  /** Effects committed, undone ones included. */
  readonly effects: number;
  readonly effectsAfterCancel: number;
  readonly effectsAfterEnd: number;
  /** Whether an undo is authorized now. */
  readonly authorized: boolean;
  /** Undos committed. Each takes back one effect. */
  readonly undos: number;
  readonly unauthorizedUndos: number;
}

/** The facts of one run so far. Statecharts, real code and recorded traces all fill it. */
export interface Ledger {
  /** Whether the cancel has arrived, noticed or not. */
  readonly cancelled: boolean;
  readonly cancelSource: CancelSource | undefined;
  /** Whether the agent's run has ended. Providers and the network go on. */
  readonly ended: boolean;
  readonly calls: readonly Call[];
}

/** One thing that happened. The code under test reports `status`, and may be wrong. The checker observes the rest. */
export type Fact =
  | { readonly type: "cancel"; readonly source?: CancelSource }
  | { readonly type: "end" }
  | { readonly type: "status"; readonly call: string; readonly status: Status }
  /** `times`: for an operation that may be repeated without harm, such as a write, how often this very effect now stands. */
  | { readonly type: "commit"; readonly call: string; readonly effect: boolean; readonly times?: number }
  | { readonly type: "receipt"; readonly call: string; readonly receipt: string }
  | {
      readonly type: "dispatch";
      readonly call: string;
      readonly kind?: CallKind;
      /** No tool need ever report on it, as with a request to the model. */
      readonly statusless?: boolean;
      /** Whether a `statusless` one has an effect, as a write does. It is left out for a request to the model. */
      readonly hasEffect?: boolean;
      /** It is a further part of an earlier dispatch, so it matters only if it comes after the cancel. */
      readonly continues?: boolean;
      /** It was sent before the cancel, and only now turns out to be a dispatch, as a statement does. */
      readonly beforeCancel?: boolean;
    }
  | { readonly type: "lost-track" | "authorize" | "revoke" | "undo"; readonly call: string };

function newCall(id: string): Call {
  return {
    id,
    status: undefined,
    retracted: undefined,
    receipt: undefined,
    dispatches: 0,
    dispatchesAfterCancel: 0,
    lostTrack: false,
    dispatchesAfterLostTrack: 0,
    committed: false,
    effects: 0,
    effectsAfterCancel: 0,
    effectsAfterEnd: 0,
    authorized: false,
    undos: 0,
    unauthorizedUndos: 0,
  };
}

/** The ledger before anything has happened. Calls not listed here are added when a fact first names them. */
export function emptyLedger(plan: readonly string[] = []): Ledger {
  return { cancelled: false, cancelSource: undefined, ended: false, calls: plan.map(newCall) };
}

export function callIn({ calls }: Ledger, id: string): Call | undefined {
  return calls.find((call) => call.id === id);
}

/** The path or the table's name, for a call of the kind `file` or `table`. */
export const targetOf = ({ id }: Call): string => id.slice(id.indexOf(" ") + 1);

/** Freezes a ledger that stands for many states, so that no predicate can change it. */
export function frozenLedger(ledger: Ledger): Ledger {
  for (const call of Object.freeze(ledger.calls)) Object.freeze(call);
  return Object.freeze(ledger);
}

/** The ledger after one more fact. The given ledger is left as it was. */
export function record(ledger: Ledger, fact: Fact): Ledger {
  if (fact.type === "cancel")
    return ledger.cancelled ? ledger : { ...ledger, cancelled: true, cancelSource: fact.source };
  if (fact.type === "end") return { ...ledger, ended: true };
  const calls = ledger.calls.slice();
  const index = calls.findIndex((call) => call.id === fact.call);
  calls[index < 0 ? calls.length : index] = recordOnCall(calls[index] ?? newCall(fact.call), fact, ledger);
  return { ...ledger, calls };
}

/** One call after one more fact about it, in a run that is or is not yet cancelled and ended. */
export function recordOnCall(
  call: Call,
  fact: Extract<Fact, { call: string }>,
  run: Pick<Ledger, "cancelled" | "ended">,
): Call {
  switch (fact.type) {
    case "dispatch":
      if (fact.continues)
        return { ...call, dispatchesAfterCancel: Math.max(call.dispatchesAfterCancel, Number(run.cancelled)) };
      return {
        ...call,
        ...(fact.kind && { kind: fact.kind }),
        status: call.status ?? (fact.statusless ? undefined : "pending"),
        dispatches: call.dispatches + 1,
        dispatchesAfterCancel: call.dispatchesAfterCancel + Number(run.cancelled && !fact.beforeCancel),
        dispatchesAfterLostTrack: call.dispatchesAfterLostTrack + Number(call.lostTrack),
      };
    case "commit": {
      const effects =
        fact.times === undefined ? call.effects + Number(fact.effect) : Math.max(call.effects, fact.times);
      const counting = (count: number, applies: boolean): number =>
        Math.min(effects, count + Number(fact.effect && applies));
      return {
        ...call,
        committed: true,
        effects,
        effectsAfterCancel: counting(call.effectsAfterCancel, run.cancelled),
        effectsAfterEnd: counting(call.effectsAfterEnd, run.ended),
      };
    }
    case "status": {
      const compensation = fact.status === "compensated" || fact.status === "compensation-failed";
      const retracts = makesClaim(call.status) && fact.status !== call.status && !compensation;
      return { ...call, status: fact.status, retracted: call.retracted ?? (retracts ? call.status : undefined) };
    }
    case "receipt":
      return { ...call, receipt: call.receipt ?? fact.receipt };
    case "lost-track":
      return { ...call, lostTrack: true };
    case "authorize":
    case "revoke":
      return { ...call, authorized: fact.type === "authorize" };
    case "undo":
      return { ...call, undos: call.undos + 1, unauthorizedUndos: call.unauthorizedUndos + Number(!call.authorized) };
  }
}
