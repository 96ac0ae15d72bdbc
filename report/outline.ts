// The short form of a story: its lines, the faulty one among them, and the fix that fits.
import type { Complaint } from "../checker/property.ts";
import type { Replay } from "../checker/replay.ts";
import { withPlace } from "../checker/scene.ts";
import { REST_OF_RUN } from "../checker/step.ts";
import { type Call, callIn, type Ledger } from "../models/ledger.ts";
import { recordsAdvice } from "../properties/writes.ts";
import { fixFor } from "./fixes.ts";
import { type BuiltIn, isBuiltIn, meaningOf } from "./meanings.ts";
import type { Example, Outline, OutlineLine, Result } from "./results.ts";
import { folded, type ShortLine, shortener, shortLines, worded } from "./short-lines.ts";
import { loopSentence, MAX_WAITS, storyOf, waitingSentence } from "./story.ts";

/** What a replay knows of a run, beyond what a report has. */
type Details = Partial<Pick<Replay, "scenes" | "isProgram" | "complaints" | "unlikely" | "error">>;

interface Blame {
  /** The faulty line is the last with this role. By default it is the last of all. */
  readonly role?: ShortLine["role"];
  /** The fault is in no step, but in what is left after the last. These words come before each such thing. */
  readonly left?: string;
  /** Set if the complaint's own place is only where the suite began the work, so that the last request is marked. */
  readonly atLastRequest?: boolean;
  /** Whether a program's lines tell all that the explanation does. */
  readonly isEvident?: boolean;
}

const blames: Partial<Readonly<Record<BuiltIn, Blame>>> = {
  "no-dispatch-after-cancel": { role: "attempt", isEvident: true },
  "no-duplicate-effects": { role: "attempt", isEvident: true },
  "read-only-reconciliation": { role: "attempt" },
  "valid-history": { role: "attempt" },
  "no-effect-after-cancel": { isEvident: true },
  "no-orphans": { isEvident: true },
  "honest-status": { role: "report" },
  "stable-status": { role: "report" },
  "stops-promptly": { left: "still waits for", isEvident: true },
  "no-leaks": { left: "leaves behind", isEvident: true },
  "spares-other-runs": { atLastRequest: true },
  settles: { left: "waits for ever for", isEvident: true },
};

const afterStop: Readonly<Record<string, string>> = {
  model: "the model was asked after the stop",
  file: "a file was changed after the stop",
  table: "a statement was sent after the stop",
  command: "a command was started after the stop",
  local: "work was begun after the stop",
};

/** A line for each wait or leak, as if it were a further step. */
function leftLines(
  words: string,
  items: readonly Pick<Complaint, "text" | "place" | "operation">[],
  step: number,
): ShortLine[] {
  const distinct = new Map(items.map((item) => [withPlace(item), item]));
  return [...distinct.values()].slice(0, MAX_WAITS).map(({ text, place, operation: subject }, index) => {
    const what = subject && text.endsWith(subject) ? `${text.slice(0, -subject.length)}%s` : text;
    return { step: step + index, who: "agent", text: `${words} ${what}`, subject, place, faulty: true };
  });
}

/** Marks the faulty line. One that makes no request, such as a provider's commit, gets the place of its request. */
function withFault(lines: readonly ShortLine[], { role, atLastRequest }: Blame, complaint?: Complaint): ShortLine[] {
  const about = complaint ? complaint.operation : lines.at(-1)?.subject;
  const last = (wanted: Blame["role"]): ShortLine | undefined =>
    wanted && lines.findLast(({ role, subject }) => role === wanted && subject === (about ?? subject));
  const shared = atLastRequest ? lines.findLast(({ subject, place }) => subject && place) : undefined;
  const fault = shared ?? last(role) ?? lines.at(-1);
  const request = shared ?? (complaint && last("attempt"));
  const place = (role && fault?.place) ?? request?.place ?? complaint?.place ?? fault?.place;
  return lines.map((line) => (line === fault ? { ...line, place, faulty: true } : line));
}

/** In an endless loop, the fault is where the program's own code last went round. */
function withLoopFault(lines: readonly ShortLine[]): ShortLine[] {
  const fault = lines.findLast(({ place }) => place) ?? lines.at(-1);
  return lines.map((line) => (line === fault ? { ...line, faulty: true } : line));
}

function adviceOf(
  property: BuiltIn,
  complaint: Complaint | undefined,
  call: Call | undefined,
  causes: readonly (string | false | undefined)[],
): Pick<Outline, "wrong" | "fix"> {
  const { sort = "", byLibrary } = complaint ?? {};
  // An effect whose request was itself sent after the stop has that request's cure.
  const cured =
    property === "no-effect-after-cancel" && call?.dispatchesAfterCancel ? "no-dispatch-after-cancel" : property;
  return {
    wrong: (property === "no-dispatch-after-cancel" && afterStop[sort]) || meaningOf(property)?.wrong,
    fix: fixFor(cured, [...causes, byLibrary && `library ${sort}`, sort]),
  };
}

function hasSignal(operation: string | undefined, scenes: Details["scenes"] = []): boolean | undefined {
  const clauses = scenes.flatMap((scene) => scene.clauses ?? []);
  return clauses.findLast((clause) => clause.subject === operation && "hasSignal" in clause)?.hasSignal;
}

/**
 * `name` is that of the property, if the run violates it. With no `details`, as for a report that an earlier version saved,
 * each step is one line.
 */
export function outlineOf(name: string | undefined, example: Example, details: Details = {}): Outline {
  const { steps, loop = steps.length, explanation, waiting = [] } = example;
  const { scenes, isProgram = false, complaints = [], unlikely, error } = details;
  const [complaint] = complaints;
  const own = complaint?.part ?? name ?? "";
  const property = isBuiltIn(own) ? own : undefined;
  const blame = (property && blames[property]) ?? {};
  const { left, isEvident } = blame;
  const call = complaint?.operation ? callIn(scenes?.at(-1)?.data.ledger as Ledger, complaint.operation) : undefined;
  const runsOn = steps.at(-1)?.action === REST_OF_RUN;
  // The steps that run on are not told one by one. A complaint has arisen among them, and anything else is that they never end.
  const loops = loop < steps.length || (runsOn && complaint === undefined);

  const told = shortLines(scenes ?? storyOf(example), steps, isProgram);
  const leftOver = isProgram && left && !loops ? leftLines(left, complaint ? complaints : waiting, steps.length) : [];
  const thrownAt = error?.details.place;
  if (thrownAt) leftOver.push({ step: steps.length, who: "agent", text: "throws", place: thrownAt, faulty: true });
  const blamed = loops ? withLoopFault(told) : withFault(told, blame, complaint);
  const marked = leftOver.length > 0 ? [...told, ...leftOver] : blamed;
  const shorten = shortener();
  const lines = worded(isProgram && !loops ? folded(marked) : marked, shorten).map(
    ({ who, text, place, faulty, step }): OutlineLine => {
      const repeats = step >= loop && step < steps.length;
      return { who, text, ...(place && { place }), ...(faulty && { faulty }), ...(repeats && { repeats }) };
    },
  );

  const once = lines.filter(({ repeats }) => !repeats).length;
  const ending =
    example.loop !== undefined && leftOver.length === 0 && !runsOn && loopSentence({ story: lines, loop: once });
  const notes =
    isProgram && isEvident && (loops || !runsOn)
      ? [call && !left && recordsAdvice(call), unlikely]
      : [explanation, !complaint && waitingSentence(example)];
  const note = shorten([ending, ...notes].filter(Boolean).join(" ").trim());
  const fault = marked.find(({ faulty }) => faulty);
  const causes = [loops && "loop", fault?.resent, hasSignal(complaint?.operation, scenes) && "other signal"];
  return { lines, ...(note && { note }), ...(property && adviceOf(property, complaint, call, causes)) };
}

/** The outline that an example has, or else one that is made from its story. */
export function outlineIn(property: string | undefined, example: Example): Outline {
  return example.outline ?? outlineOf(example.error ? undefined : property, example);
}

/** The FILE:LINE of the fault, if it has one. */
export const faultyPlace = ({ lines }: Outline): string | undefined => lines.find(({ faulty }) => faulty)?.place;

/** For `--no-source`. */
export function withoutCode(result: Result): Result {
  const bare = (example: Example): Example =>
    example.outline ? { ...example, outline: { ...example.outline, code: undefined } } : example;
  const { counterexample, witness, otherCauses } = result;
  return {
    ...result,
    ...(counterexample && { counterexample: bare(counterexample) }),
    ...(witness && { witness: bare(witness) }),
    ...(otherCauses && { otherCauses: otherCauses.map(bare) }),
  };
}
