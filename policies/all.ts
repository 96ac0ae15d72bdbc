import { blind } from "./blind.ts";
import { compensating } from "./compensating.ts";
import { cooperative } from "./cooperative.ts";
import { fenced } from "./fenced.ts";
import { optimistic } from "./optimistic.ts";
import { polling } from "./polling.ts";
import { reconciling } from "./reconciling.ts";
import { shielded } from "./shielded.ts";
import { trusting } from "./trusting.ts";
import { variants } from "./variants.ts";
import type { BuiltinPolicy } from "./wrong-on-purpose.ts";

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
