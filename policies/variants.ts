import { definePolicy } from "../models/policy.ts";
import { compensating } from "./compensating.ts";
import { fenced } from "./fenced.ts";
import { readOnlyLookup, reconciling } from "./reconciling.ts";

/** Sound policies with one mistake each. The built-in suites show that each mistake is caught. */
export const variants = {
  repeating: definePolicy({
    ...reconciling,
    name: "repeating",
    description: "Wrong on purpose: as reconciling, but takes a missing receipt as permission to repeat.",
    lookup: { ...readOnlyLookup, "not-found": "repeat" },
  }),
  overwriting: definePolicy({
    ...reconciling,
    name: "overwriting",
    description: "Wrong on purpose: as reconciling, but a late or repeated callback overwrites the status.",
    lateReceipt: "completed",
  }),
  "hasty-failure": definePolicy({
    ...fenced,
    name: "hasty-failure",
    description: 'Wrong on purpose: as fenced, but reports "failed" when any one attempt is declined.',
    declined: "failed",
  }),
  "unchecked-undo": definePolicy({
    ...compensating,
    name: "unchecked-undo",
    description: "Wrong on purpose: as compensating, but authorization is checked only when the undo is sent.",
    undo: { authorization: "when-sending", report: "on-answer" },
  }),
  "hasty-undo": definePolicy({
    ...compensating,
    name: "hasty-undo",
    description: 'Wrong on purpose: as compensating, but reports "compensated" before the answer.',
    undo: { authorization: "at-commit", report: "when-sending" },
  }),
};
