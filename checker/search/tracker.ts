// What `Judge` does for one run, as a value, so that runs which come to the same state and memory can be merged.
// It is for systems whose runs all end, so a liveness property is broken only by a run that may stop too early.
import { type Data, PredicateError, type Property } from "../property.ts";
import type { Step } from "../step.ts";
import type { Point } from "../system.ts";

export interface Moment<V> extends Pick<Point<V>, "view" | "test"> {
  /** Whether no step here has to be taken. */
  readonly mayStop: boolean;
}

/** `owed`: a goal has yet to come true. `cleared`: nothing can decide the property any more. A monitor has its state. */
type Entry = "open" | "owed" | "cleared" | "decided" | Data | PredicateError;

/** What the properties have to remember of a run. */
export interface Memory {
  /** One for each property. */
  readonly entries: readonly Entry[];
  readonly key: string;
}

export class Tracker<V> {
  readonly properties: readonly Property<V>[];
  /** Those whose trigger has been true. */
  readonly triggered = new Set<Property<V>>();
  /** Those that need no more looking at. */
  readonly closed = new Set<Property<V>>();

  constructor(properties: readonly Property<V>[]) {
    this.properties = properties;
  }

  /** The memory at `moment`. `last` is the point before it and the step from there, unless it is the first. */
  next(moment: Moment<V>, last?: { readonly memory: Memory; readonly moment: Moment<V>; readonly step: Step }): Memory {
    let key = "";
    const entries = this.properties.map((property, index): Entry => {
      const before = last?.memory.entries[index];
      let entry: Entry = "cleared";
      try {
        if (!this.closed.has(property) && (before === undefined || isOpen(before)))
          entry = this.#entry(
            property,
            moment,
            last && { moment: last.moment, step: last.step, entry: before as Entry },
          );
      } catch (error) {
        if (!(error instanceof PredicateError)) throw error;
        entry = error;
      }
      key += typeof entry === "string" ? entry[1] : JSON.stringify(entry instanceof Error ? entry.message : entry.key);
      return entry;
    });
    return { entries, key };
  }

  #entry(property: Property<V>, moment: Moment<V>, last?: { entry: Entry; moment: Moment<V>; step: Step }): Entry {
    const { kind, trigger, monitor } = property;
    if (monitor) {
      const before = last?.entry as Data | undefined;
      const state =
        last && before ? monitor.next(before, last.moment.view(), moment.view(), last.step.name) : monitor.initial;
      return state.key === before?.key || monitor.holds(state) ? state : "decided";
    }
    if (kind !== "eventually") return moment.test(property) === (kind === "sometimes") ? "decided" : "open";
    const fires = trigger === undefined || moment.test(trigger);
    if (trigger && fires) this.triggered.add(property);
    if (moment.test(property)) return trigger ? "open" : "cleared";
    if (!fires && last?.entry !== "owed") return "open";
    return moment.mayStop ? "decided" : "owed";
  }
}

/** Whether the run so far is a counterexample or witness, or has made one of the property's functions fail. */
export const isDecided = (entry: Entry | undefined): boolean => entry === "decided" || entry instanceof PredicateError;

/** Whether the rest of the run could still decide the property. */
export const isOpen = (entry: Entry): boolean => entry !== "cleared" && !isDecided(entry);
