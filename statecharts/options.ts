import type { AnyEventObject, AnyMachineSnapshot, AnyStateMachine } from "xstate";
import { applicable, blindSpot } from "../checker/caveat.ts";
import { Numbering } from "../checker/step.ts";
import { InputError } from "../checker/support/errors.ts";
import { knownKeys, mustBe, oneOf, trueOrFalse, wholeNumber } from "../checker/support/validate.ts";
import { isMachine } from "./actors/internals.ts";
import { EVENT_OR_FAIR, eventFields, type PromiseOutcome } from "./actors/spontaneous.ts";
import { withBlanks } from "./blanks.ts";
import { narrateStep } from "./compose/narration.ts";
import type { ExternalEvent, Wiring } from "./compose/wiring.ts";
import { copiedMessages, lostMessages, moreFaults } from "./network-caveats.ts";

/** Your own XState machines, and what their environment may do. */
export interface StatechartsOptions {
  /** By name. Machines address each other with `sendTo(({ system }) => system.get("name"), event)`. */
  readonly actors: Readonly<
    Record<string, AnyStateMachine | { readonly machine: AnyStateMachine; readonly input?: unknown }>
  >;
  /** Events that may arrive whenever the actor can take them. `{ event, fair: true }` must arrive if it stays possible. */
  readonly inputs?: Readonly<
    Record<string, readonly (AnyEventObject | { readonly event: AnyEventObject; readonly fair: boolean })[]>
  >;
  /** How each invoked or spawned promise may settle, by its `src` (or its `id`, if it is inline). Promises never run. */
  readonly outcomes?: Readonly<Record<string, readonly PromiseOutcome[]>>;
  /**
   * What each callback or observable actor may send while it is alive, by its `src` or `id`: events, or the values of
   * a `fromObservable`. These actors never run. Of the entries written `{ event, fair: true }`, one is sent in the end.
   */
  readonly emits?: Readonly<Record<string, readonly unknown[]>>;
  /** Bounds a counter or list that could grow for ever. A state in which it is false is judged, and not left. */
  readonly constraint?: (view: ActorsView) => boolean;
  /** Between named actors. By default it is unordered, and neither loses nor copies. */
  readonly network?: {
    /** Messages that may be lost in one run. */
    readonly drop?: number;
    /** Messages that may be copied in one run. `unbounded` keeps every message deliverable for ever. */
    readonly duplicate?: number | "unbounded";
    /** Whether messages from one actor to another arrive in the order sent. */
    readonly ordered?: boolean;
  };
  /** Groups of interchangeable actors, so that states which only permute them count once. A wrong group is refused. */
  readonly symmetry?: readonly (readonly string[])[];
  /**
   * For an effectful action that hands an actor or the context to other code: `skip` says that it sends no event and
   * changes no context, and `run` has it run. The verdict's reason gives the name to use.
   */
  readonly actions?: Readonly<Record<string, "skip" | "run">>;
}

export interface ActorsView {
  readonly actors: Readonly<Record<string, AnyMachineSnapshot>>;
}

export const chartOptionNames = [
  "actors",
  "inputs",
  "outcomes",
  "emits",
  "constraint",
  "network",
  "symmetry",
  "actions",
];

const MAX_ACTORS = 64;
const MAX_FAULTS = 1000;

/** Validates the options and wires the machines together. Reading any part of `V` but `actors` is an error. */
export function chartWiring<V extends ActorsView>(options: StatechartsOptions): Wiring<V> {
  knownKeys("statecharts option", options, chartOptionNames);
  const { inputs = {}, outcomes = {}, emits = {}, constraint, network = {}, symmetry = [], actions = {} } = options;
  const actors = readActors(options.actors);
  const names = Object.keys(actors);
  knownKeys("actor", inputs, names);
  const externalEvents = new Map(Object.entries(inputs).map(([actor, events]) => [actor, readInputs(actor, events)]));
  checkOutcomes(outcomes);
  knownKeys("actor", emits, Object.keys(emits ?? {}));
  for (const [src, list] of Object.entries(emits)) mustBe(`What "${src}" emits`, "a list", list, Array.isArray(list));
  const isPredicate = constraint === undefined || typeof constraint === "function";
  mustBe("constraint", "a predicate, like ({ actors }) => ...", constraint, isPredicate);
  checkSymmetry(symmetry, names);
  knownKeys("action", actions, Object.keys(actions ?? {}));
  for (const [name, choice] of Object.entries(actions))
    oneOf(`choice for the action "${name}":`, choice, ["skip", "run"]);

  knownKeys("network option", network, ["drop", "duplicate", "ordered"]);
  const ordered = trueOrFalse("network.ordered", network.ordered ?? false);
  const lasting = network.duplicate === "unbounded";
  const drop = wholeNumber("network.drop", network.drop ?? 0, 0, MAX_FAULTS);
  const duplicate = lasting ? 0 : wholeNumber("network.duplicate", network.duplicate ?? 0, 0, MAX_FAULTS);
  if (ordered && lasting)
    throw new InputError('A network cannot be ordered and keep every message deliverable (duplicate: "unbounded").');
  const connected = names.length > 1;
  const blindSpots = applicable([
    blindSpot("undeclared-inputs", "inputs that were not declared"),
    Object.keys(outcomes).length > 0 && blindSpot("undeclared-outcomes", "promise outcomes that were not declared"),
    connected && drop === 0 && lostMessages,
    connected && duplicate === 0 && !lasting && copiedMessages,
    connected && ordered && blindSpot("ordered", "messages that overtake each other"),
    connected && drop + duplicate > 0 && moreFaults,
  ]);

  return {
    actors: withBlanks(actors, Object.keys(outcomes), Object.keys(emits)),
    externalEvents: (actor) => externalEvents.get(actor) ?? [],
    inputTypes: new Map([...externalEvents].map(([actor, list]) => [actor, list.map(({ event }) => event.type)])),
    outcomes,
    emits,
    constraint,
    actions,
    transport: () => ({ mode: lasting ? "lasting" : "queued" }),
    ordered,
    budgets: { drop, duplicate },
    symmetry,
    lanes: names,
    nameDelivery: (action, { from, to, event }) => ({
      ...(action === "drop" ? { actor: "network", action, to } : { actor: to, action }),
      from,
      ...eventFields(event),
    }),
    narrate: narrateStep,
    blindSpots,
    bounds: `the declared inputs and outcomes; ${ordered ? "ordered" : "unordered"} network, drop ${drop}, duplicate ${network.duplicate ?? 0}`,
  };
}

function readActors(actors: StatechartsOptions["actors"]): Wiring<never>["actors"] {
  const entries = Object.entries(actors ?? {});
  wholeNumber("The number of actors", entries.length, 1, MAX_ACTORS);
  return Object.fromEntries(
    entries.map(([name, actor]) => {
      if (name === "" || name.includes("/"))
        throw new InputError(`${JSON.stringify(name)} cannot name an actor: "/" separates an actor from its children.`);
      if (isMachine(actor)) return [name, { machine: actor }];
      mustBe(`Actor "${name}"`, "an XState 5 machine, or { machine, input }", actor, isMachine(actor?.machine));
      knownKeys("actor option", actor, ["machine", "input"]);
      return [name, actor];
    }),
  );
}

function readInputs(actor: string, inputs: NonNullable<StatechartsOptions["inputs"]>[string]): ExternalEvent[] {
  mustBe(`The inputs of "${actor}"`, "a list of events", inputs, Array.isArray(inputs));
  const numbering = new Numbering();
  return inputs.map((input) => {
    const { event, fair } = input?.type === undefined && input?.event ? input : { event: input, fair: false };
    mustBe(
      `An input of "${actor}"`,
      EVENT_OR_FAIR,
      input,
      typeof event?.type === "string" && typeof fair === "boolean",
    );
    return { event, fair, kind: event.type, name: numbering.unique({ actor, action: "input", ...eventFields(event) }) };
  });
}

function checkOutcomes(outcomes: NonNullable<StatechartsOptions["outcomes"]>): void {
  for (const [src, list] of Object.entries(outcomes)) {
    const isOutcome = (outcome: unknown): boolean => ["output", "error"].includes(Object.keys(outcome ?? {}).join());
    const valid = Array.isArray(list) && list.length > 0 && list.every(isOutcome);
    mustBe(`The outcomes of "${src}"`, "a list of one or more { output } or { error }", list, valid);
  }
}

function checkSymmetry(groups: NonNullable<StatechartsOptions["symmetry"]>, names: readonly string[]): void {
  const valid = Array.isArray(groups) && groups.every(Array.isArray);
  mustBe("symmetry", 'a list of groups of names, like [["rm0", "rm1"]]', groups, valid);
  const members = groups.flat().map((name) => oneOf("actor", name, names));
  const twice = members.find((name, index) => members.indexOf(name) < index);
  if (twice !== undefined) throw new InputError(`symmetry names "${twice}" twice.`);
}
