// Searches the orders of one run. The engine's searches cannot do this: they stop at the first order that breaks a
// property, whereas a recorded run breaks it only if every order does, and here an answer can also be "not known".

import type { Verdict } from "../../checker/finding.ts";
import { groupBy } from "../../checker/group.ts";
import { emptyLedger, type Ledger } from "../../models/ledger.ts";
import { properties } from "../../properties/all.ts";
import type { Property } from "../../properties/define.ts";
import { recordEvent } from "../read/event.ts";
import { decides, trial } from "./evaluate.ts";
import type { Evidence, PartialState, Unknown } from "./evidence.ts";
import { type Orders, ordersOf } from "./orders.ts";
import type { Entry, Timeline } from "./timeline.ts";

/** The states and evaluations that one property may take on one run, beyond four for each event. */
const MAX_EVALUATIONS = 20_000;
/** A second limit on the same, in which each counts by the calls and chains that it goes through. */
const MAX_WORK = 30_000_000;

const builtins: ReadonlySet<Property> = new Set(Object.values(properties));

export const isBuiltin = (property: Property): boolean => builtins.has(property);

/** What the orders of one run say about one property. `decides` says what it means for a state to decide it. */
export interface SearchResult {
  /** One order, up to a state that decides the property. */
  readonly decided?: readonly Entry[];
  /** One whole order in which no state does. If there is none, every order decides it. */
  readonly undecided?: readonly Entry[];
  /** Why some state's answer is not known: the first case of each kind of missing evidence. */
  readonly unknowns: readonly Unknown[];
  readonly overBudget: boolean;
}

/** A state, with the last event that led to it and the state before that event. */
interface Node {
  readonly position: readonly number[];
  readonly ledger: Ledger;
  readonly from?: { readonly entry: Entry; readonly node: Pick<Node, "from"> };
}

function orderTo(node: Node): Entry[] {
  const order: Entry[] = [];
  for (let link = node.from; link; link = link.node.from) order.push(link.entry);
  return order.reverse();
}

/** The distinct states one event later. An event that may be a copy is both counted and passed over. */
function successors(level: readonly Node[], orders: Orders, spend: (node: Node) => boolean): Node[] {
  const nodes: Node[] = [];
  for (const { position: before, ledger, from } of level) {
    for (const { entry, position } of orders.next(before, ledger)) {
      const node = { position, ledger: recordEvent(ledger, entry.event), from: { entry, node: { from } } };
      if (!spend(node)) return [];
      nodes.push(node);
      if (entry.copyOf) nodes.push({ position, ledger, from });
    }
  }
  if (nodes.length < 2) return nodes;
  const equal = groupBy(nodes, ({ position, ledger }) => JSON.stringify([position, ledger]));
  return [...equal.values()].flatMap((group) => group[0] ?? []);
}

/** Returns a function that says what may be missing from each ledger of a run. */
function partialStates({ entries }: Timeline, evidence: Evidence, builtin: boolean): (ledger: Ledger) => PartialState {
  const { complete, agentLog, doubts } = evidence;
  const hasEnd = entries.some(({ event }) => event.payload.type === "end");
  const undos = entries.filter(({ event }) => event.payload.type === "undo" && event.payload.authorized === undefined);
  const unclearUndos = new Set(undos.map(({ event }) => event.call));
  return (ledger) => {
    // In a run with no end, a commit with no dispatch shows that the agent's log had stopped by then. That does not
    // matter to a built-in property, which never compares one call with another.
    const stopped = !hasEnd && !builtin && ledger.calls.some((call) => call.committed && call.dispatches === 0);
    return {
      ledger,
      agentIncomplete: !agentLog || stopped,
      providerIncomplete: !complete,
      unclearUndos,
      builtin,
      doubts,
    };
  };
}

/** Evaluates a property in every state of every order, breadth first. An order is followed until a state decides it. */
export function searchOrders(timeline: Timeline, evidence: Evidence, property: Property): SearchResult {
  const orders = ordersOf(timeline);
  const builtin = isBuiltin(property);
  const stateOf = partialStates(timeline, evidence, builtin);
  const left = { evaluations: MAX_EVALUATIONS + 4 * timeline.entries.length, work: MAX_WORK };
  const overBudget = (): boolean => left.evaluations < 0 || left.work < 0;
  const spend = ({ ledger, position }: Node): boolean => {
    left.evaluations--;
    left.work -= ledger.calls.length / 2 + position.length;
    return !overBudget();
  };
  const unknowns: Unknown[] = [];
  const note = (unknown: Unknown): void => {
    if (!unknowns.some(({ missing }) => missing === unknown.missing)) unknowns.push(unknown);
  };
  let decided: Entry[] | undefined;
  const isUndecided = (node: Node): boolean => {
    if (overBudget()) return false;
    const answer = decides(property, stateOf(node.ledger), () => spend(node));
    if (answer === true) decided ??= orderTo(node);
    else if (answer !== false) note(answer);
    return answer !== true;
  };

  let level: Node[] = [{ position: orders.start, ledger: emptyLedger() }].filter(isUndecided);
  for (let depth = 0; depth < timeline.entries.length && level.length > 0; depth++) {
    level = successors(level, orders, spend).filter(isUndecided);
  }
  // A run with no end may go on, and make further calls. What the predicate reads shows whether that could matter.
  for (const { ledger } of evidence.ended ? [] : level) {
    const calls = builtin ? [...ledger.calls, ...emptyLedger([""]).calls] : ledger.calls;
    trial(property, { ...stateOf({ ...ledger, calls }), agentIncomplete: true })[1].forEach(note);
  }
  return { decided, undecided: level[0] && orderTo(level[0]), unknowns, overBudget: overBudget() };
}

/** A trace is a sample, so nothing `holds`. For a `sometimes`, a run is `passed` with a witness and `violated` without. */
export type TraceVerdict = Exclude<Verdict, "holds">;

export function verdictOf(
  { decided, undecided, unknowns, overBudget }: SearchResult,
  property: Property,
): TraceVerdict {
  if (overBudget || (undecided && (decided || unknowns.length > 0))) return "inconclusive";
  return (undecided === undefined) === (property.kind === "always") ? "violated" : "passed";
}
