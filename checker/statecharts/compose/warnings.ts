// Likely slips in a suite. Each may also be meant, so none changes a verdict.
import type { AnyStateMachine, AnyStateNode } from "xstate";
import { nearestName } from "../../errors.ts";
import { memo } from "../../memo.ts";
import { machineSnapshot } from "../actors/actor-tree.ts";
import { activeNodes, isMachine, kindOf, parentOf } from "../actors/internals.ts";
import { declarationKey, declared } from "../actors/spontaneous.ts";
import { isBlank } from "../blanks.ts";
import { nodesOf } from "../nodes.ts";
import type { Composition } from "./composition.ts";

function hint(name: string, known: Iterable<string>): string {
  const nearest = nearestName(name, [...known]);
  return nearest === undefined ? "" : ` Did you mean "${nearest}"?`;
}

/** A sentence for each type of event that no transition of the machine is for. */
function untaken(machine: AnyStateMachine, types: readonly string[], subject: (type: string) => string): string[] {
  const descriptors = nodesOf(machine.root).flatMap((node) => [...node.transitions.keys()]);
  const fits = (type: string, descriptor: string): boolean =>
    descriptor === type ||
    descriptor === "*" ||
    (descriptor.endsWith(".*") && `${type}.`.startsWith(descriptor.slice(0, -1)));
  const written = descriptors.filter((descriptor) => !descriptor.startsWith("xstate."));
  return types
    .filter((type) => !descriptors.some((descriptor) => fits(type, descriptor)))
    .map((type) => `No transition takes ${subject(type)}.${hint(type, written)}`);
}

function untakenEvents({ wiring, sandbox }: Composition): string[] {
  const inputs = Object.entries(wiring.actors).flatMap(([actor, { machine }]) =>
    untaken(machine, wiring.inputTypes?.get(actor) ?? [], (type) => `the input "${type}" of "${actor}"`),
  );
  const emitted = [...sandbox.emitters.values()].flatMap((ref) => {
    const machine = parentOf(ref)?.ref.logic;
    if (!isMachine(machine) || kindOf(ref.logic) === "observable") return [];
    const types = (declared(ref, wiring.emits) ?? []).flatMap(
      (entry) => Object(entry).type ?? Object(entry).event?.type ?? [],
    );
    return untaken(machine, types, (type) => `the event "${type}" that "${declarationKey(ref)}" emits`);
  });
  return [...inputs, ...emitted];
}

function unknownSources({ wiring, actors }: Composition): string[] {
  const started = actors.flatMap(({ table }) => table.states.flatMap(({ tree }) => tree.actors.slice(1)));
  const known = new Set(started.flatMap(({ ref }) => [declarationKey(ref), ref.id]));
  const logics = new Set<unknown>([
    ...Object.values(wiring.actors).map(({ machine }) => machine),
    ...started.map(({ ref }) => ref.logic),
  ]);
  for (const machine of logics) {
    if (!isMachine(machine)) continue;
    for (const [name, logic] of Object.entries(machine.implementations.actors)) {
      if (!isBlank(logic)) known.add(name);
      logics.add(logic);
    }
    for (const node of nodesOf(machine.root)) {
      for (const { id, src } of node.invoke) known.add(id).add(String(src));
      for (const invoke of [node.config.invoke ?? []].flat()) logics.add(invoke.src);
    }
  }
  const written = [...known].filter((name) => !name.startsWith("xstate."));
  return (["outcomes", "emits"] as const).flatMap((option) =>
    Object.keys(wiring[option] ?? {})
      .filter((name) => !known.has(name))
      .map((name) => `The option "${option}" names "${name}", but no such actor was found.${hint(name, written)}`),
  );
}

/** What predicates looked for and could never see. */
function idleQuestions({ sandbox, actors }: Composition): string[] {
  const { asked, absentFields } = sandbox.queries;
  if (asked.size + absentFields.size === 0) return [];
  const fields = new Map<string, Set<string>>();
  const rested = new Set<AnyStateNode>();
  for (const saved of actors.flatMap(({ table }) => table.states.flatMap(({ tree }) => tree.actors))) {
    const snapshot = machineSnapshot(saved);
    if (snapshot === undefined) continue;
    for (const node of activeNodes(snapshot)) rested.add(node);
    for (const field of Object.keys(snapshot.context ?? {}))
      memo(fields, saved.ref.sessionId, () => new Set()).add(field);
  }
  const passed = new Set(actors.flatMap(({ table }) => table.reactions.flatMap(({ visited }) => visited.nodes)));
  const missing = [...absentFields].flatMap(([actor, read]) =>
    [...read]
      .filter((field) => !fields.get(actor)?.has(field))
      .map(
        (field) =>
          `A predicate reads the context field "${field}" of "${actor}", which no state in the search has.${hint(field, fields.get(actor) ?? [])}`,
      ),
  );
  const fleeting = [...asked.values()]
    .filter(({ nodes }) => nodes.some((node) => passed.has(node)) && !nodes.some((node) => rested.has(node)))
    .map(
      ({ actor, what }) =>
        `A predicate asks for the ${what} of "${actor}", which the search only saw passed through within one step. Predicates see the states between steps.`,
    );
  return [...missing, ...fleeting];
}

export function warningsOf(composition: Composition): string[] {
  if (composition.sandbox.trusted) return [];
  return [...new Set([...untakenEvents(composition), ...unknownSources(composition), ...idleQuestions(composition)])];
}
