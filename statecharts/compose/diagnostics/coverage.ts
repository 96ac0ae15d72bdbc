import type { AnyStateMachine, AnyStateNode } from "xstate";
import type { Coverage } from "../../../checker/scene.ts";
import { memo } from "../../../checker/support/memo.ts";
import { chartsAmong } from "../../actors/actor-tree.ts";
import { activeNodes, parentOf, type Transition } from "../../actors/internals.ts";
import { declarationKey, isSilent } from "../../actors/spontaneous.ts";
import { nodesOf, transitionsOf } from "../../nodes.ts";
import type { Composition } from "../composition.ts";

/** Names each machine by its ID, or by an actor that runs it where the ID is missing or taken. Names never change. */
export class MachineNames {
  readonly #names = new Map<AnyStateMachine, string>();

  of(machine: AnyStateMachine, actor: string): string {
    return memo(this.#names, machine, () => {
      const taken = new Set(this.#names.values());
      let name = taken.has(machine.id) ? `${machine.id} (${actor})` : machine.id;
      if (machine.config.id === undefined) name = actor;
      while (taken.has(name)) name += "'";
      return name;
    });
  }

  all(): Record<string, AnyStateMachine> {
    return Object.fromEntries([...this.#names].map(([machine, name]) => [name, machine]));
  }
}

function pathOf(node: AnyStateNode): string {
  return node.path.join(".") || "(root)";
}

function transitionLabel({ source, eventType, guard, target }: Transition): string {
  const guardName = typeof guard === "string" ? guard : (Object(guard).type ?? "guard");
  const trigger = eventType === "" ? "always" : `on ${eventType.replace(/^xstate\./, "")}`;
  return `${pathOf(source)} ${trigger}${guard ? ` [${guardName}]` : ""}${target ? ` -> ${target.map(pathOf).join(", ")}` : ""}`;
}

/** The states and transitions that no run of this composition has reached, for each machine that was started. */
export function coverageOf({ actors, wiring }: Composition, names: MachineNames): Coverage[] {
  const reached = new Set<unknown>();
  const skipped = new Map<unknown, Set<string>>();
  const enter = (node: AnyStateNode | undefined): void => {
    for (let inner = node; inner && !reached.has(inner); inner = inner.parent) reached.add(inner);
  };
  for (const { next, visited } of actors.flatMap(({ table }) =>
    table.reactions.filter((reaction) => reaction.reached),
  )) {
    for (const { snapshot } of chartsAmong(next.tree.actors)) activeNodes(snapshot).forEach(enter);
    for (const { ref } of next.tree.actors.filter(({ ref }) => isSilent(ref, wiring)))
      memo(skipped, parentOf(ref)?.ref.logic, () => new Set()).add(`start ${declarationKey(ref)} (it sends nothing)`);
    visited.nodes.forEach(enter);
    for (const transition of visited.transitions) reached.add(transition);
    for (const { ref, action } of visited.skipped) memo(skipped, ref.logic, () => new Set()).add(action);
    for (const { ref, machine } of visited.started) names.of(machine, ref.sessionId);
  }
  const tally = <T>(items: readonly T[], label: (item: T) => string): Coverage["states"] => ({
    total: items.length,
    unreached: items.filter((item) => !reached.has(item)).map(label),
  });
  return Object.entries(names.all()).map(([name, machine]) => {
    const states = nodesOf(machine.root).filter((node) => node.type !== "history");
    const transitions = states
      .flatMap(transitionsOf)
      .filter((transition) => transition.target !== undefined || transition.actions.length > 0);
    return {
      machine: name,
      states: tally(states.slice(1), pathOf),
      transitions: tally(transitions, transitionLabel),
      skippedActions: [...(skipped.get(machine) ?? [])].sort(),
    };
  });
}
