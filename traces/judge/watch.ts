import { evaluate, strictView } from "../../checker/property.ts";
import { type Call, type Ledger, record } from "../../models/ledger.ts";
import type { View } from "../../models/view.ts";
import type { Property } from "../../properties/define.ts";
import { factsOf, type TraceEvent } from "../read/event.ts";

/** Told of each field that a predicate reads, of a call or else of the run. It gives what the predicate will see. */
export type Reader = (field: string, value: unknown, call: Call | undefined) => unknown;

export function after(ledger: Ledger, event: TraceEvent): Ledger {
  return factsOf(event).reduce(record, ledger);
}

/** A trace has no actors, and reading them is an error. */
export const viewOf = (ledger: Ledger): View => strictView({ ledger }) as View;

function watched<T extends object>(target: T, read: (field: string, value: unknown) => unknown): T {
  return new Proxy(target, {
    set: () => false,
    get: (_, field) =>
      typeof field === "string" && Object.hasOwn(target, field)
        ? read(field, Reflect.get(target, field))
        : Reflect.get(target, field),
  });
}

/** Runs a predicate and tells `read` what its answer depends on. */
export function evaluateWatched(property: Property, ledger: Ledger, read: Reader): boolean {
  const calls = ledger.calls.map((call) => watched(call, (field, value) => read(field, value, call)));
  return evaluate(property, viewOf(watched({ ...ledger, calls }, (field, value) => read(field, value, undefined))));
}
