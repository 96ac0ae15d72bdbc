import type { Clause } from "../../checker/scene.ts";
import { SERVICE } from "../../statecharts/actors/promise-link.ts";
import { changes, eventLabel, narrateStep } from "../../statecharts/compose/narration.ts";
import type { StepRecord, Wiring } from "../../statecharts/compose/wiring.ts";
import { PROVIDER } from "../network/message.ts";
import type { View } from "../view.ts";
import type { Note } from "./transition.ts";

/** One step of machines that make calls, in plain words. */
export function narrateCallStep(record: StepRecord<View>): ReturnType<Wiring<View>["narrate"]> {
  const { name, messages, before, after } = record;
  const notes = messages.flatMap(({ from, event }) =>
    from === SERVICE && event.type === "note" ? (event as Note) : [],
  );
  const sent = messages.filter(({ fate }) => fate !== "instant");
  const outside = name.call !== undefined || name.action === "cancel" || name.action === "crash";
  const arrows = notes.flatMap(({ hop }) => hop ?? []);
  const opening = outside ? notes.shift() : undefined;
  const clauses = (lane: string): string[] =>
    notes.map(({ lane: who = lane, text }) =>
      who === lane ? text : `${who === PROVIDER ? "the provider" : who} ${text}`,
    );
  const clauseOf = ({ lane, text, gist }: Note): Clause => ({ lane, text, ...gist });
  if (opening?.lane === undefined) {
    const { lane, text, hops } = narrateStep({ ...record, messages: sent });
    return {
      lane,
      text: [text, ...clauses(lane)].join("; "),
      clauses: [{ text }, ...notes.map(clauseOf)],
      hops: [...hops, ...arrows],
    };
  }
  const { lane, text } = opening;
  const [was, is] = Object.hasOwn(after.actors, lane) ? [before.actors[lane], after.actors[lane]] : [];
  const hops = sent.map(({ from, to, event, fate }) => ({ from, to, label: eventLabel(event), fate }));
  const sends = hops.map(({ label, to }) => `sends ${label} to ${to}`);
  const own = [...(was && is ? changes(was, is) : []), ...sends];
  return {
    lane,
    text: [text, ...own, ...clauses(lane)].join("; "),
    clauses: [clauseOf(opening), ...own.map((text) => ({ text })), ...notes.map(clauseOf)],
    hops: [...hops, ...arrows],
  };
}
