import { everyEffect, needing } from "./define.ts";
import { recordsAdvice } from "./writes.ts";

export const noOrphans = needing(
  "endable",
  everyEffect(
    "no-orphans",
    "No effect is committed after the run has ended.",
    (call) =>
      call.effectsAfterEnd > 0 &&
      (() => `The run had ended, yet ${call.id} took effect afterwards, with nobody watching.${recordsAdvice(call)}`),
  ),
);
