import type { Hop, Scene } from "../checker/scene.ts";
import type { StepName } from "../checker/step.ts";
import { type DrawnRun, isRecord } from "./drawn-run.ts";

/** When a message left or arrived: the index of the step, and the index of the hop within that step. */
export interface Moment {
  readonly step: number;
  readonly slot: number;
}

/** One message from its sending to its end. Each copy is a message of its own. */
export interface Message {
  readonly from: string;
  readonly to: string;
  readonly label: string;
  /** Unknown for a message that was in flight at the start. */
  readonly sent: Moment | undefined;
  /** Unset while it is still in flight. */
  readonly ended: Moment | undefined;
  readonly fate: "delivered" | "copied" | "lost" | "in flight";
  /** While it travelled, the cancel came, its call timed out, the run ended, or a later message overtook it. */
  readonly late: boolean;
}

/** A run's steps in terms of lanes and arrows, for any kind of sequence diagram. */
export interface Timeline {
  /** A lane in which nothing happens is left out. */
  readonly lanes: readonly string[];
  readonly messages: readonly Message[];
  /** The step at which the cancel arrives, or -1. */
  readonly cancel: number;
}

function ledgerFlag({ data }: Scene, flag: "cancelled" | "ended"): boolean {
  return isRecord(data.ledger) && data.ledger[flag] === true;
}

function cancelStep({ start, scenes, steps }: DrawnRun): number {
  if (scenes.some(({ data }) => isRecord(data.ledger))) {
    return ledgerFlag(start, "cancelled") ? -1 : scenes.findIndex((scene) => ledgerFlag(scene, "cancelled"));
  }
  return steps.findIndex(({ action, event }) => /^cancel$/i.test(event ?? action));
}

/**
 * Matches each arrival with the oldest equal message in flight. A callback can arrive any number of times, so the
 * model marks each of its `receive` steps as `copied`. The first is drawn as the message itself, the rest as copies.
 */
function matchMessages({ scenes, steps }: DrawnRun): Message[] {
  const messages: Message[] = [];
  const flying = new Map<string, Message[]>();
  const lastArrived = new Map<string, Message>();
  const add = ({ from, to, label, fate }: Hop, now: Moment): void => {
    const route = JSON.stringify([from, to, label]);
    const queue = flying.get(route) ?? [];
    flying.set(route, queue);
    const base = { from, to, label, late: false };
    const lasting = fate === "copied" && steps[now.step]?.action === "receive";
    if (fate === "sent") queue.push({ ...base, sent: now, ended: undefined, fate: "in flight" });
    else if (fate === "instant") messages.push({ ...base, sent: now, ended: now, fate: "delivered" });
    else if (fate === "copied" && !(lasting && (queue.length > 0 || !lastArrived.has(route)))) {
      messages.push({ ...base, sent: (queue[0] ?? lastArrived.get(route))?.sent, ended: now, fate });
    } else {
      const message: Message = { ...base, sent: queue.shift()?.sent, ended: now, fate: lasting ? "delivered" : fate };
      lastArrived.set(route, message);
      messages.push(message);
    }
  };
  for (const [step, { hops }] of scenes.entries()) for (const [slot, hop] of hops.entries()) add(hop, { step, slot });
  return [...messages, ...[...flying.values()].flat()];
}

function timesOut(step: StepName, label: string): boolean {
  return step.action === "timeout" && step.call !== undefined && label.split(/[\s,()]+/).includes(step.call);
}

export function timelineOf(run: DrawnRun): Timeline {
  const { scenes, steps } = run;
  const cancel = cancelStep(run);
  const end = scenes.findIndex((scene) => ledgerFlag(scene, "ended"));
  const newestArrival = new Map<string, number>();
  const messages = matchMessages(run).map((message): Message => {
    const { sent, ended, fate, label } = message;
    if (!sent || !ended || fate === "lost" || sent === ended) return message;
    const route = JSON.stringify([message.from, message.to]);
    const newest = newestArrival.get(route) ?? -1;
    newestArrival.set(route, Math.max(newest, sent.step));
    const crossed = [cancel, end].some((step) => sent.step < step && step < ended.step);
    const timedOut = steps.slice(sent.step + 1, ended.step).some((step) => timesOut(step, label));
    return { ...message, late: crossed || timedOut || newest > sent.step };
  });
  const used = scenes.flatMap(({ lane, hops }) => [lane, ...hops.flatMap(({ from, to }) => [from, to])]);
  const lanes = [...new Set([...run.lanes.filter((lane) => used.length === 0 || used.includes(lane)), ...used])];
  return { lanes, messages, cancel };
}

/** Words such as "lost" and "late" to write beside an arrow, for readers who cannot tell colours or dashes apart. */
export function remarks({ fate, late }: Message): string[] {
  return [...(fate === "delivered" ? [] : [fate === "copied" ? "copy" : fate]), ...(late ? ["late"] : [])];
}

/** How the run ends, in a few words. */
export function endingLabel({ role, loop, scenes }: DrawnRun): string {
  const place = scenes.length > 0 ? `at step ${scenes.length}` : "at the start";
  if (role === "witness") return `Reached ${place}`;
  if (role === "error") return `Error ${place}`;
  if (role === "outdated") return "Not reproduced by the suite as it is today";
  if (loop === undefined) return `Violated ${place}`;
  if (loop >= scenes.length) return "Violated: nothing more need happen";
  const repeated =
    loop + 1 === scenes.length ? `step ${loop + 1} repeats` : `steps ${loop + 1} to ${scenes.length} repeat`;
  return `Violated: ${repeated} for ever`;
}
