// The blind spots that one line of a suite would lift. A result prints the first three that apply.
import type { Caveat } from "../../checker/caveat.ts";
import type { ProgramSettings } from "../options.ts";
import { IMPORT_LINE } from "./isolation.ts";

/** By ID, those that most often hide a fault first. */
function linesFor({ model, faults, timeouts }: ProgramSettings): Record<string, string | false> {
  return {
    "unmeasured-lines": IMPORT_LINE,
    // The caveat brings its own line, if the user's code reads the clock.
    "slow-wait": false,
    launcher: false,
    "no-timeouts": "timeouts: true",
    "no-error": "error: 1",
    microtasks: "microtasks: 10_000",
    "more-timeouts": `timeouts: ${Number(timeouts) + 1}`,
    "no-crash": "crash: 1",
    model: Array.isArray(model) && 'model: "any"',
    "more-faults": Number.isFinite(faults) && `faults: ${faults + 1}`,
    "no-decline": "decline: 1",
    "no-duplicate": "duplicate: 1",
  };
}

/** Gives each such blind spot its line, and its place among the others. */
export function withLine(settings: ProgramSettings): (caveat: Caveat) => Caveat {
  const lines = linesFor(settings);
  const ids = Object.keys(lines);
  return (caveat) => {
    const paste = caveat.kind === "blind-spot" && (caveat.paste ?? lines[caveat.id]);
    return paste ? { ...caveat, paste, rank: ids.length - ids.indexOf(caveat.id) + ((caveat.rank ?? 0) % 1) } : caveat;
  };
}
