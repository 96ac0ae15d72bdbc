import type { Story } from "../../checker/replay.ts";
import type { Clause, Hop, Scene } from "../../checker/scene.ts";
import type { StepName } from "../../checker/step.ts";
import { calling } from "../../checker/support/errors.ts";
import { emptyLedger, type Ledger } from "../../models/ledger.ts";
import { providerGist, sendingGist, statusGist, stopGist } from "../../models/network/words.ts";
import type { Property } from "../../properties/define.ts";
import { placeOf, recordEvent, type TraceEvent } from "../events/event.ts";
import { viewOf } from "./evaluate.ts";
import { laneOf, stepNameOf } from "./step-name.ts";

/** A violation or a witness in one run, with all that is needed to draw it once the log is gone. */
export interface TraceExample extends Story {
  readonly run: string;
  /** Each has the `file` and `line` of its event. */
  readonly steps: readonly StepName[];
  readonly story: readonly { readonly lane: string; readonly text: string }[];
  readonly explanation: string;
  readonly lanes: readonly string[];
}

/** Of a longer order, only the last events are shown. */
const MAX_STEPS = 200;

function wordsOf({ payload, call }: TraceEvent): string {
  switch (payload.type) {
    case "dispatch":
      return `sends a request for ${call}`;
    case "commit":
      return `commits ${call}${payload.effect === false ? ", with no effect" : ""}`;
    case "undo":
      return `undoes ${call}${payload.authorized === false ? ", with no authorization" : ""}`;
    case "status":
      return `reports ${call} as "${payload.status}"`;
    case "cancel":
      return `is told to stop${payload.source ? ` by ${payload.source}` : ""}`;
    case "end":
      return "ends the run";
    default:
      return "has no further commit or undo in this run";
  }
}

function clauseOf(event: TraceEvent): Clause {
  const { payload, call, log, line, details } = event;
  const gist =
    (payload.type === "cancel" && stopGist(payload.source)) ||
    (payload.type === "dispatch" && sendingGist("request", call)) ||
    (payload.type === "commit" && payload.effect !== false && providerGist("commit", call)) ||
    (payload.type === "status" && statusGist(call, payload.status ?? "pending"));
  const { text, brief = text, ...rest }: Clause = { text: wordsOf(event), ...gist };
  const span = details?.span === undefined ? "" : ` (span ${details.span})`;
  return { ...rest, text, brief: (brief + span).trim(), place: `${log.file}:${line}` };
}

/** A trace has no deliveries, so a request is drawn as arriving at its commit. */
function messagesOf({ payload, call }: TraceEvent, ledger: Ledger): Hop[] {
  const request = { from: "tool", to: "provider", label: `request ${call}` };
  if (payload.type === "dispatch") return [{ ...request, fate: "sent" }];
  const waiting = ledger.calls.some(({ id, dispatches, effects }) => id === call && dispatches >= Math.max(1, effects));
  return payload.type === "commit" && waiting ? [{ ...request, fate: "delivered" }] : [];
}

function stepOf(event: TraceEvent): StepName {
  const { log, line, details } = event;
  return {
    ...stepNameOf(event),
    file: log.file,
    line: String(line),
    ...(details?.span !== undefined && { span: details.span }),
  };
}

function explanationOf(property: Property, ledger: Ledger): string {
  const name = JSON.stringify(property.name);
  if (property.kind === "sometimes") return `${name} is true here.`;
  if (property.trigger) return `The trigger of ${name} was true, and its goal never was after that.`;
  if (property.kind === "eventually") return `${name} was never true in this run.`;
  const own = calling(`The explain function of ${name}`, () => property.explain?.(viewOf(ledger)));
  return String(own || `${name} is false here.`);
}

export function exampleOf(run: string, events: readonly TraceEvent[], property: Property): TraceExample {
  const shown = events.slice(-MAX_STEPS);
  const omitted = events.length - shown.length;
  let ledger = events.slice(0, omitted).reduce(recordEvent, emptyLedger());
  const start: Scene = { lane: "agent", text: "", hops: [], active: [], data: { ledger } };
  const scenes = shown.map((event): Scene => {
    ledger = recordEvent(ledger, event);
    const text = `${wordsOf(event)} (${placeOf(event)})`;
    return {
      lane: laneOf(event),
      text,
      clauses: [clauseOf(event)],
      hops: messagesOf(event, ledger),
      active: [],
      data: { ledger },
    };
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
