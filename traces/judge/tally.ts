import { isInputError } from "../../checker/errors.ts";
import type { Property } from "../../properties/define.ts";
import type { TraceEvent } from "../read/event.ts";
import type { Evidence } from "./evidence.ts";
import { exampleOf, type TraceExample } from "./example.ts";
import { reasonFor } from "./reasons.ts";
import { eventsOf, explore, isBuiltin, type RunVerdict, verdictOf } from "./search.ts";
import { cutDown } from "./shrink.ts";
import type { Timeline } from "./timeline.ts";
import { ShapeCache, timelinesByCall } from "./verdict-cache.ts";

/** One run, ready to be judged. */
export interface Run {
  readonly name: string;
  readonly events: readonly TraceEvent[];
  readonly timeline: Timeline;
  readonly evidence: Evidence;
}

/** What a whole trace shows about one property. A trace is a sample, so nothing `holds`. */
export interface TraceFinding {
  readonly verdict: RunVerdict;
  readonly violatedRuns: number;
  readonly inconclusiveRuns: number;
  /** What is missing from the first inconclusive run. */
  readonly reason?: string;
  /** From the first run that has one: the violation, or the witness of a `sometimes`. */
  readonly example?: TraceExample;
  /** The property could not be evaluated. */
  readonly error?: string;
}

/** The part of a run that gives the verdict: one call's events, for a built-in property. */
function revisit(run: Run, property: Property, verdict: RunVerdict): Timeline {
  const parts = isBuiltin(property) ? timelinesByCall(run.timeline) : [];
  if (parts.length < 2 || verdict === "passed") return run.timeline;
  const shapes = new ShapeCache([property]);
  return parts.find((part) => shapes.verdicts(part, run.evidence)[verdict] !== 0) ?? run.timeline;
}

function exampleIn(run: Run, property: Property, verdict: RunVerdict): TraceExample {
  const timeline = revisit(run, property, verdict);
  const { decisive, avoiding } = explore(timeline, run.evidence, property);
  const order = eventsOf((decisive ?? avoiding)?.route).map(({ event }) => event);
  const events = cutDown(order, property);
  // Where the story rests on something that did not happen, the line that vouches for that is part of it.
  const complete = run.events.find(({ deed }) => deed.type === "complete");
  const without = explore(timeline, { ...run.evidence, complete: false }, property);
  if (complete && verdictOf(without, property) !== verdict) events.push(complete);
  return exampleOf(run.name, events, property);
}

function reasonIn(run: Run, property: Property): string {
  const timeline = revisit(run, property, "inconclusive");
  const reason = reasonFor(explore(timeline, run.evidence, property), property, timeline, run.events);
  return `Run ${JSON.stringify(run.name)}: ${reason}`;
}

/** Counts the runs' verdicts on one property, and keeps the first run with each. */
export class Tally {
  readonly property: Property;
  private readonly counts = { passed: 0, violated: 0, inconclusive: 0 };
  private readonly firsts: Partial<Record<RunVerdict, Run>> = {};
  private error: string | undefined;

  constructor(property: Property) {
    this.property = property;
  }

  count(verdict: RunVerdict, run: Run): void {
    if (this.counts[verdict]++ === 0) this.firsts[verdict] = run;
  }

  /** Explores the whole run. A predicate that fails is not tried again, and does not stop the other properties. */
  judge(run: Run): void {
    if (this.error !== undefined || (this.property.kind === "sometimes" && this.firsts.passed)) return;
    try {
      this.count(verdictOf(explore(run.timeline, run.evidence, this.property), this.property), run);
    } catch (error) {
      if (!isInputError(error)) throw error;
      this.error = `Run ${JSON.stringify(run.name)}: ${error.message}`;
    }
  }

  finding(): TraceFinding {
    const { property, error, counts, firsts } = this;
    const none = { violatedRuns: 0, inconclusiveRuns: 0 };
    if (error !== undefined) return { ...none, verdict: "inconclusive", reason: error, error };
    if (property.kind === "sometimes") {
      if (firsts.passed) return { ...none, verdict: "passed", example: exampleIn(firsts.passed, property, "passed") };
      const doubt = firsts.inconclusive ? ` ${reasonIn(firsts.inconclusive, property)}` : "";
      const reason = `No run is known to make it true.${doubt}`;
      return { ...none, inconclusiveRuns: counts.inconclusive, verdict: "inconclusive", reason };
    }
    const runs = { violatedRuns: counts.violated, inconclusiveRuns: counts.inconclusive };
    if (firsts.violated)
      return { ...runs, verdict: "violated", example: exampleIn(firsts.violated, property, "violated") };
    if (!firsts.inconclusive) return { ...runs, verdict: "passed" };
    return { ...runs, verdict: "inconclusive", reason: reasonIn(firsts.inconclusive, property) };
  }
}
