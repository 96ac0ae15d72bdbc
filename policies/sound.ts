import { definePolicy, type Policy, type Rule } from "../models/agent/policy.ts";

export const cooperative = definePolicy({
  name: "cooperative",
  description: "Notices the cancel at once, stops waiting, and admits that the outcome is unknown.",
  notices: "at-once",
  lostTrack: ({ cancelled }) => (cancelled ? "cancelled-outcome-unknown" : "unresolved"),
});

export const polling = definePolicy({
  ...cooperative,
  name: "polling",
  description: "Notices the cancel at a poll: at the latest, just after sending its next request.",
  notices: "at-poll",
});

export const blind = definePolicy({
  ...cooperative,
  name: "blind",
  description: "Never notices the cancel.",
  notices: "never",
});

export const shielded = definePolicy({
  ...cooperative,
  name: "shielded",
  description: "Notices the cancel at once, but first finishes the shielded section if it has begun.",
  notices: "outside-shield",
});

export const readOnlyLookup: NonNullable<Policy["lookup"]> = {
  found: "reconciled-committed",
  receipt: "reconciled-committed",
  "not-found": "unresolved",
  timeout: "unresolved",
};

export const reconciling = definePolicy({
  name: "reconciling",
  description: "On losing track, makes one read-only lookup; never repeats the action.",
  notices: "at-once",
  lostTrack: "lookup",
  lookup: readOnlyLookup,
});

/** The claim that the effect has not happened and never will. */
export const neverHappened: Rule = ({ cancelled }) => (cancelled ? "cancelled-before-commit" : "failed");

export const fenced = definePolicy({
  name: "fenced",
  description: "On losing track, sends a fence until it is answered.",
  notices: "at-once",
  lostTrack: "fence",
  fence: {
    fenced: neverHappened,
    "too-late": "reconciled-committed",
    receipt: "reconciled-committed",
    acknowledged: "unresolved",
    unsupported: "unresolved",
    timeout: "fence",
  },
});

export const compensating = definePolicy({
  ...fenced,
  name: "compensating",
  description:
    "As fenced; after a cancel it undoes each committed call, newest first, each with its own authorization.",
  undo: { authorization: "at-commit", report: "on-answer" },
});
