import { withPlace } from "../../checker/scene.ts";
import { programProperty } from "./define.ts";

export const stopsPromptly = programProperty("stops-promptly", {
  description: "After the cancel, the run is never left waiting only on what began before it.",
  needs: ["cancel", "prompt yields", "awaited timers"],
  complaint({ ledger, waits }) {
    if (!ledger.cancelled || ledger.ended || waits.length === 0) return false;
    // The disk soon answers, and the state after that is checked too.
    if (waits.some(({ kind }) => kind === "disk")) return false;
    // What another run begins after the cancel does not excuse this one.
    if (waits.some(({ afterCancel, run }) => afterCancel && run === undefined)) return false;
    return `The agent had been told to stop, yet it went on waiting for ${waits.map(withPlace).join(" and ")}.`;
  },
});
