import { countingAttempts, everyEffect } from "./define.ts";
import { recordsAdvice } from "./writes.ts";

export const noDuplicateEffects = countingAttempts(
  everyEffect(
    "no-duplicate-effects",
    "Each operation takes effect at most once.",
    (call) =>
      call.effects > 1 &&
      (() => `${call.id} was meant to happen once, but it took effect ${call.effects} times.${recordsAdvice(call)}`),
  ),
);
