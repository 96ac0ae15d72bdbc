import { compensating, fenced, readOnlyLookup, reconciling } from "./sound.ts";
import { wrongOnPurpose } from "./wrong-on-purpose.ts";

/** Sound policies with one mistake each. The built-in suites show that each mistake is caught. */
export const variants = {
  repeating: wrongOnPurpose({
    ...reconciling,
    name: "repeating",
    description: "as reconciling, but takes a missing receipt as permission to repeat.",
    lookup: { ...readOnlyLookup, "not-found": "repeat" },
  }),
  overwriting: wrongOnPurpose({
    ...reconciling,
    name: "overwriting",
    description: "as reconciling, but a late or repeated callback overwrites the status.",
    lateReceipt: "completed",
  }),
  "hasty-failure": wrongOnPurpose({
    ...fenced,
    name: "hasty-failure",
    description: 'as fenced, but reports "failed" when any one attempt is declined.',
    declined: "failed",
  }),
  "unchecked-undo": wrongOnPurpose({
    ...compensating,
    name: "unchecked-undo",
    description: "as compensating, but authorization is checked only when the undo is sent.",
    undo: { authorization: "when-sending", report: "on-answer" },
  }),
  "hasty-undo": wrongOnPurpose({
    ...compensating,
    name: "hasty-undo",
    description: 'as compensating, but reports "compensated" before the answer.',
    undo: { authorization: "at-commit", report: "when-sending" },
  }),
};
