// A variable outside the machine is no part of a state. If an action changes one that a guard or an `assign` reads, the
// search sees only its first value.
import type { AnyStateMachine } from "xstate";
import { nodesOf } from "../nodes.ts";
import type { Closures } from "./closure.ts";
import { listedActions } from "./names.ts";
import { sourceOf } from "./source.ts";
import { objectsAmong, reachable } from "./values.ts";

/** How many calls deep helpers are read, and how many objects inside one captured object. */
const [MAX_DEPTH, MAX_OBJECTS] = [3, 200];

/** The fields in which XState's own actions and guards keep XState's code, or an actor's logic. */
const XSTATE_CODE: readonly string[] = ["resolve", "retryResolve", "execute", "check", "src"];

function functionsIn(value: unknown, depth = 0): object[] {
  if (Object(value) !== value || depth > 2 * MAX_DEPTH) return [];
  const fields = Object.entries(value as object).filter(([key]) => !XSTATE_CODE.includes(key));
  const inner = fields.flatMap(([, field]) => functionsIn(field, depth + 1));
  return typeof value === "function" ? [value, ...inner] : inner;
}

/** The captured variables (by name) and objects that a machine's guards and other expressions can read. */
export function readByExpressions(machine: AnyStateMachine, closures: Closures): Set<string | object> {
  const { actions, guards } = machine.implementations;
  const transitions = nodesOf(machine.root).flatMap((node) => [
    ...[...node.transitions.values()].flat(),
    ...(node.always ?? []),
  ]);
  const allActions = [...Object.values(actions), ...listedActions(machine).map(({ action }) => action)];
  const executed = allActions.filter((action) => typeof action !== "function" || "resolve" in action);
  const read = new Set<string | object>();
  const visit = (fn: object, depth: number): void => {
    for (const name of sourceOf(fn)?.captured ?? []) {
      const scope = closures
        .of(fn)
        .closure?.scopes.slice(0, -1)
        .find((variables) => name in variables);
      read.add(name);
      for (const value of reachable(objectsAmong([scope && Reflect.get(scope, name)]), MAX_OBJECTS)) {
        if (read.has(value)) continue;
        read.add(value);
        if (typeof value === "function" && depth < MAX_DEPTH) visit(value, depth + 1);
      }
    }
  };
  for (const fn of [...executed, ...Object.values(guards), ...transitions.map(({ guard }) => guard)].flatMap((part) =>
    functionsIn(part),
  ))
    visit(fn, 0);
  return read;
}
