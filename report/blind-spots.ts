import { groupBy } from "../checker/support/group.ts";
import type { Result } from "./results.ts";

/** What the proofs of one program left out, and how to put it in. */
export function assumptionNotes(results: readonly Result[]): string[] {
  const { assumed = [] } = results.find((result) => result.assumed) ?? {};
  return assumed.map(({ text, paste }) => `Not tried: ${text}.${paste ? ` To try that, add: ${paste}` : ""}`);
}

/**
 * Says what the other proofs can still miss. Suites with the same blind spots share one note, which names them if it must.
 * A program's proof, which has a level, says only what applies to it.
 */
export function blindSpotNotes(results: readonly Result[]): string[] {
  const proofs = results.filter(({ verdict, faults }) => verdict === "holds" && faults === undefined);
  const suites = [...groupBy(proofs, ({ suite }) => suite)].map(([name, own]) => {
    return { name, spots: [...new Set(own.flatMap(({ blindSpots = [] }) => blindSpots))].join("; ") };
  });
  const groups = groupBy(suites, ({ spots }) => spots);
  const notes = [...groups].flatMap(([spots, same]) => {
    const where = groups.size > 1 ? ` in ${same.map(({ name }) => name).join(", ")}` : "";
    return spots === "" ? [] : `What "holds" can still miss${where}: ${spots}.`;
  });
  return notes.length > 0 ? [...notes, "stopcheck's docs/verdicts.md explains each."] : [];
}
