import { noLeaks } from "./no-leaks.ts";
import { sparesOtherRuns } from "./spares-other-runs.ts";
import { stopsPromptly } from "./stops-promptly.ts";
import { validHistory } from "./valid-history.ts";

/**
 * The built-in properties that only a program can have, by name. On any other system they are an error.
 *
 * @example
 * const system = program({}, (world) => world.call("charge", { signal: world.signal }));
 * suite({ name: "shop", system, properties: [programProperties["stops-promptly"], programProperties["no-leaks"]] });
 */
export const programProperties = Object.freeze({
  "stops-promptly": stopsPromptly,
  "no-leaks": noLeaks,
  "valid-history": validHistory,
  "spares-other-runs": sparesOtherRuns,
});
