import { withPlace } from "../../checker/scene.ts";
import { programProperty } from "./define.ts";

export const sparesOtherRuns = programProperty("spares-other-runs", {
  description: "Work in world.otherRun never ends with the cancel's abort, and is never left waiting for ever.",
  needs: ["other run", "cancel", "finished other runs"],
  complaint({ otherRuns }) {
    const harmed = otherRuns.find(({ state }) => state === "aborted" || state === "stuck");
    if (harmed === undefined) return false;
    const run = withPlace({ ...harmed, text: `The other run "${harmed.label}"` });
    return `${run} ${harmed.state === "stuck" ? "is left waiting for ever" : "was ended by a cancel that was not meant for it"}.`;
  },
});
