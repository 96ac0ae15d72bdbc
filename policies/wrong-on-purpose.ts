import { definePolicy, type Policy } from "../models/agent/policy.ts";
import { neverHappened, readOnlyLookup, reconciling } from "./sound.ts";

export interface BuiltinPolicy extends Policy {
  /** The policy has a mistake for the checker to find, so `stopcheck matrix` never recommends it. */
  readonly wrongOnPurpose?: true;
}

/** Defines a policy with that field. It is not enumerable, so a user's `{ ...policy }` does not copy it. */
export function wrongOnPurpose(policy: Policy): Policy {
  const described = { ...policy, description: `Wrong on purpose: ${policy.description}` };
  return definePolicy(Object.defineProperty(described, "wrongOnPurpose", { value: true }));
}

export const optimistic = wrongOnPurpose({
  name: "optimistic",
  description: 'takes silence for "it never happened", and "accepted" for "completed".',
  notices: "at-once",
  lostTrack: neverHappened,
  accepted: "completed",
});

export const trusting = wrongOnPurpose({
  ...reconciling,
  name: "trusting",
  description: 'as reconciling, but takes "not-found" for "it never happened".',
  lookup: { ...readOnlyLookup, "not-found": neverHappened },
});
