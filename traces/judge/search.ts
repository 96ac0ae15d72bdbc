import { emptyLedger, type Ledger } from "../../models/ledger.ts";
import { properties } from "../../properties/all.ts";
import type { Property } from "../../properties/define.ts";
import { judge, trial } from "./evaluate.ts";
import type { Evidence, Situation, Unknown } from "./evidence.ts";
import { type Orders, ordersOf } from "./orders.ts";
import type { Placed, Timeline } from "./timeline.ts";
import { after } from "./watch.ts";

/** Evaluations for one property of one run, beyond four for each event. */
const MAX_EVALUATIONS = 20_000;
/** The same, weighted by the calls and chains that each evaluation goes through. */
const MAX_WORK = 30_000_000;

const builtins: ReadonlySet<Property> = new Set(Object.values(properties));

export const isBuiltin = (property: Property): boolean => builtins.has(property);

/** Some events in one admissible order, from the last back to the first. */
export interface Route {
  readonly last: Placed;
  readonly before: Route | undefined;
}

export function eventsOf(route: Route | undefined): Placed[] {
  const events: Placed[] = [];
  for (let rest = route; rest; rest = rest.before) events.push(rest.last);
  return events.reverse();
}

/** What the admissible orders of one run say about one property. With no order in `avoiding`, all are decisive. */
export interface Exploration {
  /** An order, up to a state that certainly gives the property's decisive answer. */
  decisive?: { readonly route: Route | undefined };
  /** A whole order with no such state. */
  avoiding?: { readonly route: Route | undefined };
  /** Why some state's answer is not known: the first case of each gap. */
  readonly unknowns: Unknown[];
  /** The budget ran out first. */
  tooLarge?: boolean;
}

interface Node {
  readonly position: readonly number[];
  readonly ledger: Ledger;
  readonly route: Route | undefined;
}

/** The distinct states one event later. An event that may be a copy is both counted and passed over. */
function successors(level: readonly Node[], orders: Orders, spend: (node: Node) => boolean): Node[] {
  const nodes: Node[] = [];
  for (const { position: from, ledger, route } of level) {
    for (const { placed, position } of orders.next(from, ledger)) {
      const node = { position, ledger: after(ledger, placed.event), route: { last: placed, before: route } };
      if (!spend(node)) return [];
      nodes.push(node);
      if (placed.copyOf) nodes.push({ position, ledger, route });
    }
  }
  if (nodes.length < 2) return nodes;
  const distinct = new Map<string, Node>();
  for (const node of nodes) {
    const key = JSON.stringify([node.position, node.ledger]);
    if (!distinct.has(key)) distinct.set(key, node);
  }
  return [...distinct.values()];
}

/** The ledger with one more call, which stands for those that an unfinished run may still make. */
function withFutureCall(ledger: Ledger): Ledger {
  return { ...ledger, calls: [...ledger.calls, ...emptyLedger([""]).calls] };
}

/** Counts each state that is made or evaluated, and says whether the budget still lasts. */
function budgetFor({ events }: Timeline): (node: Node) => boolean {
  let evaluations = MAX_EVALUATIONS + 4 * events.length;
  let work = MAX_WORK;
  return ({ ledger, position }) => {
    work -= ledger.calls.length / 2 + position.length;
    return --evaluations >= 0 && work >= 0;
  };
}

/** How much to believe of each state of a run. */
function situations({ events }: Timeline, evidence: Evidence, builtin: boolean): (ledger: Ledger) => Situation {
  const { complete, ended, agentLog } = evidence;
  const undos = events.filter(({ event }) => event.deed.type === "undo" && event.deed.authorized === undefined);
  const unvouched = new Set(undos.map(({ event }) => event.call));
  return (ledger) => {
    // A commit with no dispatch shows that an unfinished log has stopped. Built-in properties never set one call
    // against another, so for them what was recorded of the other calls stands.
    const stopped = !ended && !builtin && ledger.calls.some((call) => call.committed && call.dispatches === 0);
    return { ledger, agentOpen: !agentLog || stopped, complete, unvouched, builtin };
  };
}

/** Evaluates a property in every state of every admissible order, level by level. An order is left once decided. */
export function explore(timeline: Timeline, evidence: Evidence, property: Property): Exploration {
  const found: Exploration = { unknowns: [] };
  const orders = ordersOf(timeline);
  const builtin = isBuiltin(property);
  const situation = situations(timeline, evidence, builtin);
  const budget = budgetFor(timeline);
  const spend = (node: Node): boolean => {
    found.tooLarge ||= !budget(node);
    return !found.tooLarge;
  };
  const note = (unknown: Unknown): void => {
    if (!found.unknowns.some(({ gap }) => gap === unknown.gap)) found.unknowns.push(unknown);
  };
  const isUndecided = (node: Node): boolean => {
    if (found.tooLarge) return false;
    const answer = judge(property, situation(node.ledger), () => spend(node));
    if (answer === true) found.decisive ??= { route: node.route };
    else if (answer !== false) note(answer);
    return answer !== true;
  };

  const start: Node = { position: orders.start, ledger: emptyLedger(), route: undefined };
  let level = [start].filter(isUndecided);
  for (let left = timeline.events.length; left > 0 && level.length > 0; left--) {
    level = successors(level, orders, spend).filter(isUndecided);
  }
  found.avoiding = level[0];
  // An unfinished run may go on, and what the predicate reads in its last states shows whether that could matter.
  for (const { ledger } of evidence.ended ? [] : level) {
    trial(property, { ...situation(builtin ? withFutureCall(ledger) : ledger), agentOpen: true }).unknowns.forEach(
      note,
    );
  }
  return found;
}

/** What one run shows. For a `sometimes`, `passed` means that it has a witness and `violated` that it has none. */
export type RunVerdict = "passed" | "violated" | "inconclusive";

export function verdictOf({ decisive, avoiding, unknowns, tooLarge }: Exploration, property: Property): RunVerdict {
  if (tooLarge || (avoiding && (decisive || unknowns.length > 0))) return "inconclusive";
  return (avoiding === undefined) === (property.kind === "always") ? "violated" : "passed";
}
