// Likely slips in a suite. Each may also be meant, so no warning changes a verdict.
import type { AnyMachineSnapshot, AnyStateMachine } from "xstate";
import { didYouMean } from "../../../checker/support/errors.ts";
import { memo } from "../../../checker/support/memo.ts";
import { chartsAmong } from "../../actors/actor-tree.ts";
import { activeNodes, isMachine, kindOf, parentOf } from "../../actors/internals.ts";
import { declarationKey, declared } from "../../actors/spontaneous.ts";
import { isBlank } from "../../blanks.ts";
import { nodesOf } from "../../nodes.ts";
import type { Composition } from "../composition.ts";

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
    .map((type) => `No transition takes ${subject(type)}.${didYouMean(type, written)}`);
}

function untakenEvents({ wiring, system }: Composition): string[] {
  const inputs = Object.entries(wiring.actors).flatMap(([actor, { machine }]) =>
    untaken(machine, wiring.inputTypes?.get(actor) ?? [], (type) => `the input "${type}" of "${actor}"`),
  );
  const emitted = [...system.emitters.values()].flatMap((ref) => {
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
      .map(
        (name) => `The option "${option}" names "${name}", but no such actor was found.${didYouMean(name, written)}`,
      ),
  );
}

/** The states of each machine that the search has met. */
function snapshotsOf({ actors }: Composition): { readonly actor: string; readonly snapshot: AnyMachineSnapshot }[] {
  return chartsAmong(actors.flatMap(({ table }) => table.states.flatMap(({ tree }) => tree.actors)));
}

/** For each of these context fields that no state has, the end of a sentence. */
function missingFields(composition: Composition, absent: ReadonlyMap<string, ReadonlySet<string>>): string[] {
  if (absent.size === 0) return [];
  const fields = new Map<string, Set<string>>();
  for (const { actor, snapshot } of snapshotsOf(composition))
    for (const field of Object.keys(snapshot.context ?? {})) memo(fields, actor, () => new Set()).add(field);
  return [...absent].flatMap(([actor, read]) =>
    [...read]
      .filter((field) => !fields.get(actor)?.has(field))
      .map(
        (field) =>
          `reads the context field "${field}" of "${actor}", which no state in the search has.${didYouMean(field, fields.get(actor) ?? [])}`,
      ),
  );
}

/** The one slip that is a guess: what fills the ledger decides the built-in properties, which cannot then fail. */
export function misreadField(composition: Composition): string | undefined {
  const [missing] = missingFields(composition, composition.system.queries.absentForLedger);
  return missing && `The status or ended option ${missing} If the name is right, give the field a first value.`;
}

/** What predicates looked for and could never see. */
function idleQuestions(composition: Composition): string[] {
  const { system, actors } = composition;
  const { asked, absentFields } = system.queries;
  const missing = missingFields(composition, absentFields).map((end) => `A predicate ${end}`);
  if (asked.size === 0) return missing;
  const rested = new Set(snapshotsOf(composition).flatMap(({ snapshot }) => activeNodes(snapshot)));
  const passed = new Set(actors.flatMap(({ table }) => table.reactions.flatMap(({ visited }) => visited.nodes)));
  const fleeting = [...asked.values()]
    .filter(({ nodes }) => nodes.some((node) => passed.has(node)) && !nodes.some((node) => rested.has(node)))
    .map(
      ({ actor, what }) =>
        `A predicate asks for the ${what} of "${actor}", which the search only saw passed through within one step. Predicates see the states between steps.`,
    );
  return [...missing, ...fleeting];
}

export function warningsOf(composition: Composition): string[] {
  if (composition.system.trusted) return [];
  const finders = [untakenEvents, unknownSources, idleQuestions, misreadField];
  return [...new Set(finders.flatMap((find) => find(composition) ?? []))];
}
