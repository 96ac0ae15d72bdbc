import { listed, programProperty } from "./define.ts";

export const validHistory = programProperty("valid-history", {
  description: "Each request to the model has a history that its API accepts, with one result for every tool call.",
  needs: ["model request"],
  // The same fault is one cause, whichever tool call it is about.
  list: ({ historyFaults }) =>
    historyFaults.map(({ text, place }) => ({ subject: text, text, place, kind: text.split(" ", 2).join(" ") })),
  tell: (faults) => `The model's API refuses a request whose history has ${listed(faults)}.`,
});
