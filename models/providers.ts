/** How one kind of provider differs from the others. The provider statechart reads nothing else. */
export interface ProviderTraits {
  readonly description: string;
  /** Whether a key that is in progress or committed stops a second commit. */
  readonly keys: boolean;
  /** What a fence does: nothing, remove accepted requests, or also leave a tombstone. */
  readonly fence: "unsupported" | "removes" | "tombstone";
  /** In the agent's process: no network, faults or timeouts. */
  readonly local?: boolean;
  /** May forget committed keys. */
  readonly forgets?: boolean;
  /** A lookup may miss a committed effect. */
  readonly stale?: boolean;
  /** Answers `accepted` at once and sends the receipt as a callback. */
  readonly callbacks?: boolean;
}

const idempotent = { keys: true, fence: "unsupported" } as const;

const table = {
  local: {
    keys: false,
    fence: "tombstone",
    local: true,
    description: "In the same process; noticing the cancel removes an uncommitted request.",
  },
  plain: { keys: false, fence: "unsupported", description: "Ignores keys: every request that arrives commits." },
  idempotent: { ...idempotent, description: "One effect for each key; a repeat gets the stored receipt." },
  expiring: { ...idempotent, forgets: true, description: "Idempotent, but may forget committed keys at any time." },
  stale: { ...idempotent, stale: true, description: "Idempotent, but a lookup may miss a committed effect." },
  webhook: {
    ...idempotent,
    callbacks: true,
    description: "Idempotent; accepts at once and sends the receipt as a callback, at least once.",
  },
  "best-effort": {
    keys: true,
    fence: "removes",
    description: "Idempotent; a fence removes an accepted request but is not remembered.",
  },
  fencing: {
    keys: true,
    fence: "tombstone",
    description: "Idempotent; a fence removes accepted requests and refuses later ones.",
  },
} satisfies Record<string, ProviderTraits>;

/** A kind of provider. `stopcheck list` describes each. */
export type ProviderName = keyof typeof table;

export const providers: Readonly<Record<ProviderName, ProviderTraits>> = table;

export const providerNames = Object.keys(table) as ProviderName[];
