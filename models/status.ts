/** The statuses that claim nothing. */
export const unclaimed = ["pending", "cancelled-outcome-unknown", "unresolved"] as const;

export const statuses = [
  ...unclaimed,
  "completed",
  "reconciled-committed",
  "cancelled-before-commit",
  "failed",
  "compensated",
  "compensation-failed",
] as const;

/** What a tool says about one call. */
export type Status = (typeof statuses)[number];

export function makesClaim(status: Status | undefined): status is Status {
  return status !== undefined && !unclaimed.some((other) => other === status);
}

export const cancelSources = ["user-cancel", "parent-timeout", "budget-exhausted"] as const;

/** Who asked the agent to stop. */
export type CancelSource = (typeof cancelSources)[number];
