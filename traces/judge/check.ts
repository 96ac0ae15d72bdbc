import type { Property } from "../../properties/define.ts";
import { placeOf } from "../read/event.ts";
import type { Trace } from "../read/trace.ts";
import { evidenceOf } from "./evidence.ts";
import { isBuiltin } from "./search.ts";
import { type Run, Tally, type TraceFinding } from "./tally.ts";
import { commitBeforeDispatch, timelineOf } from "./timeline.ts";
import { timelinesByCall, VerdictCache } from "./verdict-cache.ts";

export interface TraceCheck {
  readonly findings: ReadonlyMap<Property, TraceFinding>;
  readonly runs: number;
  readonly events: number;
  readonly warnings: readonly string[];
}

/** A run violates a built-in property if one of its calls does. Only the runs that do not pass are counted. */
function judgeBuiltins(run: Run, tallies: readonly Tally[], cache: VerdictCache): void {
  let violated = 0;
  let inconclusive = 0;
  for (const timeline of timelinesByCall(run.timeline)) {
    const verdicts = cache.verdicts(timeline, run.evidence);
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
  const cache = new VerdictCache(builtins.map(({ property }) => property));
  let clockWarning: string | undefined;
  for (const recorded of store.runs()) {
    const { name, events, doubt } = recorded;
    const timeline = timelineOf(events, skew);
    const early = commitBeforeDispatch(timeline);
    if (early) {
      clockWarning ??=
        `${placeOf(early)}: the commit is stamped before its dispatch, so the clocks differ by more than --skew. ` +
        "In such a run, times from different clocks are not compared.";
    }
    const evidence = evidenceOf(recorded);
    const run = { name, events, doubt, evidence, timeline: early ? { ...timeline, skew: Infinity } : timeline };
    judgeBuiltins(run, builtins, cache);
    for (const tally of own) tally.judge(run);
  }
  return {
    findings: new Map(tallies.map((tally) => [tally.property, tally.finding()])),
    runs: store.runCount,
    events: store.size,
    warnings: clockWarning === undefined ? warnings : [...warnings, clockWarning],
  };
}
