import { definePolicy } from "../models/policy.ts";
import { neverHappened } from "./fenced.ts";

export const optimistic = definePolicy({
  name: "optimistic",
  description: 'Wrong on purpose: takes silence for "it never happened", and "accepted" for "completed".',
  notices: "at-once",
  lostTrack: neverHappened,
  accepted: "completed",
});
