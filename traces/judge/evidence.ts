import type { Call, Ledger } from "../../models/ledger.ts";
import { byProvider, castsDoubt, type TraceEvent, UNNAMED_RECEIPT } from "../read/event.ts";

/** What a run's events vouch for. */
export interface Evidence {
  /** The provider's log is whole. */
  readonly complete: boolean;
  /** The agent's log is whole. Otherwise it may stop short. */
  readonly ended: boolean;
  /** The agent's log is whole as far as it goes. Not so if there is none, or if its spans lack events. */
  readonly agentLog: boolean;
}

export function evidenceOf(events: readonly TraceEvent[]): Evidence {
  let complete = false;
  let ended = false;
  let agentLog = false;
  for (const { deed } of events) {
    if (castsDoubt(deed)) return { complete: false, ended: false, agentLog: false };
    complete ||= deed.type === "complete";
    ended ||= deed.type === "end";
    agentLog ||= !byProvider(deed);
  }
  return { complete, ended, agentLog };
}

/** What is missing from a trace, so that a field of the ledger is not known. */
export type Gap = "complete" | "end" | "authorization" | "receipt" | "source";

/** A field whose true value may differ from the recorded one. */
export interface Unknown {
  readonly gap: Gap;
  /** The field's call, or empty. */
  readonly call: string;
  /** Other values to try. With none, nothing can be concluded from the field. */
  readonly others: readonly unknown[];
}

/** One state of a run, and how much to believe of it. */
export interface Situation {
  readonly ledger: Ledger;
  readonly complete: boolean;
  /** Whether agent events may be missing before this state. */
  readonly agentOpen: boolean;
  /** The calls with an undo that does not say whether it was authorized. */
  readonly unvouched: ReadonlySet<string>;
  /** A built-in property judges each call alone, and asks only whether a receipt is held. */
  readonly builtin: boolean;
}

/** A count that unrecorded events could raise is tried this much higher. */
const RAISES = [1, 2, 1000];

/** Whether unrecorded commits and undos could change the field. */
function providerCanChange(field: string, call: Call, { cancelled, ended }: Ledger): boolean {
  if (field === "committed") return !call.committed;
  if (field === "effectsAfterCancel") return cancelled;
  if (field === "effectsAfterEnd") return ended;
  return field === "effects" || field === "undos" || field === "unauthorizedUndos";
}

const providersOwn = new Set(["id", "committed", "effects", "authorized", "undos", "unauthorizedUndos"]);

/** Whether unrecorded events of the agent could change the field. */
function agentCanChange(field: string, call: Call | undefined, { ledger, complete, builtin }: Situation): boolean {
  if (call === undefined) {
    return field === "calls" ? !builtin : field === "ended" ? !ledger.ended : !ledger.cancelled;
  }
  const mayHaveEffect = call.effects > 0 || !complete;
  if (field === "effectsAfterCancel") return mayHaveEffect && !ledger.cancelled;
  if (field === "effectsAfterEnd") return mayHaveEffect && !ledger.ended;
  return !providersOwn.has(field);
}

function gapOf(field: string, call: Call | undefined, situation: Situation): Gap | undefined {
  const { ledger, complete, agentOpen, unvouched, builtin } = situation;
  if (agentOpen && agentCanChange(field, call, situation)) return "end";
  if (call === undefined) {
    return field === "cancelSource" && ledger.cancelled && !ledger.cancelSource ? "source" : undefined;
  }
  if (field === "receipt") return !builtin && call.receipt === UNNAMED_RECEIPT ? "receipt" : undefined;
  if (field === "authorized") return "authorization";
  if (field === "unauthorizedUndos" && call.undos > 0 && unvouched.has(call.id)) return "authorization";
  return !complete && providerCanChange(field, call, ledger) ? "complete" : undefined;
}

/** Says so if the trace does not settle a field that a predicate has read. */
export function unknownOf(
  field: string,
  value: unknown,
  call: Call | undefined,
  situation: Situation,
): Unknown | undefined {
  const gap = gapOf(field, call, situation);
  if (gap === undefined) return undefined;
  const canTry = gap === "complete" || gap === "authorization";
  const others = !canTry ? [] : typeof value === "number" ? RAISES.map((raise) => value + raise) : [!value];
  return { gap, call: call?.id ?? "", others };
}
