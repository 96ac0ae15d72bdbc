import { messageOf } from "../../checker/support/errors.ts";
import type { Session } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import type { Suite } from "../../properties/suite.ts";
import { replayCommand } from "../../report/command.ts";
import { type DrawnRun, drawAsRecorded, type RecordedRun } from "../../report/drawn-run.ts";
import type { Outline } from "../../report/results.ts";
import { chartOf } from "../../report/statechart.ts";
import { unlist } from "../../sandbox/disk/tree.ts";
import { openSuite, propertyOf } from "../load/find-suite.ts";
import { replayStored } from "../load/stored-steps.ts";
import { outOf } from "../saved-files.ts";
import { exampleOf } from "./example.ts";

export interface Drawn {
  readonly run: DrawnRun;
  readonly outcome: "violates" | "fixed" | "changed" | "error" | "failed";
  /** Set if the run could be replayed to the same end. */
  readonly outline?: Outline | undefined;
  /** The `expect` of the run's suite, if the run could be replayed. */
  readonly expect?: Suite["expect"];
}

interface DrawRequest {
  readonly recorded: RecordedRun;
  /** A file to look for the suite in, before the one that the run names. */
  readonly suiteFile: string | undefined;
  /** Whether the excerpts keep the contents of string literals. */
  readonly fullSource?: boolean;
}

/** `moved` says whether the suite was found in the request's `suiteFile`. */
type OpenSuite = { key: string; suite: Suite; session: Session<View>; moved: boolean };
let last: OpenSuite | undefined;

/** Opens a run's suite. The runs of one suite come one after another, so the last suite is kept open. */
async function open({ recorded: { suite: name, source }, suiteFile }: DrawRequest): Promise<OpenSuite> {
  const key = JSON.stringify([name, source]);
  if (last?.key === key) return last;
  const moved = suiteFile === undefined ? undefined : await openSuite(name, { suiteFile }).catch(() => undefined);
  const suite = moved ?? (await openSuite(name, source));
  last = { key, suite, session: suite.system.open(), moved: moved !== undefined };
  return last;
}

/**
 * Replays a run on its suite as that is today, to get its messages and states. This runs users' code, so it is a
 * worker's task. It never rejects: a run that does not replay to the same end is drawn as recorded, with a warning.
 */
export async function drawRun(request: DrawRequest, { loaded }: { loaded(): void }): Promise<Drawn> {
  let { recorded } = request;
  try {
    const { suite, session, moved } = await open(request);
    loaded();
    const { file } = recorded.example;
    if (file !== undefined) unlist(outOf(file));
    if (moved && file !== undefined) recorded = { ...recorded, command: replayCommand(file, request.suiteFile) };
    const { expect } = suite;
    const property = propertyOf(suite, recorded.property);
    const stored = { ...recorded.example, format: recorded.format };
    const played = await replayStored(session, property, stored);
    const { outcome, changedAt, path, start, scenes, explanation } = played;
    if (outcome !== "violates" && outcome !== "error") {
      const why = outcome === "fixed" ? "they no longer end the same way" : `step ${changedAt} is no longer possible`;
      return { outcome, expect, run: drawAsRecorded(recorded, `The suite has changed: ${why}. ${explanation}`.trim()) };
    }
    const { display } = session;
    if (scenes.length < path.steps.length) return { outcome, expect, run: drawAsRecorded(recorded, explanation) };
    const charts = Object.fromEntries(Object.entries(display.machines()).map(([name, each]) => [name, chartOf(each)]));
    const role = outcome === "error" ? outcome : property.kind === "sometimes" ? "witness" : recorded.role;
    // It takes a parser, which no other task should have to load.
    const { excerptsOf } = await import("./source-excerpts.ts");
    const words = { explanation, description: property.description ?? "" };
    const drawing = { lanes: display.lanes, steps: path.steps, loop: path.loop, start, scenes, charts, ...words };
    return {
      outcome,
      expect,
      outline: (await exampleOf(played, property, recorded.source)).outline,
      run: { ...drawAsRecorded(recorded), ...drawing, role, excerpts: excerptsOf(scenes, request.fullSource) },
    };
  } catch (error) {
    return { outcome: "failed", run: drawAsRecorded(recorded, messageOf(error)) };
  }
}
