// Which fields of the ledger a run's events settle, and which could differ because something was not recorded.

import type { Call, Ledger } from "../../models/ledger.ts";
import { byProvider, UNNAMED_RECEIPT } from "../read/event.ts";
import type { RecordedRun } from "../read/event-store.ts";

/** Which of a run's logs can be relied on. */
export interface Evidence {
  /** The provider's log is whole: the run has a `complete`. */
  readonly complete: boolean;
  /** The agent's log is whole: the run has an `end`. */
  readonly ended: boolean;
  /** The agent has a log, which has no holes, though it may stop early. */
  readonly agentLog: boolean;
}

export function evidenceOf({ events, doubt }: RecordedRun): Evidence {
  const trusted = doubt === undefined ? events : [];
  return {
    complete: trusted.some(({ payload }) => payload.type === "complete"),
    ended: trusted.some(({ payload }) => payload.type === "end"),
    agentLog: trusted.some(({ payload }) => !byProvider(payload)),
  };
}

/** A field of the ledger whose true value may differ from the recorded one. */
export interface Unknown {
  /** What was not recorded. */
  readonly missing: "complete" | "end" | "authorization" | "receipt" | "source";
  /** Empty for a field of the whole run. */
  readonly call: string;
  /** Other values to try. If there are none, nothing can be concluded from the field. */
  readonly others: readonly unknown[];
}

/** The ledger at one point of a run, with what may be missing from it. */
export interface PartialState {
  readonly ledger: Ledger;
  readonly providerIncomplete: boolean;
  readonly agentIncomplete: boolean;
  /** The calls with an undo that does not say whether it was authorized. */
  readonly unclearUndos: ReadonlySet<string>;
  /** A built-in property judges each call alone, and asks only whether a receipt is held, never what it says. */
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

const providerFields = new Set(["id", "committed", "effects", "authorized", "undos", "unauthorizedUndos"]);

/** Whether unrecorded events of the agent could change the field. */
function agentCanChange(field: string, call: Call | undefined, state: PartialState): boolean {
  const { ledger, providerIncomplete, builtin } = state;
  if (call === undefined) return field === "calls" ? !builtin : field === "ended" ? !ledger.ended : !ledger.cancelled;
  const mayHaveEffect = call.effects > 0 || providerIncomplete;
  if (field === "effectsAfterCancel") return mayHaveEffect && !ledger.cancelled;
  if (field === "effectsAfterEnd") return mayHaveEffect && !ledger.ended;
  return !providerFields.has(field);
}

function missingFor(field: string, call: Call | undefined, state: PartialState): Unknown["missing"] | false {
  const { ledger, providerIncomplete, agentIncomplete, unclearUndos, builtin } = state;
  if (agentIncomplete && agentCanChange(field, call, state)) return "end";
  if (call === undefined) return field === "cancelSource" && ledger.cancelled && !ledger.cancelSource && "source";
  if (field === "receipt") return !builtin && call.receipt === UNNAMED_RECEIPT && "receipt";
  if (field === "authorized") return "authorization";
  if (field === "unauthorizedUndos" && call.undos > 0 && unclearUndos.has(call.id)) return "authorization";
  return providerIncomplete && providerCanChange(field, call, ledger) && "complete";
}

/** Describes a field of a call, or else of the run, that the trace does not settle. Returns undefined if it does. */
export function unknownOf(
  field: string,
  value: unknown,
  call: Call | undefined,
  state: PartialState,
): Unknown | undefined {
  const missing = missingFor(field, call, state);
  if (!missing) return undefined;
  const canTry = missing === "complete" || missing === "authorization";
  const others = !canTry ? [] : typeof value === "number" ? RAISES.map((raise) => value + raise) : [!value];
  return { missing, call: call?.id ?? "", others };
}
