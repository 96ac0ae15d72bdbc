// A retry that differs from its first attempt, by a number or a host, would count as a new operation and so hide a
// duplicate. What a program sends when nothing goes wrong is no retry. Anything else may be one, unless a route says.
import { doubt, guess, seen } from "../../../checker/caveat.ts";
import { digest } from "../../../checker/support/digest.ts";
import { ANY_GROUPING } from "../../../models/caveats.ts";
import { LEVEL_0 } from "../../fault-levels.ts";
import type { Port } from "../port.ts";
import type { Sent } from "./operations.ts";

const ADVICE = `Give each request its operation's ID with the route option: the same "call" for a retry, and another for a new operation.`;

/** A hedge is sent with no fault, so only the user can tell it from two operations. */
function mayBeHedged({ request: first, key, outcome, hasEffect }: Sent, { request, key: ownKey }: Sent): boolean {
  if (outcome !== "open" || !hasEffect || first.url.host === request.url.host) return false;
  const isSame = first.body === request.body && (first.body !== "" || first.url.pathname === request.url.pathname);
  return isSame || (key !== undefined && key === ownKey);
}

/**
 * Casts doubt on a write that follows one whose outcome is unknown, until some run sends it with no fault or cancel before
 * it. `write` is the first dispatch of its operation, and `earlier` are the run's dispatches before it.
 *
 * With `isWide`, there may be too many runs with no fault to try them all. Until they have been, the doubt is only a guess.
 */
export function doubtRetry(port: Port, write: Sent, earlier: readonly Sent[], isWide: boolean): void {
  const { abortReasons, hadBadAnswer, hadUnknownOutcome } = port.faults;
  const twins = earlier.filter(({ shape }) => shape === write.shape);
  const subject = digest(`${new Set(twins.map(({ call }) => call)).size} ${write.shape}`);
  const usual = `usual write ${subject}`;
  const call = JSON.stringify(write.call);
  const hedged = earlier.find((other) => mayBeHedged(other, write));
  if (hedged) {
    const text = `${JSON.stringify(hedged.call)} and ${call} are open at once at two hosts, with one body or key. If they are one operation, a duplicate would go unseen. ${ADVICE}`;
    port.caveat(guess("hedged-request", text, { about: "attempts" }));
  }
  if (hadBadAnswer || hadUnknownOutcome || abortReasons.length > 0 || port.stopped) {
    const first = earlier.findLast(({ outcome, hasEffect }) => hasEffect && outcome !== "known");
    if (first === undefined) return;
    const text = `The program sends ${call} only after a fault or the cancel, and may then not know what became of ${JSON.stringify(first.call)}. If it is a retry, a duplicate would go unseen. ${ADVICE}`;
    const details = { subject, unless: [usual] };
    port.caveat(doubt("possible-retry", text, { ...details, about: "attempts", given: isWide ? [LEVEL_0] : [] }));
    port.caveat(guess("unknown-operation", text, { ...details, spares: ANY_GROUPING }));
    return;
  }
  port.caveat(seen(usual));
  const twin = twins.find(({ outcome }) => outcome === "open");
  if (twin === undefined) return;
  const text = `${JSON.stringify(twin.call)} and ${call} are open at once and differ only in a time or a random ID, but were taken for two operations. ${ADVICE}`;
  port.caveat(guess("twin-requests", text, { spares: ANY_GROUPING }));
}
