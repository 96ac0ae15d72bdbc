// What a process does between two points of a run, as data that can be played to any environment.
import { stepLabel } from "../../checker/step.ts";
import type { CancelSource } from "../../models/status.ts";
import { fairMove } from "../environment/enabled.ts";
import { submit, take } from "../environment/environment.ts";
import type { Rules } from "../environment/rules.ts";
import type { Cancel, Environment } from "../environment/state.ts";
import type { Origin, ProcessRequest, Wake } from "../seam.ts";

/** `heard` and `now` are what the process learnt on the way. They are the conditions under which it does the rest. */
export type Event =
  | { readonly type: "request"; readonly request: ProcessRequest; readonly origin?: Origin; readonly heard?: string }
  | { readonly type: "time"; readonly now: number }
  /** A step of `world.setup`. It is the first that is fair, and no search sees it. */
  | { readonly type: "move"; readonly heard: string }
  /** The synchronous part of the step is over. An interrupted step has its point here, where the offset is picked. */
  | { readonly type: "microtasks" }
  | { readonly type: "cancel"; readonly source: CancelSource; readonly withinStep: boolean };

/** A session has one object for each, so they can be compared by identity. */
export interface Reaction {
  readonly events: readonly Event[];
  /** The waits that it has sent `inspect` for. */
  readonly inspected: readonly number[];
  /** Its events up to the first microtask, if it gets that far and this is not already all of it. */
  readonly opening?: Reaction;
}

/** Equal exactly for wakes that a process cannot tell apart. */
export const wakesKey = (wakes: readonly Wake[]): string => JSON.stringify(wakes);

/** The environment after these events. Undefined if the process would have learnt something else in this one. */
export function play(rules: Rules, before: Environment, { events }: Reaction): Environment | undefined {
  let environment = before;
  for (const event of events) {
    if (event.type === "time" && event.now !== environment.clock.now) return undefined;
    if (event.type === "cancel") {
      const cancel = rules.cancels.find(({ source }) => source === event.source) as Cancel;
      environment = take(rules, environment, { ...cancel, withinStep: event.withinStep }).next;
    } else if (event.type === "move") {
      const move = fairMove(rules, environment, 0);
      const change = move && take(rules, environment, move);
      if (change === undefined || wakesKey(change.wakes) !== event.heard) return undefined;
      environment = change.next;
    } else if (event.type === "request") {
      const { next, wakes } = submit(rules, environment, event.request, undefined, event.origin);
      if (event.heard !== (wakes.length === 0 ? undefined : wakesKey(wakes))) return undefined;
      environment = next;
    }
  }
  return environment;
}

/** Whether the two first differ in what the process learnt. Then no environment fits both. */
export function areAlternatives(one: Reaction, other: Reaction): boolean {
  const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  const index = one.events.findIndex((event, place) => !same(event, other.events[place]));
  const [a, b] = [one.events[index], other.events[index]];
  if (a?.type === "time" || a?.type === "move") return b?.type === a.type;
  return a?.type === "request" && b?.type === "request" && same({ ...a, heard: "" }, { ...b, heard: "" });
}

/** What the process learnt, as text. It is empty for most reactions. */
export function conditionsOf({ events }: Reaction): string {
  return events.map((event) => (event.type === "time" ? `${event.now};` : (Object(event).heard ?? ""))).join("");
}

/** The requests that show in the ledger, the marks or the next steps, in a few words each. */
export function summaryOf({ events }: Reaction): string[] {
  return events.flatMap((event) => {
    if (event.type !== "request") return [];
    const { request } = event;
    if (request.type === "record") {
      const { fact } = request;
      if (fact.type === "end" || fact.type === "receipt") return fact.type === "end" ? "end" : [];
      return `${fact.type === "status" ? fact.status : fact.type} ${fact.call}`;
    }
    if (request.type === "offer") return request.ways.slice(0, 1).map(({ step }) => stepLabel(step));
    if (request.type === "append" && request.name === "marks") return `mark ${request.value}`;
    if ("call" in request) return `${request.type} ${request.call}`;
    if (request.type === "choose") return `choose ${request.label} among ${request.values.length}`;
    return request.type === "withdraw" ? request.type : [];
  });
}
