import type { AnyStateMachine } from "xstate";
import { InputError } from "../../checker/support/errors.ts";
import { knownKeys, mustBe, oneOf, trueOrFalse } from "../../checker/support/validate.ts";
import { isMachine } from "../../statecharts/actors/internals.ts";
import { nodesOf } from "../../statecharts/nodes.ts";
import type { StatechartsOptions } from "../../statecharts/options.ts";
import { type Budgets, budgetsOf, faults, journals } from "../agent/options.ts";
import {
  listedIds,
  type ProviderChoice,
  providerOf,
  providersIn,
  readProvider,
  readProviderChoice,
} from "../provider/choice.ts";
import type { Provider } from "../provider/providers.ts";
import { cancelSources } from "../status.ts";
import type { DispatchOptions, LedgerOptions, PromiseCall } from "./options.ts";

export const ledgerOptionNames = ["calls", "cancel", "status", "ended", "provider", "timeouts", "journal", ...faults];

type Options = LedgerOptions & Pick<StatechartsOptions, "network" | "outcomes" | "symmetry">;

const questions = ["lookup", "fence", "compensate"] as const;

export type CallKind = "dispatch" | (typeof questions)[number];

/** One entry of `calls`. */
export interface Source extends Pick<DispatchOptions, "key" | "callback"> {
  readonly kind: CallKind;
  readonly id: NonNullable<DispatchOptions["id"]>;
  /** Whether the entry gives no `id`, so that the ID is its `src`. */
  readonly unnamed: boolean;
  readonly provider: Provider | undefined;
  readonly effect: boolean;
  /** What the promise may resolve to. Empty if it resolves to the default. */
  readonly outputs: readonly unknown[];
  /** Whether an undo carries its authorization. */
  readonly checked: boolean;
}

export interface CallSettings
  extends Budgets,
    Pick<LedgerOptions, "cancel" | "status">,
    Required<Pick<LedgerOptions, "ended" | "timeouts" | "journal">> {
  readonly actors: readonly string[];
  readonly sources: ReadonlyMap<string, Source>;
  readonly provider: ProviderChoice;
  /** Every provider that an operation can have. */
  readonly providers: readonly Provider[];
  /** The operation IDs that are known in advance. */
  readonly plan: readonly string[];
  /** Whether a function gives IDs, so that there can be more than those of `plan`. */
  readonly openEnded: boolean;
}

/** The names that a machine and its child machines give to actors that are not machines. */
function promiseNames(machine: AnyStateMachine, seen = new Set<unknown>()): string[] {
  if (seen.has(machine)) return [];
  seen.add(machine);
  const { actors } = machine.implementations;
  const invoked = nodesOf(machine.root)
    .flatMap(({ config }) => config.invoke ?? [])
    .map(({ src, id }): [unknown, unknown[]] => (typeof src === "string" ? [actors[src], [src, id]] : [src, [id]]));
  const listed = Object.entries(actors).map(([name, logic]): [unknown, unknown[]] => [logic, [name]]);
  return [...listed, ...invoked].flatMap(([logic, names]) =>
    isMachine(logic) ? promiseNames(logic, seen) : names.filter((name) => typeof name === "string"),
  );
}

function readSource(src: string, call: PromiseCall): Source {
  const kind = questions.find((name) => name in Object(call)) ?? "dispatch";
  const others = ["id", "key", "provider", "effect", "outputs", "callback", ...questions];
  const known = kind === "dispatch" ? others : kind === "compensate" ? [kind, "authorization"] : [kind];
  knownKeys(`${kind} option`, call, [...known, "output"]);
  const all: DispatchOptions & Partial<Record<Exclude<CallKind, "dispatch">, Source["id"]>> = call;
  const { key, provider, effect = true, callback, outputs = "output" in call ? [call.output] : [] } = all;
  const id = kind === "dispatch" ? (all.id ?? src) : all[kind];
  const option = (name: string): string => `"${name}" of the call "${src}"`;
  const isId = typeof id === "function" || (typeof id === "string" && id !== "");
  mustBe(option(kind === "dispatch" ? "id" : kind), "an operation ID or a function", id, isId);
  mustBe(option("key"), "text or a function", key, ["function", "string", "number", "undefined"].includes(typeof key));
  trueOrFalse(option("effect"), effect);
  const isCallback = callback === undefined || typeof callback === "function" || typeof callback?.type === "string";
  mustBe(option("callback"), "an event or a function", callback, isCallback);
  const isList = Array.isArray(outputs) && outputs.length > 0 && !("output" in call);
  mustBe(option("outputs"), "a list, in place of output", outputs, all.outputs === undefined || isList);
  const authorization = ("authorization" in call && call.authorization) || "at-commit";
  return {
    ...{ kind, id: id ?? src, key, effect, callback, outputs },
    unnamed: kind === "dispatch" && all.id === undefined,
    provider: provider === undefined ? undefined : providerOf(readProvider(provider)),
    checked: oneOf("authorization", authorization, ["at-commit", "when-sending"]) === "at-commit",
  };
}

function readCancel(cancel: LedgerOptions["cancel"], actors: readonly string[]): LedgerOptions["cancel"] {
  if (cancel === undefined) return undefined;
  knownKeys("cancel option", cancel, ["actor", "event", "source"]);
  const { actor, event, source = "user-cancel" } = cancel;
  mustBe("cancel.event", 'an event like { type: "stop" }', event, typeof event?.type === "string");
  return { actor: oneOf("actor", actor, actors), event, source: oneOf("cancel source", source, cancelSources) };
}

/** Calls and messages between actors cross one network, so `drop` means `network.drop`, and likewise `duplicate`. */
function readBudget(options: Options, name: keyof Budgets): unknown {
  const shared = name === "drop" || name === "duplicate" ? options.network?.[name] : undefined;
  if (shared !== undefined && options[name] !== undefined)
    throw new InputError(`${name} and network.${name} are one budget. Give only one of them.`);
  return shared === "unbounded" && options.calls === undefined ? 0 : (options[name] ?? shared);
}

/** Fills in the defaults. Refuses unknown names, bad numbers and options that contradict each other. */
export function resolveCalls(
  options: Options,
  machines: Readonly<Record<string, { readonly machine: AnyStateMachine }>>,
): CallSettings {
  const actors = Object.keys(machines);
  const cancel = readCancel(options.cancel, actors);
  const main = cancel?.actor ?? actors[0] ?? "";
  const { calls = {}, status, timeouts = true, ended = ({ actors }) => actors[main]?.status !== "active" } = options;
  const promises = Object.values(machines).flatMap(({ machine }) => promiseNames(machine));
  knownKeys("promise actor", calls, [...new Set(promises)]);
  const sources = new Map(Object.entries(calls).map(([src, call]) => [src, readSource(src, call)]));
  const twice = Object.keys(options.outcomes ?? {}).find((src) => sources.has(src));
  if (twice !== undefined) throw new InputError(`"${twice}" is in both calls and outcomes. Give the call "outputs".`);
  if (sources.size > 0 && actors.includes("provider"))
    throw new InputError('With calls, no actor can be named "provider": stories use that name.');
  if (options.symmetry?.length) throw new InputError("symmetry cannot be used with calls or cancel.");
  trueOrFalse("timeouts", timeouts);
  for (const [name, given] of Object.entries({ status, ended }))
    mustBe(name, "a function, like ({ actors }) => ...", given, given === undefined || typeof given === "function");

  const provider = readProviderChoice(options.provider);
  const dispatches = [...sources.values()].filter(({ kind }) => kind === "dispatch");
  const fixedIds = (list: Source[]): string[] => list.flatMap(({ id }) => (typeof id === "string" ? id : []));
  const plan = [...new Set(fixedIds(dispatches))];
  const openEnded = dispatches.some(({ id }) => typeof id === "function");
  if (!openEnded)
    for (const id of [...listedIds(provider), ...fixedIds([...sources.values()])]) oneOf("operation ID", id, plan);
  const both = fixedIds(dispatches.filter((source) => source.provider)).find((id) => listedIds(provider).includes(id));
  if (both !== undefined) throw new InputError(`"${both}" has a provider both in calls and in the provider option.`);
  const providers = dispatches.flatMap(
    (source) =>
      source.provider ?? (typeof source.id === "string" ? providerOf(provider, source.id) : providersIn(provider)),
  );
  return {
    ...{ actors, sources, cancel, status, ended, timeouts, provider, plan, openEnded },
    providers: [...new Set(providers)],
    journal: oneOf("journal", options.journal ?? "none", journals),
    ...budgetsOf((fault) => readBudget(options, fault)),
  };
}

/** The provider of an operation, which a lookup or fence may name before any request has. */
export function providerFor({ sources, provider }: CallSettings, id: string, by: Source): Provider {
  const dispatches = [...sources.values()].filter(({ kind }) => kind === "dispatch");
  const sender =
    by.kind === "dispatch"
      ? by
      : (dispatches.find((source) => source.id === id) ?? dispatches.find((source) => typeof source.id === "function"));
  return sender?.provider ?? providerOf(provider, id);
}
