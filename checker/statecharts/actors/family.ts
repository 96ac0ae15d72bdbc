import type { AnyMachineSnapshot, AnyStateNode, Snapshot } from "xstate";
import { InputError } from "../../errors.ts";
import { isMachine, type Ref, RUNNING } from "./internals.ts";
import type { Chain } from "./timers.ts";
import { identity, KeyWriter } from "./value-key.ts";

/** All that changes in one real actor. Writing it back returns the actor to that moment. */
export interface Member {
  readonly ref: Ref;
  readonly snapshot: Snapshot<unknown>;
  readonly processing: number;
  readonly observers: readonly unknown[];
}

/** One named actor with its invoked and spawned descendants, at rest between two steps. */
export interface Family {
  /** The named actor first. A stopped child stays only while something refers to it. */
  readonly members: readonly Member[];
  readonly timers: readonly Chain[];
  /** Descendants by system ID. */
  readonly registry: ReadonlyMap<string, Ref>;
}

export interface Naming {
  /** The name of a top-level actor. */
  nameOf(value: object): string | undefined;
  isChild(value: object): value is Ref;
  readonly trusted: boolean;
}

export function save(ref: Ref): Member {
  return { ref, snapshot: ref._snapshot, processing: ref._processingStatus, observers: [...ref.observers] };
}

export function restore({ members }: Family): void {
  for (const { ref, snapshot, processing, observers } of members) {
    ref._snapshot = snapshot;
    ref._processingStatus = processing;
    ref._deferred = [];
    if (observers.length > 0 || ref.observers.size > 0) ref.observers = new Set(observers);
    ref.mailbox._active = processing === RUNNING;
    ref.mailbox._current = null;
    ref.mailbox._last = null;
  }
}

export function machineSnapshot({ ref, snapshot }: Member): AnyMachineSnapshot | undefined {
  return isMachine(ref.logic) && "machine" in snapshot ? (snapshot as AnyMachineSnapshot) : undefined;
}

/** The nearest node, from this one up, that has `always` transitions. */
function eventlessOwner(node: AnyStateNode | undefined): AnyStateNode | undefined {
  return node === undefined || node.always !== undefined ? node : eventlessOwner(node.parent);
}

/** The active leaves. XState tries `always` transitions in the order in which leaves were entered, so that can count. */
function nodesKey(nodes: readonly AnyStateNode[], trusted: boolean): string {
  const leaves = nodes.filter((node) => node.type !== "compound" && node.type !== "parallel");
  if (leaves.length === 1 && !nodes.some((node) => node.type === "parallel")) return String(leaves[0]?.order);
  const contenders = trusted ? [] : leaves.filter(eventlessOwner);
  const raced = new Set(contenders.map(eventlessOwner)).size > 1;
  const active = nodes.map((node) => node.order).sort((a, b) => a - b);
  return `${active}/${raced ? contenders.map((node) => node.order) : ""}`;
}

function writeMember(writer: KeyWriter, member: Member, trusted: boolean): void {
  const { ref, snapshot, processing } = member;
  writer.text += `|${processing}`;
  if (ref._parent?.id !== undefined) {
    writer.field("child", [
      ref.id,
      ref.systemId,
      ref._syncSnapshot,
      ref._parent,
      typeof ref.src === "string" ? ref.src : identity(Object(ref.src)),
    ]);
  }
  const chart = machineSnapshot(member);
  if (chart === undefined) {
    writer.field("snapshot", snapshot);
    return;
  }
  writer.text += chart.status + nodesKey(chart._nodes, trusted);
  for (const id of Object.keys(chart.historyValue).sort()) {
    writer.text += `;${id}:${chart.historyValue[id]?.map((node) => node.order).sort((a, b) => a - b)}`;
  }
  writer.field("context", chart.context).field("output", chart.output).field("error", chart.error);
  for (const id of Object.keys(chart.children).sort())
    writer.field("children", id).field("children", chart.children[id]);
}

export function timerKey(chain: Chain, naming: Naming): string {
  const ref = (value: object): string | undefined =>
    naming.nameOf(value) ?? (naming.isChild(value) ? value.sessionId : undefined);
  const writer = new KeyWriter({ ref });
  for (const { source, target, event, id, cancellable } of chain)
    writer.field("timer", [source, target, event, id, cancellable]);
  return writer.text;
}

/**
 * The family's key, and the family in canonical form: members in the order in which they are met, without the
 * stopped ones that nothing refers to. Equal keys mean equal behaviour from here on.
 */
export function canonical(family: Family, naming: Naming): { key: string; family: Family } {
  const members = family.members.slice(0, 1);
  const meet = (member: Member): number =>
    members.includes(member) ? members.indexOf(member) : members.push(member) - 1;
  const ref = (value: object): string | undefined => {
    if (!naming.isChild(value)) return naming.nameOf(value);
    const member = family.members.find((other) => other.ref === value);
    if (member === undefined)
      throw new InputError(`it holds a ref to "${value.sessionId}", which is not one of its own children.`);
    return `/${meet(member)}`;
  };
  const writer = new KeyWriter({ ref, structural: naming.trusted });
  let written = 0;
  const writeMet = (): void => {
    for (let member = members[written]; member !== undefined; member = members[++written])
      writeMember(writer, member, naming.trusted);
  };
  writeMet();
  // A child whose ID was used again has lost its place in `children`, but it still runs.
  for (const member of family.members) if (member.processing === RUNNING) meet(member);
  const timers = family.timers.length < 2 ? family.timers : sortedBy(family.timers, (chain) => timerKey(chain, naming));
  for (const chain of timers) {
    writer.text += "|chain";
    for (const { source, target, event, id, cancellable } of chain)
      writer.field("timer", [source, target, event, id, cancellable]);
  }
  for (const id of [...family.registry.keys()].sort()) writer.field("system", [id, family.registry.get(id)]);
  writeMet();
  return { key: writer.text, family: { members, timers, registry: family.registry } };
}

function sortedBy<T>(items: readonly T[], key: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, key: key(item) }))
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
    .map(({ item }) => item);
}
