import { InputError } from "../checker/support/errors.ts";
import { brief, knownKeys, oneOf } from "../checker/support/validate.ts";
import type { System as SystemOf } from "../checker/system.ts";
import type { View } from "../models/view.ts";
import { validateAllow } from "./allow.ts";
import type { Property } from "./define.ts";

/** Something to check, made by `agentModel`, `statecharts`, `program` or `forAll`. Its members are internal. */
export type System = SystemOf<View>;

/** A system, what must be true of it, and the violations that are known. */
export interface Suite {
  readonly name: string;
  readonly system: System;
  readonly properties: readonly Property[];
  /** By property name. The default is `holds`, which accepts `passed`. A `violated` that is not found fails the suite. */
  readonly expect?: Readonly<Record<string, "holds" | "violated">>;
  /** By the name of a built-in property: the operations, waits or leaks that it passes over. `*` matches anything. */
  readonly allow?: Readonly<Record<string, readonly string[]>>;
}

/**
 * Validates a suite and returns it. A `*.check.ts` file exports one, or an array of them, as its default.
 *
 * @example
 * export default suite({ name: "stop", system: agentModel({ policy: policies.fenced }), properties: [properties.settles] });
 */
export function suite(definition: Suite): Suite {
  knownKeys("suite option", definition, ["name", "system", "properties", "expect", "allow"]);
  const { name, system, properties, expect = {}, allow = {} } = definition;
  if (typeof name !== "string" || name.trim() === "") throw new InputError("A suite needs a name.");
  const problem = (text: string): InputError => new InputError(`Suite ${JSON.stringify(name)} ${text}`);
  if (typeof system?.open !== "function")
    throw problem("needs a system from agentModel(), statecharts() or program().");
  if (!Array.isArray(properties) || properties.length === 0) throw problem("has no properties to check.");
  const names: string[] = [];
  for (const [index, property] of properties.entries()) {
    if (typeof property?.predicate !== "function" || !["always", "eventually", "sometimes"].includes(property.kind)) {
      throw problem(
        `has ${brief(property)} as property ${index + 1}. Is a name misspelt? "stopcheck list" shows the built-in ones.`,
      );
    }
    if (names.includes(property.name)) throw problem(`has two properties named ${JSON.stringify(property.name)}.`);
    names.push(property.name);
  }
  knownKeys("expected property", expect, names);
  for (const verdict of Object.values(expect)) oneOf("expected verdict", verdict, ["holds", "violated"]);
  validateAllow(allow, properties);
  return definition;
}
