import { neverHappened } from "./fenced.ts";
import { wrongOnPurpose } from "./wrong-on-purpose.ts";

export const optimistic = wrongOnPurpose({
  name: "optimistic",
  description: 'takes silence for "it never happened", and "accepted" for "completed".',
  notices: "at-once",
  lostTrack: neverHappened,
  accepted: "completed",
});
