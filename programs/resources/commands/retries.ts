// A retry whose line differs from the first attempt's would count as another command, and so hide a duplicate. As over
// HTTP, what a program starts when nothing goes wrong is no retry. Anything else may be one, unless the suite says.
import { guess, seen } from "../../../checker/caveat.ts";
import { digest } from "../../../checker/support/digest.ts";
import { ANY_GROUPING } from "../../../models/caveats.ts";
import { withoutMadeValues } from "../http/operations.ts";
import type { Port } from "../port.ts";
import { labelOf } from "./command-line.ts";

/** `earlier` are the names of the commands with an effect that the execution has started before. */
export function doubtRetry(port: Port, name: string, earlier: readonly string[]): void {
  if (earlier.includes(name)) return;
  const shape = (line: string): string => withoutMadeValues(line, port.process.random.uuids);
  const subject = digest(`${new Set(earlier.filter((other) => shape(other) === shape(name))).size} ${shape(name)}`);
  const usual = `usual command ${subject}`;
  const { hadBadAnswer, hadUnknownOutcome } = port.faults;
  const last = earlier.at(-1);
  if (!hadBadAnswer && !hadUnknownOutcome && !port.stopped) port.caveat(seen(usual));
  else if (last !== undefined) {
    const text = `The program starts ${labelOf(name)} only after a fault or the cancel. If it is a retry of ${labelOf(last)}, a duplicate would go unseen. Have the commands option give each its "call": the same for a retry, and another for new work.`;
    port.caveat(guess("unknown-command", text, { subject, unless: [usual], spares: ANY_GROUPING }));
  }
}
