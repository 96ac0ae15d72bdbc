import type { Clause, Gist } from "../../checker/scene.ts";
import { isQuestion, PROVIDER } from "../../models/network/message.ts";
import { subjectOf } from "../../models/network/state.ts";
import { deliveryClause, deliveryGist, providerClause, providerGist, stopGist } from "../../models/network/words.ts";
import { MONTH } from "./clock.ts";
import { idInRun, withoutRun } from "./facts.ts";
import type { Cancel, Environment, Move } from "./state.ts";
import type { Narration } from "./transition.ts";
import { originOf } from "./waiting.ts";

/** By the action of a way in which a call's wait can end: the same in a few words, as the service's doing. */
const OF_SERVICE: Readonly<Record<string, string>> = {
  timeout: "gives no answer in time for %s",
  disconnect: "the connection breaks for %s",
  "fail-to-connect": "cannot be reached for %s",
  "gateway-error": "a gateway answers with an error for %s",
  "rate-limit": "answers 429 for %s",
  refusal: "refuses %s",
  "refusal-again": "refuses %s again",
  "receive-body": "sends more of the body for %s",
  "break-body": "the connection breaks within the body for %s",
};

/** Begins the narration of a move that is about to be taken. */
export function describeMove(environment: Environment, move: Move): Narration {
  const { texts, hop } =
    (move.wait === undefined ? undefined : originOf(environment, { wait: move.wait })?.story) ?? {};
  const missedBy = move.type === "drop" && (isQuestion(move.delivery.message) ? PROVIDER : "tool");
  const lane = missedBy || (hop?.to ?? move.step.name.actor);
  const late = move.partial ? texts?.at(-1) : "";
  const gist = moveGist(environment, move);
  const whole = move.partial && gist.brief && { brief: `${gist.brief}, with the body still to come`, minor: false };
  const opening = { text: moveClause(environment, move) + late, ...gist, ...whole };
  return { lane, clauses: [opening], hops: [], began: beganAt(environment, move) };
}

/** Tells of a cancel that comes `offset` microtasks into a step. */
export function describePlacedCancel({ source }: Cancel, offset: number, { clauses }: Narration): Clause {
  const when = `${offset === 0 ? "before the first microtask of" : `${offset} microtask${offset > 1 ? "s" : ""} into`} the step before`;
  const subject = clauses.some(({ text }) => text) ? "the agent " : "";
  const gist = stopGist(source);
  return {
    ...gist,
    text: `${subject}is told to stop (${source}) ${when}`,
    brief: gist.brief ? `${gist.brief}, ${when}` : when,
  };
}

/** A clause that the process has told, with its subject named as the environment names those of another run. */
export function inRun(clause: Clause, run: string | undefined): Clause {
  if (run === undefined || clause.subject === undefined) return clause;
  const { subject, role, text, brief = text } = clause;
  const told = role === "attempt" && !brief.includes("%s") && { brief: `${brief} in the other run "${run}"` };
  return { ...clause, subject: idInRun(run, subject), ...told };
}

function moveGist({ ledger, facts }: Environment, move: Move): Gist {
  const { actor, action, call, message = "", label = "", connection } = move.step.name;
  const turns = [...ledger.calls, ...facts.otherLedger.calls].filter(({ kind }) => kind === "model");
  switch (move.type) {
    case "start":
      return { minor: !move.variantOf };
    case "cancel":
      return stopGist(move.source);
    case "receive":
    case "receive-copy":
    case "drop":
      return { ...deliveryGist(move.type, message, call ?? ""), minor: move.type === "receive" && !move.wakes };
    case "provider":
      return providerGist(move.event.type, move.call);
    case "choice": {
      // The labels of the model's choices begin with its turn, and its reply tells what came of them.
      const turn = turns.findLast(({ id }) => label.startsWith(`${withoutRun(id)},`));
      return turn ? { subject: turn.id, minor: true } : {};
    }
    case "offered": {
      // A step of a socket or a database only says whose turn it is, and a further clause says what happens.
      if (call === undefined) return { minor: connection !== undefined && !move.spends && action !== "deadlock" };
      if (actor === "model" && move.step.kind === "reply") return { brief: "answers", subject: call, minor: true };
      if (actor !== "tool") return { subject: call };
      const who = turns.some(({ id }) => id === call) ? "model" : PROVIDER;
      return { brief: OF_SERVICE[action] ?? `${action} for %s`, who, subject: call, role: "failure" };
    }
    default:
      return {};
  }
}

function beganAt(environment: Environment, move: Move): string | undefined {
  if (move.type === "timer") return originOf(environment, { timer: move.timer.id })?.place;
  return move.wait === undefined ? undefined : originOf(environment, { wait: move.wait })?.place;
}

/** What happens, in words that follow the lane's name. */
function moveClause(environment: Environment, move: Move): string {
  const { waits } = environment;
  const { call = "", message = "", label, value, unsent, delay, key } = move.step.name;
  switch (move.type) {
    case "start":
      return move.variantOf ? "starts, one millisecond before midnight" : "starts";
    case "offered": {
      const text = originOf(environment, move)?.story?.texts?.[move.way] ?? move.step.name.action;
      const isCall = waits.some(({ wait, exchange }) => wait === move.wait && exchange);
      return isCall ? `${text} ${message ? `the ${message} for ${call}` : call}` : text;
    }
    case "receive":
    case "receive-copy":
    case "drop":
      return deliveryClause(move.type, message, subjectOf(environment, { call, key }));
    case "provider":
      return providerClause(move.event.type, subjectOf(environment, { call, key }));
    case "timer":
      if (move.timer.delay === undefined) return "runs a setImmediate callback";
      return `has a timer of ${move.timer.delay} ms fire${delay ? ", ahead of one that would have been due first" : ""}`;
    case "slow-wait":
      return `is kept waiting, and the clock moves on by ${move.milliseconds === MONTH ? "a month" : `${move.milliseconds} ms`}`;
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
