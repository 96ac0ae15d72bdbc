import { blind, compensating, cooperative, fenced, polling, reconciling, shielded } from "./sound.ts";
import { variants } from "./variants.ts";
import { type BuiltinPolicy, optimistic, trusting } from "./wrong-on-purpose.ts";

/** The built-in cancellation policies by name. `stopcheck list` describes each. */
export const policies = Object.freeze({
  cooperative,
  polling,
  blind,
  shielded,
  reconciling,
  fenced,
  compensating,
  optimistic,
  trusting,
});

/** Every policy that the command line and saved files can name. */
export const namedPolicies: ReadonlyMap<string, BuiltinPolicy> = new Map(Object.entries({ ...policies, ...variants }));

export const isWrongOnPurpose = (name: string): boolean => namedPolicies.get(name)?.wrongOnPurpose === true;
