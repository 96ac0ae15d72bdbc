import { eventually } from "./define.ts";

export const settles = eventually("settles", ({ ledger }) => ledger.ended, {
  description: "Every fair run ends.",
  explain: () => "The run should come to an end, but from here it never has to.",
});
