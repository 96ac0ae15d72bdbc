import { InputError } from "../../checker/support/errors.ts";
import { knownKeys, oneOf, trueOrFalse } from "../../checker/support/validate.ts";

const fences = ["unsupported", "removes", "tombstone"] as const;
const flags = ["keys", "local", "forgets", "stale", "callbacks"] as const;

/** How one kind of provider differs from the others. Each flag is false by default. */
export interface ProviderTraits {
  readonly name: string;
  /** One line, for listings. */
  readonly description?: string;
  /** Whether a key that is in progress or committed stops a second commit. */
  readonly keys?: boolean;
  /** What a fence does: nothing (the default), remove accepted requests, or also leave a tombstone. */
  readonly fence?: (typeof fences)[number];
  /** In the agent's process: no network, faults or timeouts. */
  readonly local?: boolean;
  /** May forget committed keys. */
  readonly forgets?: boolean;
  /** A lookup may miss a committed effect. */
  readonly stale?: boolean;
  /** Answers `accepted` at once and sends the receipt as a callback. */
  readonly callbacks?: boolean;
}

/** A kind of provider, made by `defineProvider`. The provider statechart reads nothing else. */
export type Provider = Required<ProviderTraits>;

/** Tells a provider from a map of operation IDs. It is global, since a second copy of this package may make providers. */
const brand = Symbol.for("stopcheck.provider");

export const isProvider = (value: unknown): value is Provider => brand in Object(value);

/**
 * Makes a provider from the traits that the built-in ones are made of. It goes wherever a provider's name does.
 * Throws if a trait is unknown or contradicts another.
 *
 * @example
 * const jobs = defineProvider({ name: "jobs", keys: true, callbacks: true, fence: "removes" });
 */
export function defineProvider(traits: ProviderTraits): Provider {
  knownKeys("provider trait", traits, ["name", "description", "fence", ...flags]);
  const { name, description = "", fence = "unsupported" } = traits;
  if (typeof name !== "string" || name.trim() === "") throw new InputError("A provider needs a name.");
  const where = `provider ${JSON.stringify(name)}`;
  const flag = (trait: (typeof flags)[number]): boolean =>
    trueOrFalse(`"${trait}" of the ${where}`, traits[trait] ?? false);
  const provider = {
    [brand]: true,
    name,
    description,
    keys: flag("keys"),
    fence: oneOf(`"fence" of the ${where}:`, fence, fences),
    local: flag("local"),
    forgets: flag("forgets"),
    stale: flag("stale"),
    callbacks: flag("callbacks"),
  };
  if (provider.forgets && !provider.keys) throw new InputError(`The ${where} forgets keys, so it needs keys: true.`);
  if (provider.local && provider.callbacks)
    throw new InputError(`The ${where} is local, so it has no network to send callbacks over.`);
  return Object.freeze(provider);
}

const builtin = [
  {
    name: "local",
    fence: "tombstone",
    local: true,
    description: "In the same process; noticing the cancel removes an uncommitted request.",
  },
  { name: "plain", description: "Ignores keys: every request that arrives commits." },
  { name: "idempotent", keys: true, description: "One effect for each key; a repeat gets the stored receipt." },
  {
    name: "expiring",
    keys: true,
    forgets: true,
    description: "Idempotent, but may forget committed keys at any time.",
  },
  { name: "stale", keys: true, stale: true, description: "Idempotent, but a lookup may miss a committed effect." },
  {
    name: "webhook",
    keys: true,
    callbacks: true,
    description: "Idempotent; accepts at once and sends the receipt as a callback, at least once.",
  },
  {
    name: "best-effort",
    keys: true,
    fence: "removes",
    description: "Idempotent; a fence removes an accepted request but is not remembered.",
  },
  {
    name: "fencing",
    keys: true,
    fence: "tombstone",
    description: "Idempotent; a fence removes accepted requests and refuses later ones.",
  },
] as const;

/** A built-in kind of provider. `stopcheck list` describes each. */
export type ProviderName = (typeof builtin)[number]["name"];

export const providerNames: ProviderName[] = builtin.map(({ name }) => name);

export const providers = Object.fromEntries(builtin.map((traits) => [traits.name, defineProvider(traits)])) as Readonly<
  Record<ProviderName, Provider>
>;
