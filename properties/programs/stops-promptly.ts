import { complaintOf, listed, programProperty } from "./define.ts";

export const stopsPromptly = programProperty("stops-promptly", {
  description: "After the cancel, the run is never left waiting only on what began before it.",
  needs: ["cancel", "prompt yields", "awaited timers"],
  list({ ledger, stopped, waits }) {
    if (!stopped || ledger.ended) return [];
    // The disk or the database soon answers, and the state after that is checked too.
    if (waits.some(({ kind }) => kind === "disk" || kind === "statement")) return [];
    // What another run begins after the cancel does not excuse this one.
    if (waits.some(({ afterCancel, run }) => afterCancel && run === undefined)) return [];
    return waits.map(complaintOf);
  },
  tell: (waits) => `The agent had been told to stop, yet it went on waiting for ${listed(waits)}.`,
});
