import type { AnyStateMachine, AnyStateNode } from "xstate";
import type { Coverage } from "../../scene.ts";
import { machineSnapshot } from "../actors/family.ts";
import type { Transition } from "../actors/internals.ts";
import type { Composition } from "./composition.ts";

/** Names each machine by its ID, or by an actor that runs it where the ID is missing or taken. Names never change. */
export class MachineNames {
  readonly #names = new Map<AnyStateMachine, string>();

  of(machine: AnyStateMachine, actor: string): string {
    let name = this.#names.get(machine);
    if (name === undefined) {
      const taken = new Set(this.#names.values());
      name = machine.config.id === undefined ? actor : taken.has(machine.id) ? `${machine.id} (${actor})` : machine.id;
      while (taken.has(name)) name += "'";
      this.#names.set(machine, name);
    }
    return name;
  }

  all(): Record<string, AnyStateMachine> {
    return Object.fromEntries([...this.#names].map(([machine, name]) => [name, machine]));
  }
}

/** The node and all its descendants, in document order. */
export function nodesOf(node: AnyStateNode): AnyStateNode[] {
  return [node, ...Object.values(node.states).flatMap(nodesOf)];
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
export function coverageOf({ actors }: Composition, names: MachineNames): Coverage[] {
  const reached = new Set<AnyStateNode | Transition>();
  const skipped = new Map<unknown, Set<string>>();
  const enter = (node: AnyStateNode | undefined): void => {
    for (let inner = node; inner && !reached.has(inner); inner = inner.parent) reached.add(inner);
  };
  for (const { next, trail } of actors.flatMap(({ table }) => table.reactions.filter((reaction) => reaction.reached))) {
    for (const member of next.family.members) machineSnapshot(member)?._nodes.forEach(enter);
    trail.nodes.forEach(enter);
    for (const transition of trail.transitions) reached.add(transition);
    for (const { ref, action } of trail.skipped)
      skipped.set(ref.logic, (skipped.get(ref.logic) ?? new Set<string>()).add(action));
    for (const { ref, machine } of trail.started) names.of(machine, ref.sessionId);
  }
  return Object.entries(names.all()).map(([name, machine]) => {
    const states = nodesOf(machine.root).filter((node) => node.type !== "history");
    const transitions = states
      .flatMap((node): Transition[] => [...[...node.transitions.values()].flat(), ...(node.always ?? [])])
      .filter((transition) => transition.target !== undefined || transition.actions.length > 0);
    return {
      machine: name,
      states: {
        total: states.length - 1,
        unreached: states
          .slice(1)
          .filter((node) => !reached.has(node))
          .map(pathOf),
      },
      transitions: {
        total: transitions.length,
        unreached: transitions.filter((transition) => !reached.has(transition)).map(transitionLabel),
      },
      skippedActions: [...(skipped.get(machine) ?? [])].sort(),
    };
  });
}
