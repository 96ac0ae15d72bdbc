import { InputError, messageOf } from "../../checker/errors.ts";
import type { Hop, Scene } from "../../checker/scene.ts";
import type { StepName } from "../../checker/step.ts";
import { emptyLedger, type Ledger } from "../../models/ledger.ts";
import type { Property } from "../../properties/define.ts";
import { byProvider, placeOf, type TraceEvent } from "../read/event.ts";
import { after, viewOf } from "./watch.ts";

/** A violation or a witness in one run, with all that is needed to draw it once the log is gone. */
export interface TraceExample {
  readonly run: string;
  /** Each has the `file` and `line` of its event. */
  readonly steps: readonly StepName[];
  readonly story: readonly { readonly lane: string; readonly text: string }[];
  readonly explanation: string;
  readonly lanes: readonly string[];
  readonly start: Scene;
  readonly scenes: readonly Scene[];
}

/** A story that cannot be cut down to this many events keeps only its last ones. */
const MAX_STEPS = 200;

function laneOf({ deed }: TraceEvent): string {
  return byProvider(deed) ? "provider" : deed.type === "cancel" || deed.type === "end" ? "agent" : "tool";
}

function wordsOf({ deed, call }: TraceEvent): string {
  switch (deed.type) {
    case "dispatch":
      return `sends a request for ${call}`;
    case "commit":
      return `commits ${call}${deed.effect === false ? ", with no effect" : ""}`;
    case "undo":
      return `undoes ${call}${deed.authorized === false ? ", with no authorization" : ""}`;
    case "status":
      return `reports ${call} as "${deed.status}"`;
    case "cancel":
      return `is told to stop${deed.source ? ` by ${deed.source}` : ""}`;
    case "end":
      return "ends the run";
    default:
      return "has no further commit or undo in this run";
  }
}

/** A trace has no deliveries, so a request is drawn as arriving at its commit. */
function hopsOf({ deed, call }: TraceEvent, ledger: Ledger): Hop[] {
  const request = { from: "tool", to: "provider", label: `request ${call}` };
  if (deed.type === "dispatch") return [{ ...request, fate: "sent" }];
  const waiting = ledger.calls.some(({ id, dispatches, effects }) => id === call && dispatches >= Math.max(1, effects));
  return deed.type === "commit" && waiting ? [{ ...request, fate: "delivered" }] : [];
}

function stepOf(event: TraceEvent): StepName {
  const { deed, call, log, line, note } = event;
  return {
    actor: laneOf(event),
    action: deed.type,
    ...(call !== "" && { call }),
    ...(deed.status && { status: deed.status }),
    file: log.file,
    line: String(line),
    ...(note?.span !== undefined && { span: note.span }),
  };
}

function explanationOf(property: Property, ledger: Ledger): string {
  const name = JSON.stringify(property.name);
  if (property.kind === "sometimes") return `${name} is true here.`;
  if (property.kind === "eventually") return `${name} was never true in this run.`;
  try {
    return String(property.explain?.(viewOf(ledger)) || `${name} is false here.`);
  } catch (cause) {
    throw new InputError(`The explain function of ${name} threw: ${messageOf(cause)}`, { cause });
  }
}

export function exampleOf(run: string, events: readonly TraceEvent[], property: Property): TraceExample {
  const shown = events.slice(-MAX_STEPS);
  const omitted = events.length - shown.length;
  let ledger = events.slice(0, omitted).reduce(after, emptyLedger());
  const start: Scene = { lane: "agent", text: "", hops: [], active: [], data: { ledger } };
  const scenes = shown.map((event): Scene => {
    ledger = after(ledger, event);
    const text = `${wordsOf(event)} (${placeOf(event)})`;
    return { lane: laneOf(event), text, hops: hopsOf(event, ledger), active: [], data: { ledger } };
  });
  return {
    run,
    steps: shown.map(stepOf),
    story: scenes.map(({ lane, text }) => ({ lane, text })),
    explanation: explanationOf(property, ledger) + (omitted > 0 ? ` ${omitted} earlier events are not shown.` : ""),
    lanes: ["agent", "tool", "provider"],
    start,
    scenes,
  };
}
