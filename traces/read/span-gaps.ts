// What the spans of one trace could not have shown. Where something was not recorded, its absence proves nothing.

import { type Doubt, placeOf } from "./event.ts";
import { typeNamed } from "./jsonl.ts";
import { endOf, startOf } from "./span-times.ts";
import { hasEvent, type Span, type SpanTree } from "./span-tree.ts";

export const doubtAt = ({ log, line, id }: Span, about: Doubt["about"], problem: string): Doubt => ({
  about,
  reason: `${placeOf({ log, line, ids: { span: id } })}: ${problem}`,
});

const NO_EVENTS =
  'Its spans have no "stopcheck.*" event, so a cancel, a commit or a status would not show. ' +
  'Call recordAbort(signal), from "stopcheck/otel", in a span around the run: that is enough for ' +
  'no-dispatch-after-cancel. For the other properties, also add the span events "stopcheck.commit", ' +
  '"stopcheck.status" and "stopcheck.complete".';

function missingEvents(spans: readonly Span[]): Doubt[] {
  const types = new Set(spans.flatMap(({ events }) => events.map(({ type }) => typeNamed(type))));
  const isWatched = spans.some(({ watched }) => watched);
  if (types.size === 0 && !isWatched) return [{ about: "events", reason: NO_EVENTS }];
  if (types.has("status")) return [];
  const doubts: Doubt[] = [{ about: "status", reason: 'Its spans have no "stopcheck.status" event.' }];
  if (isWatched || types.has("cancel") || types.has("dispatch") || types.has("end")) return doubts;
  return [
    ...doubts,
    { about: "cancel", reason: 'Only the provider recorded "stopcheck.*" events, so a cancel would not show.' },
  ];
}

/** The runs whose signal was watched from a span around them that lasted as long as they did. */
function watchedRuns(tree: SpanTree, watchers: readonly Span[]): Set<string> {
  const covered = new Set<Span>();
  for (const watcher of watchers) {
    const until = (endOf(watcher) ?? -Infinity) + watcher.log.resolution;
    for (const members of tree.runsUnder(watcher).values()) {
      for (const span of members) {
        if ((span.role === "tool" ? startOf(span) : (endOf(span) ?? Infinity)) <= until) covered.add(span);
      }
    }
  }
  const runs = new Set([...covered].map((span) => tree.runOf(span) ?? span.trace));
  for (const [span, { root }] of tree.contexts) {
    if ((root === span || span.role === "tool") && !covered.has(span)) runs.delete(tree.runOf(span) ?? span.trace);
  }
  return runs;
}

/**
 * When a stream is aborted, version 7 of the AI SDK ends its spans at once, and a tool that starts just afterwards gets
 * none. Finds the steps that were cut short with no tool span, though their reply called a tool or may have.
 */
function stepsCutShort(tree: SpanTree, spans: readonly Span[]): Span[] {
  const withTools = tree.above(spans.filter(({ tool }) => tool));
  const calling = new Set(spans.filter(({ progress }) => progress.callsTools).map((span) => tree.parentOf(span)));
  return spans.filter((span) => {
    const { step, finished } = span.progress;
    const mayCall = step === "legacy" ? !finished && !span.failed : step === "gen-ai" && calling.has(span);
    return mayCall && !withTools.has(span) && !tree.parentOf(span)?.progress.finished;
  });
}

/** Returns a function that gives the doubts about a run of the trace, other than those that single spans raise. */
export function gapsIn(tree: SpanTree): (run: string) => Doubt[] {
  if (tree.roots.length === 0) return () => [];
  const spans = [...tree.contexts.keys()];
  const watchers = spans.filter(({ watched }) => watched);
  const watched = watchedRuns(tree, watchers);
  const aroundRuns = new Set([...tree.roots, ...tree.above(tree.roots)]);
  const cutOff = spans.filter((span) => span.parent !== undefined && !span.hasRemoteParent && !tree.parentOf(span));
  const first = (found: Iterable<Span>, about: Doubt["about"], problem: string): Doubt[] =>
    [...found].slice(0, 1).map((span) => doubtAt(span, about, problem));
  const always = [
    ...missingEvents(spans),
    ...first(
      stepsCutShort(tree, spans),
      "calls",
      "the stream was cut short here, and the AI SDK gives no span to a tool that starts after that.",
    ),
    ...first(
      cutOff.filter((span) => !aroundRuns.has(span)),
      "calls",
      "its parent is not in the export, and may be a tool call. Export the whole trace.",
    ),
  ];
  const unlessWatched = [
    ...first(
      watchers,
      "cancel",
      "its signal was watched, but not around the whole run. Call recordAbort in a span that stays open until the run ends.",
    ),
    ...first(
      // A cancel in the export shows that this application does not record them on the missing span.
      spans.some((span) => hasEvent(span, "cancel")) ? [] : cutOff.filter((span) => aroundRuns.has(span)),
      "cancel",
      "its parent is not in the export, and may have the cancel. Export the whole trace.",
    ),
    ...first(
      tree.dividedWorkflows,
      "cancel",
      "one agent of this workflow has a cancel, which may be meant for all. Call recordAbort in the workflow's span.",
    ),
  ];
  return (run) => (watched.has(run) ? always : [...always, ...unlessWatched]);
}
