import fc from "fast-check";
import { mergeCoverage } from "../coverage.ts";
import type { Coverage } from "../scene.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { brief } from "../support/validate.ts";
import type { Family, Member, Session, System } from "../system.ts";
import { type Arbitrary, type Drawn, draw, redraw, simpler, stepOf, textOf } from "./values.ts";

function systemFor<T, V>({ wrapped, text }: Drawn<T>, make: (value: T) => System<V>): System<V> {
  const { value_: value, hasToBeCloned } = wrapped;
  let system: System<V>;
  try {
    // Generated functions and streams remember how they were used, which shows in their text.
    system = make(hasToBeCloned ? fc.cloneIfNeeded(value) : value);
  } catch (cause) {
    throw new InputError(`The function of forAll() threw for the value ${text}: ${messageOf(cause)}`, { cause });
  }
  if (typeof system?.open === "function") return system;
  if (system instanceof Promise) system.catch(() => {});
  throw new InputError(
    `The function of forAll() returned ${brief(system)} for the value ${text}. It must return a system.`,
  );
}

function memberOf<T, V>(arbitrary: Arbitrary<T>, drawn: Drawn<T>, open: (drawn: Drawn<T>) => Session<V>): Member<V> {
  const { value_: value } = drawn.wrapped;
  return {
    value,
    text: drawn.text,
    step: stepOf(drawn),
    open: () => open(drawn),
    *simpler(): Iterable<Member<V>> {
      for (const candidate of simpler(arbitrary, drawn)) yield memberOf(arbitrary, candidate, open);
    },
    audit(): void {
      if (textOf(value) === drawn.text) return;
      throw new InputError(
        `The system changed its value from ${drawn.text} to ${textOf(value)}. All its runs share the value, so change a copy.`,
      );
    },
  };
}

/** The session has no runs of its own. Search and replay open a member, and reports show the one that was opened last. */
function openFamily<T, V>(arbitrary: Arbitrary<T>, make: (value: T) => System<V>): Session<V> {
  let last: Session<V> | undefined;
  let coverage: Coverage[] | undefined;
  let warnings: readonly string[] | undefined;
  const open = (drawn: Drawn<T>): Session<V> => (last = systemFor(drawn, make).open());
  const family: Family<V> = {
    draw: (seed) => memberOf(arbitrary, draw(arbitrary, seed), open),
    find(step) {
      const drawn = redraw(arbitrary, step);
      return typeof drawn === "string" ? drawn : memberOf(arbitrary, drawn, open);
    },
    searched(session) {
      const reached = session.display.coverage();
      if (reached) coverage = mergeCoverage([...(coverage ?? []), ...reached]);
      // A warning says that no run did something, which another value may have done.
      const own = session.warnings?.() ?? [];
      warnings = warnings?.filter((warning) => own.includes(warning)) ?? own;
    },
  };
  return {
    family,
    display: {
      get lanes(): readonly string[] {
        return [...new Set(["input", ...(last?.display.lanes ?? [])])];
      },
      machines: () => last?.display.machines() ?? {},
      coverage: () => coverage,
    },
    run(): never {
      throw new Error("A family is run through its members.");
    },
    caveats: () => [],
    warnings: () => warnings ?? [],
  };
}

/** The systems that a function makes from the values of an arbitrary, as one. */
export function familySystem<T, V>(arbitrary: Arbitrary<T>, make: (value: T) => System<V>): System<V> {
  return { open: () => openFamily(arbitrary, make) };
}
