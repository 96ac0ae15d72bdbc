import { complaintOf, listed, programProperty } from "./define.ts";

export const noLeaks = programProperty("no-leaks", {
  description:
    "A run that has ended leaves no listener on the signal, no timer, no open response body or transaction, and no running command.",
  needs: ["end", "watched bodies"],
  list: ({ leaks }) => leaks.map(complaintOf),
  tell: (leaks) => `The run had ended, yet it left behind ${listed(leaks)}.`,
});
