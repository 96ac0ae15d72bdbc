import { compose } from "../checker/statecharts/compose/session.ts";
import { chartWiring, type StatechartsOptions } from "../checker/statecharts/options.ts";
import type { System } from "../checker/system.ts";
import type { View } from "./view.ts";

/** A system of your own XState machines, unmodified. Predicates get `{ actors }`: each actor's snapshot by name. */
export function statecharts(options: StatechartsOptions): System<View> {
  return compose(chartWiring<View>(options));
}
