import { InputError } from "../../checker/support/errors.ts";
import { brief, knownKeys, mustBe, oneOf, trueOrFalse, wholeNumber } from "../../checker/support/validate.ts";
import { listedIds, type ProviderChoice, providerOf, readProviderChoice } from "../provider/choice.ts";
import { type CancelSource, cancelSources } from "../status.ts";
import { definePolicy, type Policy } from "./policy.ts";

export const retryModes = ["none", "same-key", "fresh-key"] as const;
export const journals = ["none", "write-ahead"] as const;

/** The agent, its provider and what may go wrong between them. Every fault is a budget for one run, by default 0. */
export interface AgentModelOptions {
  readonly policy: Policy;
  /** One provider, or several by operation ID with `"*"` for the rest. Default `idempotent`. */
  readonly provider?: ProviderChoice;
  /** What a tool does after a timeout. Default `none`. */
  readonly retry?: (typeof retryModes)[number];
  /** Further attempts for each call, with a `retry` mode. Default 1. */
  readonly retries?: number;
  /** The plan: how many calls (default 2), or each call's operation ID and whether it has an effect. At most 8. */
  readonly calls?: number | readonly { readonly id: string; readonly effect?: boolean }[];
  /** How many calls may be open at once. Default 1. */
  readonly parallel?: number;
  /** For a shielded policy, how many of the first calls form the section. Default 1. */
  readonly shield?: number;
  /** Whether a waiting tool can time out. Default true, except with a `local` provider. */
  readonly timeouts?: boolean;
  /** The source of the cancel. The default, `any`, explores all three. */
  readonly cancel?: CancelSource | "any";
  /** Messages that the network may lose. */
  readonly drop?: number;
  /** Messages that the network may copy. */
  readonly duplicate?: number;
  /** Attempts that may be answered with an error that proves nothing. */
  readonly error?: number;
  /** Attempts that the provider may refuse for good. */
  readonly decline?: number;
  /** Times that the agent's process may die and restart. */
  readonly crash?: number;
  /** What survives a crash. Default `none`. */
  readonly journal?: (typeof journals)[number];
}

/** Options with every default filled in. */
export interface Settings extends Required<Omit<AgentModelOptions, "calls">> {
  readonly calls: readonly { readonly id: string; readonly effect: boolean }[];
}

export const faults = ["drop", "duplicate", "error", "decline", "crash"] as const;
const names = [
  "policy",
  "provider",
  "retry",
  "retries",
  "calls",
  "parallel",
  "shield",
  "timeouts",
  "cancel",
  "journal",
];
const MAX_CALLS = 8;
export const MAX_BUDGET = 9;

export type Budgets = Readonly<Record<(typeof faults)[number], number>>;

/** Each fault's budget, validated. One that is not given is 0. */
export function budgetsOf(given: (fault: keyof Budgets) => unknown): Budgets {
  const entries = faults.map((fault) => [fault, wholeNumber(fault, given(fault) ?? 0, 0, MAX_BUDGET)]);
  return Object.fromEntries(entries);
}

function plan(calls: NonNullable<AgentModelOptions["calls"]>): Settings["calls"] {
  const length = wholeNumber("calls", Array.isArray(calls) ? calls.length : calls, 1, MAX_CALLS);
  if (typeof calls === "number")
    return Array.from({ length }, (_, index) => ({ id: `call-${index + 1}`, effect: true }));
  return calls.map((call, index) => {
    knownKeys("call option", call, ["id", "effect"]);
    const { id, effect = true } = call;
    if (typeof id !== "string" || id === "" || typeof effect !== "boolean") {
      throw new InputError(`A call needs a text id and, optionally, effect: true or false; not ${brief(call)}.`);
    }
    if (calls.findIndex((other) => other.id === id) < index) throw new InputError(`Two calls have the id "${id}".`);
    return { id, effect };
  });
}

/** Whether no call crosses a network. */
export function allLocal({ provider, calls }: Pick<Settings, "provider" | "calls">): boolean {
  return calls.every(({ id }) => providerOf(provider, id).local);
}

function contradiction(options: AgentModelOptions, settings: Settings): string | undefined {
  const { retry, retries, calls, parallel, shield, timeouts, policy } = settings;
  if (allLocal(settings)) {
    const fault = faults.find((name) => settings[name] > 0) ?? (retry !== "none" ? "retry" : timeouts && "timeouts");
    if (fault) return `The local provider has no network, faults or timeouts, so "${fault}" cannot be used with it.`;
  }
  if (retry === "none" && options.retries)
    return `retries is ${retries}, but retry is "none". Choose same-key or fresh-key.`;
  if (retry !== "none" && retries === 0) return `retry is "${retry}", but retries is 0.`;
  if (retry !== "none" && !timeouts && settings.error === 0)
    return `retry is "${retry}", but with no timeouts nothing is retried.`;
  if (parallel > calls.length) return `parallel is ${parallel}, but the plan has only ${calls.length} call(s).`;
  if (shield > calls.length) return `shield is ${shield}, but the plan has only ${calls.length} call(s).`;
  if (options.shield && policy.notices !== "outside-shield")
    return `shield is set, but policy "${policy.name}" has no shielded section.`;
  return undefined;
}

/** Fills in the defaults. Refuses unknown names, bad numbers and options that contradict each other. */
export function resolveOptions(options: AgentModelOptions): Settings {
  knownKeys("model option", options, [...names, ...faults]);
  const isObject = typeof options.policy === "object" && options.policy !== null;
  mustBe("policy", 'one of "policies" or come from definePolicy()', options.policy, isObject);
  const policy = definePolicy(options.policy);
  const provider = readProviderChoice(options.provider);
  const calls = plan(options.calls ?? 2);
  const ids = calls.map(({ id }) => id);
  for (const id of listedIds(provider)) oneOf("operation ID in provider:", id, ids);
  const retry = oneOf("retry mode", options.retry ?? "none", retryModes);
  const settings: Settings = {
    policy,
    provider,
    retry,
    retries: wholeNumber("retries", options.retries ?? Number(retry !== "none"), 0, MAX_BUDGET),
    calls,
    parallel: wholeNumber("parallel", options.parallel ?? 1, 1, MAX_CALLS),
    shield: wholeNumber("shield", options.shield ?? Number(policy.notices === "outside-shield"), 0, MAX_CALLS),
    timeouts: trueOrFalse("timeouts", options.timeouts ?? !allLocal({ provider, calls })),
    cancel: oneOf("cancel source", options.cancel ?? "any", [...cancelSources, "any"]),
    ...budgetsOf((fault) => options[fault]),
    journal: oneOf("journal", options.journal ?? "none", journals),
  };
  const problem = contradiction(options, settings);
  if (problem) throw new InputError(problem);
  return settings;
}
