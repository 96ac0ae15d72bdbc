import type { Property } from "../../properties/define.ts";
import { placeOf } from "../read/event.ts";
import type { Trace } from "../read/trace.ts";
import { doubtsOf } from "./doubts.ts";
import { evidenceOf } from "./evidence.ts";
import { lookalikes } from "./lookalikes.ts";
import { isBuiltin } from "./search.ts";
import { type Run, Tally, type TraceFinding } from "./tally.ts";
import { commitBeforeDispatch, contradictsItself, timelineOf } from "./timeline.ts";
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
  const lookalikeRuns = lookalikes(store.runNames);
  let dispatched = false;
  let clockWarning: string | undefined;
  for (const recorded of store.runs()) {
    const { name, events } = recorded;
    const doubts = doubtsOf(recorded, lookalikeRuns.get(name));
    dispatched ||= events.some(({ payload }) => payload.type === "dispatch");
    let timeline = timelineOf(events, skew);
    // Any skew above 0 gives the provider a clock of its own.
    if (skew === 0 && contradictsItself(timeline)) timeline = timelineOf(events, Number.MIN_VALUE);
    const early = commitBeforeDispatch(timeline);
    if (early) {
      clockWarning ??=
        `${placeOf(early)}: the commit is stamped before its dispatch, so the clocks differ by more than --skew. ` +
        "In such a run, times from different clocks are not compared.";
    }
    const evidence = evidenceOf(events, doubts);
    const run = { name, events, doubts, evidence, timeline: early ? { ...timeline, skew: Infinity } : timeline };
    judgeBuiltins(run, builtins, cache);
    for (const tally of own) tally.judge(run);
  }
  const runs = store.runNames.length;
  const findingOf = (tally: Tally): TraceFinding => {
    const finding = tally.finding();
    const isAboutCalls = isBuiltin(tally.property) && tally.property.kind === "always";
    if (dispatched || !isAboutCalls || finding.verdict !== "passed") return finding;
    return {
      ...finding,
      verdict: "inconclusive",
      inconclusiveRuns: runs,
      reason: 'No run has a "dispatch", so there was no call to check.',
    };
  };
  return {
    findings: new Map(tallies.map((tally) => [tally.property, findingOf(tally)])),
    runs,
    events: store.size,
    warnings: clockWarning === undefined ? warnings : [...warnings, clockWarning],
  };
}
