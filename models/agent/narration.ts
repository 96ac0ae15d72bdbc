import type { Clause, Gist, Hop } from "../../checker/scene.ts";
import type { StepRecord, Wiring } from "../../statecharts/compose/wiring.ts";
import type { Call, Ledger } from "../ledger.ts";
import { isQuestion, PROVIDER } from "../network/message.ts";
import {
  deliveryClause,
  deliveryGist,
  isProviderMove,
  providerClause,
  providerGist,
  sendingClause,
  sendingGist,
  stopGist,
  timeoutGist,
} from "../network/words.ts";
import type { View } from "../view.ts";

/** `tool-2` is in the lane `tool`. */
export function laneOf(actor: string): string {
  return actor.replace(/-\d+$/, "");
}

/** The messages that stories leave out, since another clause tells the same. */
const UNTOLD = new Set(["abort", "abort-missed", "granted", "denied"]);

const withKey = (call: string, key: string | undefined): string => (key ? `${call} (${key})` : call);

function opening({ name, before, after }: StepRecord<View>): string {
  const { action, call = "", message = "", key, source = "user-cancel" } = name;
  if (action === "receive" || action === "receive-copy" || action === "drop")
    return deliveryClause(action, message, withKey(call, key));
  const undos = ({ ledger }: View): number => ledger.calls.reduce((sum, other) => sum + other.undos, 0);
  const texts: Record<string, string> = {
    dispatch: `starts ${call}`,
    cancel: `is told to stop (${source})`,
    poll: "polls and notices the cancel",
    crash: "crashes and restarts",
    timeout: `times out on ${call}`,
    // These two replace the shared wording, since a model can name the key and knows how the undo went.
    forget: `forgets ${key} of ${call}`,
    "commit-undo":
      undos(after) > undos(before) ? `undoes ${call}` : `refuses to undo ${call} without a valid authorization`,
  };
  return texts[action] ?? (isProviderMove(action) ? providerClause(action, withKey(call, key)) : action);
}

function openingGist({ action, call = "", message = "", source }: StepRecord<View>["name"]): Gist {
  if (action === "receive" || action === "receive-copy" || action === "drop")
    return deliveryGist(action, message, call);
  if (action === "cancel") return stopGist(source);
  if (action === "timeout") return timeoutGist(call);
  if (action === "dispatch") return { subject: call, minor: true };
  return action === "commit" ? providerGist(action, call) : {};
}

function consequences(before: Ledger, after: Ledger): string[] {
  const reported = (call: Call, index: number): boolean =>
    call.status !== (before.calls[index]?.status ?? "pending") && call.status !== undefined;
  return [
    ...after.calls.filter(reported).map((call) => `${call.id} is now "${call.status}"`),
    ...(after.ended && !before.ended ? ["the run ends"] : []),
  ];
}

/** One step of an agent model in plain words. */
export function narrateAgentStep(
  record: StepRecord<View>,
  callOf: (actor: string) => string,
): ReturnType<Wiring<View>["narrate"]> {
  const { name, messages, before, after } = record;
  const lane = name.actor !== "network" ? name.actor : isQuestion({ type: name.message ?? "" }) ? PROVIDER : "tool";
  const sends = messages.flatMap(({ from, to, event, fate }): Clause[] => {
    if ((fate !== "sent" && fate !== "instant") || from === "agent" || to === "agent") return [];
    if (UNTOLD.has(event.type)) return [];
    const text = sendingClause(event.type, withKey(callOf(from), event.key));
    const who = event.type === "aborted" ? lane : laneOf(from);
    return [
      { text: who === lane ? text : `the ${who} ${text}`, who, ...sendingGist(event.type, callOf(from), event.key) },
    ];
  });
  const hops = messages
    .filter(({ event }) => event.type !== "dispatched")
    .map(({ from, to, event, fate }): Hop => {
      const label = `${event.type} ${withKey(callOf(from === "agent" ? to : from), event.key)}`;
      return { from: laneOf(from), to: laneOf(to), label, fate };
    });
  const results = consequences(before.ledger, after.ledger).map((text) => ({ text }));
  const clauses = [{ text: opening(record), ...openingGist(name) }, ...sends, ...results];
  return { lane, text: clauses.map(({ text }) => text).join("; "), clauses, hops };
}
