// A suite in the making, and what a run of it has shown.

import type { Observation, Path } from "../trial/observation.ts";
import { type Edit, edited, type Fields, indented } from "./values.ts";

/** Writes the parts of a suite that a trial has to watch. In the suite that is saved, they are plain. */
export interface Writer {
  /** The code of one of the draft's values. */
  value(root: string): string;
  /** The same for a list of arguments, without its brackets. Set-up has no message or signal of its own. */
  arguments(root: string, where?: "in set-up"): string;
  /** An expression whose value is shown to the trial. */
  shown(as: "result" | "response" | "program" | "json" | "stop", code: string): string;
}

export interface Statements {
  readonly setUp: readonly string[];
  /** They send the message `text`, and wait for the work to end. */
  readonly send: readonly string[];
  /** What the suite does just before the stop. */
  readonly onStop?: string | undefined;
}

/** A parameter or a member, and where the draft's values have it. */
export interface Slot {
  readonly name: string;
  readonly path: Path;
}

export const slotAt = (path: Path): Slot => ({ name: path.at(-1) ?? "", path });

/** One way to run the application. */
export interface Shape {
  /** For the user, such as `answer()`. It tells the candidates of a file apart. */
  readonly label: string;
  /** How likely it is to do the work. It gets trials in proportion. */
  readonly weight: number;
  /** `probe`: it only finds other candidates. `tools`: its work is that of a tool, so it asks no model. */
  readonly role?: "probe" | "tools";
  /** Whether a run has room for only one message. */
  readonly isOneShot?: boolean;
  /** Whether its statements say how it is stopped. */
  readonly isStopped?: boolean;
  /** Those of the functions that it calls. */
  readonly parameters?: readonly Slot[];
  statements(write: Writer, draft: Draft): Statements;
  /** Edits that may make this shape work. */
  edits?(tried: Tried): Edit[];
  /** The candidates that a run has brought to light. */
  followers?(tried: Tried): Draft[];
  /** The ways in which it might be stopped, the best first. */
  stops?(tried: Tried): Stop[];
}

export interface Stop {
  readonly draft: Draft;
  /** Whether it is meant as the stop, so that it is to be checked even if it stops nothing. */
  readonly isMeant: boolean;
  /** Set if its name suggests a stop, so that the user is told when it stops nothing. */
  readonly label?: string;
}

export interface Draft {
  /** The application's module. */
  readonly file: string;
  readonly shape: Shape;
  /** The roots in `OPTIONS` are options of the program. The others are the shape's. */
  readonly values: Fields;
  /** The expression for `world.stopWith`. */
  readonly stop?: string | undefined;
  /**
   * When that can first come, if not at once. A request on a connection of its own waits for the message's `arrival`, or it could
   * overtake that. One that needs the ID of a job waits for the `answer`.
   */
  readonly stopFollows?: "arrival" | "answer" | undefined;
  /** The stream that has to be read, as in `Observation.stream`. */
  readonly stream?: string;
  /** Whether work goes on after the call has returned. */
  readonly lingers?: boolean;
  /** What the application sends in a turn with no tool call, as in `Observation.work`. */
  readonly bookkeeping?: readonly string[];
  /** Whether the module has nothing to wait for as it loads, and so needs no set-up. */
  readonly loadsAtOnce?: boolean;
  /** Whether a callback among the values gives its approval after a pause. */
  readonly awaitsApproval?: boolean;
  /** Whether a second message follows. */
  readonly goesOn?: boolean;
  /** The list that the caller keeps from one message to the next. */
  readonly history?: Path;
}

export interface Tried {
  readonly draft: Draft;
  readonly seen: Observation;
}

export const OPTIONS = ["model", "maxSteps", "env", "files", "modules", "postgres", "records", "commands"];

/** The statements that say how the application is stopped. */
export function stopLines(stop: string, travels = false): string[] {
  const line = `world.stopWith(() => ${stop});`;
  if (!travels) return [line];
  return [
    "// The stop can come once the server has the request. One that overtook it would find nothing to stop.",
    'const arrivals = (await world.import("node:diagnostics_channel")).channel("http.server.request.start");',
    `arrivals.subscribe(function arrived() {\n  arrivals.unsubscribe(arrived);\n${indented(line)}\n});`,
  ];
}

export const withEdit = (draft: Draft, edit: Edit): Draft => ({ ...draft, values: edited(draft.values, edit) });

/** A candidate that keeps the values which its parent has needed. */
export function follower({ file, values }: Draft, shape: Shape, own: Fields = {}): Draft {
  return { file, shape, values: { ...values, ...own } };
}

/** What the model's tool calls have led to. With no model, that is all the work. */
export function workOfTools({ draft, seen }: Tried): string[] {
  return seen.work.filter((each) => !draft.bookkeeping?.includes(each));
}

export function linesOf({ seen }: Tried): string[] {
  return Object.entries(seen.lines).flatMap(([file, lines]) => lines.map((line) => `${file}:${line}`));
}

export function isClean({ seen }: Tried): boolean {
  return seen.ended && seen.failure === undefined;
}

export function doesWork({ draft, seen }: Tried): boolean {
  const { role } = draft.shape;
  return role === "tools" ? seen.work.length > 0 : role !== "probe" && seen.replies > 0;
}

export const works = (tried: Tried): boolean => doesWork(tried) && isClean(tried);

export const TOP_GRADE = 63;

/** Compares what drafts achieve. Each part counts for more than all those after it. */
export function gradeOf(tried: Tried): number {
  const { draft, seen } = tried;
  const isTool = draft.shape.role === "tools";
  const parts = [
    true,
    isClean(tried),
    seen.doubt === undefined,
    isTool || seen.heard.first,
    isTool || seen.tools.length > 0,
    isTool ? seen.effects.length > 0 : seen.tools.length > 0 && workOfTools(tried).length > 0,
  ];
  return doesWork(tried) ? parts.reduce((grade, part) => 2 * grade + Number(part), 0) : 0;
}
