import { authorizedCompensation } from "./authorized-compensation.ts";
import { honestStatus } from "./honest-status.ts";
import { knownOutcome } from "./known-outcome.ts";
import { noDispatchAfterCancel } from "./no-dispatch-after-cancel.ts";
import { noDuplicateEffects } from "./no-duplicate-effects.ts";
import { noEffectAfterCancel } from "./no-effect-after-cancel.ts";
import { noOrphans } from "./no-orphans.ts";
import { readOnlyReconciliation } from "./read-only-reconciliation.ts";
import { settles } from "./settles.ts";
import { stableStatus } from "./stable-status.ts";
import { strictCompliance } from "./strict-compliance.ts";

/** The built-in properties by name. They read the ledger, so they fit agent models, programs and traces alike. */
export const properties = Object.freeze({
  "no-dispatch-after-cancel": noDispatchAfterCancel,
  "no-effect-after-cancel": noEffectAfterCancel,
  "strict-compliance": strictCompliance,
  "no-duplicate-effects": noDuplicateEffects,
  "honest-status": honestStatus,
  "no-orphans": noOrphans,
  "known-outcome": knownOutcome,
  "stable-status": stableStatus,
  "read-only-reconciliation": readOnlyReconciliation,
  "authorized-compensation": authorizedCompensation,
  settles,
});

export type PropertyName = keyof typeof properties;
