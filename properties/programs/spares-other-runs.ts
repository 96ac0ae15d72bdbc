import { withPlace } from "../../checker/scene.ts";
import { programProperty } from "./define.ts";

export const sparesOtherRuns = programProperty("spares-other-runs", {
  description: "Work in world.otherRun never ends with the cancel's abort, and is never left waiting for ever.",
  needs: ["other run", "cancel", "finished other runs"],
  list: ({ otherRuns }) =>
    otherRuns.flatMap(({ label, state, place }) => {
      if (state !== "aborted" && state !== "stuck") return [];
      const run = withPlace({ text: `The other run "${label}"`, place });
      const harm = state === "stuck" ? "is left waiting for ever" : "was ended by a cancel that was not meant for it";
      return { subject: label, operation: label, kind: state, sort: state, place, text: `${run} ${harm}.` };
    }),
  tell: ([first]) => first?.text ?? "",
});
