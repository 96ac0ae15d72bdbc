import type { Property } from "../../properties/define.ts";
import { placeOf } from "../read/event.ts";
import type { Trace } from "../read/trace.ts";
import { evidenceOf } from "./evidence.ts";
import { isBuiltin } from "./search.ts";
import { type Run, Tally, type TraceFinding } from "./tally.ts";
import { arrange, commitBeforeDispatch } from "./timeline.ts";
import { ShapeCache, timelinesByCall } from "./verdict-cache.ts";

export interface TraceCheck {
  readonly findings: ReadonlyMap<Property, TraceFinding>;
  readonly runs: number;
  readonly events: number;
  readonly warnings: readonly string[];
}

/** A run violates a built-in property if one of its calls does. Only the runs that do not pass are counted. */
function judgeBuiltins(run: Run, tallies: readonly Tally[], shapes: ShapeCache): void {
  let violated = 0;
  let inconclusive = 0;
  for (const timeline of timelinesByCall(run.timeline)) {
    const verdicts = shapes.verdicts(timeline, run.evidence);
    violated |= verdicts.violated;
    inconclusive |= verdicts.inconclusive;
  }
  for (let bit = 0; (violated | inconclusive) >> bit !== 0; bit++) {
    if ((violated >> bit) & 1) tallies[bit]?.count("violated", run);
    else if ((inconclusive >> bit) & 1) tallies[bit]?.count("inconclusive", run);
  }
}

/** Judges every run of a trace. `skew` is how many milliseconds two clocks may differ by. */
export function checkTrace({ store, warnings }: Trace, properties: readonly Property[], skew: number): TraceCheck {
  const tallies = [...new Set(properties)].map((property) => new Tally(property));
  const builtins = tallies.filter(({ property }) => isBuiltin(property));
  const own = tallies.filter(({ property }) => !isBuiltin(property));
  const shapes = new ShapeCache(builtins.map(({ property }) => property));
  let runs = 0;
  let clockWarning: string | undefined;
  for (const { name, events } of store.runs()) {
    const timeline = arrange(events, skew);
    const early = commitBeforeDispatch(timeline);
    if (early) {
      clockWarning ??=
        `${placeOf(early)}: the commit is stamped before its dispatch, so the clocks differ by more than --skew. ` +
        "In such a run, times from different clocks are not compared.";
    }
    const run = {
      name,
      events,
      timeline: early ? { ...timeline, skew: Infinity } : timeline,
      evidence: evidenceOf(events),
    };
    judgeBuiltins(run, builtins, shapes);
    for (const tally of own) tally.judge(run);
    runs++;
  }
  return {
    findings: new Map(tallies.map((tally) => [tally.property, tally.finding()])),
    runs,
    events: store.size - store.markers,
    warnings: clockWarning === undefined ? warnings : [...warnings, clockWarning],
  };
}
