import { compose } from "../checker/statecharts/compose/session.ts";
import { chartWiring, type StatechartsOptions } from "../checker/statecharts/options.ts";
import type { System } from "../checker/system.ts";
import type { View } from "./view.ts";

/**
 * A system of your own XState machines, unmodified. A check explores every order of their inputs, messages, timers and
 * promise outcomes. Predicates get `actors`: each actor's snapshot by name. Throws if an option is not valid.
 *
 * @example
 * statecharts({ actors: { order }, inputs: { order: [{ type: "pay" }] }, outcomes: { charge: [{ error: "declined" }] } });
 */
export function statecharts(options: StatechartsOptions): System<View> {
  return compose(chartWiring<View>(options));
}
