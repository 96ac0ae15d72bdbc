import type { AnyMachineSnapshot, AnyStateNode } from "xstate";
import { InputError } from "../../checker/support/errors.ts";
import { activeNodes, isMachine, parentOf, type Ref, RUNNING, type SavedActor } from "./internals.ts";
import type { TimerChain } from "./timers.ts";
import { identity, KeyWriter } from "./value-key.ts";

/** One named actor with its invoked and spawned descendants, at rest between two steps. */
export interface ActorTree {
  /** The named actor first. A stopped child stays only while something refers to it. */
  readonly actors: readonly SavedActor[];
  readonly timers: readonly TimerChain[];
  /** Descendants by system ID. */
  readonly registry: ReadonlyMap<string, Ref>;
}

export interface ActorNames {
  /** The name of a named actor, or undefined for any other object. */
  nameOf(value: object): string | undefined;
  isChild(value: object): value is Ref;
  readonly trusted: boolean;
}

function machineSnapshot({ ref, snapshot }: SavedActor): AnyMachineSnapshot | undefined {
  return isMachine(ref.logic) && "machine" in snapshot ? (snapshot as AnyMachineSnapshot) : undefined;
}

/** The machines among some actors, each with the actor's name. */
export function chartsAmong(actors: readonly SavedActor[]): { actor: string; snapshot: AnyMachineSnapshot }[] {
  return actors.flatMap((saved) => {
    const snapshot = machineSnapshot(saved);
    return snapshot ? [{ actor: saved.ref.sessionId, snapshot }] : [];
  });
}

/** The nearest node, from this one up, that has `always` transitions. */
function eventlessOwner(node: AnyStateNode | undefined): AnyStateNode | undefined {
  return node === undefined || node.always !== undefined ? node : eventlessOwner(node.parent);
}

/** A key for the active states. It includes the order of entry where that decides which `always` XState tries first. */
function nodesKey(nodes: readonly AnyStateNode[], trusted: boolean): string {
  const leaves = nodes.filter((node) => node.type !== "compound" && node.type !== "parallel");
  if (leaves.length === 1 && !nodes.some((node) => node.type === "parallel")) return String(leaves[0]?.order);
  const contenders = trusted ? [] : leaves.filter(eventlessOwner);
  const raced = new Set(contenders.map(eventlessOwner)).size > 1;
  const active = nodes.map((node) => node.order).sort((a, b) => a - b);
  return `${active}/${raced ? contenders.map((node) => node.order) : ""}`;
}

function writeActor(writer: KeyWriter, actor: SavedActor, trusted: boolean): void {
  const { ref, snapshot, processing } = actor;
  writer.text += `|${processing}`;
  const parent = parentOf(ref);
  if (parent !== undefined) {
    const src = typeof ref.src === "string" ? ref.src : identity(Object(ref.src));
    writer.field("child", [ref.id, ref.systemId, parent.getsSnapshots, parent.ref, src]);
  }
  const chart = machineSnapshot(actor);
  if (chart === undefined) {
    writer.field("snapshot", snapshot);
    return;
  }
  writer.text += chart.status + nodesKey(activeNodes(chart), trusted);
  for (const id of Object.keys(chart.historyValue).sort()) {
    writer.text += `;${id}:${chart.historyValue[id]?.map((node) => node.order).sort((a, b) => a - b)}`;
  }
  writer.field("context", chart.context).field("output", chart.output).field("error", chart.error);
  for (const id of Object.keys(chart.children).sort())
    writer.field("children", id).field("children", chart.children[id]);
}

function writeChain(writer: KeyWriter, chain: TimerChain): KeyWriter {
  writer.text += "|chain";
  for (const { source, target, event, id, cancellable } of chain)
    writer.field("timer", [source, target, event, id, cancellable]);
  return writer;
}

export function chainKey(chain: TimerChain, names: ActorNames): string {
  const ref = (value: object): string | undefined => (names.isChild(value) ? value.sessionId : names.nameOf(value));
  return writeChain(new KeyWriter({ ref }), chain).text;
}

/** The chains in an order that does not depend on when they were started, except that equal ones stay oldest first. */
function sortedChains(chains: readonly TimerChain[], names: ActorNames): readonly TimerChain[] {
  if (chains.length < 2) return chains;
  return chains
    .map((chain) => ({ chain, key: chainKey(chain, names) }))
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
    .map(({ chain }) => chain);
}

/**
 * Gives a key such that two trees with equal keys behave alike from here on. Also gives the tree in canonical form:
 * its actors in the order in which the key mentions them, without the stopped ones that nothing refers to.
 */
export function canonical(
  tree: ActorTree,
  names: ActorNames,
): { key: string; tree: ActorTree; opaque: readonly object[] } {
  const actors = tree.actors.slice(0, 1);
  const meet = (actor: SavedActor): number => (actors.includes(actor) ? actors.indexOf(actor) : actors.push(actor) - 1);
  const ref = (value: object): string | undefined => {
    if (!names.isChild(value)) return names.nameOf(value);
    const actor = tree.actors.find((other) => other.ref === value);
    if (actor === undefined)
      throw new InputError(`it holds a ref to "${value.sessionId}", which is not one of its own children.`);
    return `/${meet(actor)}`;
  };
  const writer = new KeyWriter({ ref, structural: names.trusted });
  let written = 0;
  const writeMet = (): void => {
    for (let actor = actors[written]; actor !== undefined; actor = actors[++written])
      writeActor(writer, actor, names.trusted);
  };
  writeMet();
  // A child whose ID was used again has lost its place in `children`, but it still runs.
  for (const actor of tree.actors) if (actor.processing === RUNNING) meet(actor);
  const timers = sortedChains(tree.timers, names);
  for (const chain of timers) writeChain(writer, chain);
  for (const id of [...tree.registry.keys()].sort()) writer.field("system", [id, tree.registry.get(id)]);
  writeMet();
  return { key: writer.text, tree: { actors, timers, registry: tree.registry }, opaque: writer.opaque };
}
