import { withPlace } from "../../checker/scene.ts";
import { programProperty } from "./define.ts";

export const noLeaks = programProperty("no-leaks", {
  description: "A run that has ended leaves no listener on the signal, no timer and no open response body.",
  needs: ["end", "watched bodies"],
  complaint: ({ leaks }) =>
    leaks.length > 0 && `The run had ended, yet it left behind ${[...new Set(leaks.map(withPlace))].join(" and ")}.`,
});
