import { moveText } from "../../models/provider-words.ts";
import { leeway } from "./clock.ts";
import type { Environment, Move } from "./state.ts";
import type { Narration } from "./transition.ts";

/** Begins the narration of a move that is about to be taken. */
export function describeMove(environment: Environment, move: Move): Narration {
  const lane = move.type === "drop" ? move.delivery.message.hop.to : move.step.name.actor;
  return { lane, clauses: [moveClause(environment, move)], hops: [] };
}

/** What happens, in words that follow the lane's name. */
export function moveClause({ clock }: Environment, move: Move): string {
  const { call, message, label, value, unsent, delay } = move.step.name;
  switch (move.type) {
    case "start":
      return "starts";
    case "resume":
      return move.text;
    case "deliver":
      return `receives ${move.message.noun}`;
    case "copy":
      return `receives a copy of ${move.delivery.message.noun}`;
    case "drop":
      return `never gets ${move.delivery.message.noun}: the network loses it`;
    case "provider":
      return moveText(move.event, move.call);
    case "timeout":
      return message ? `times out on the ${message} for ${call}` : `times out on ${call}`;
    case "timer":
      if (move.timer.delay === undefined) return "runs a setImmediate callback";
      return `has a timer of ${move.timer.delay} ms fire${delay ? ", ahead of a shorter one that was set later" : ""}`;
    case "slow-wait":
      return `is kept waiting, and the clock moves on by ${clock.timers.length > 0 ? `${leeway(clock)} ms` : "a month"}`;
    case "cancel":
      return `is told to stop (${move.source})`;
    case "crash":
      return unsent ? "crashes before its request has left, and restarts" : "crashes and restarts";
    case "choice":
      return `chooses "${value}" for "${label}"`;
    case "run-on":
      return "goes on in a fair order, with no more faults";
  }
}
