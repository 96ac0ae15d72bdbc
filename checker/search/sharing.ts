/**
 * Every part of a proof begins with the same so many schedules, and a proof that has no more is never split.
 * Parts that were made with different numbers do not add up.
 */
export const SHARED_SCHEDULES = 500;
