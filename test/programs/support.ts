import { follow, replay } from "../../checker/replay.ts";
import { stepLabel } from "../../checker/step.ts";
import { verify } from "../../checker/verify.ts";
import { programWith } from "../../programs/program.ts";
import { resources } from "../../programs/resources/all.ts";
import { properties } from "../../properties/all.ts";

const resolve = (property) => (typeof property === "string" ? properties[property] : property);

/** A program with no warm-up, which costs four runs and more. It is for tests of what a resource answers. */
export const coldProgram = (options, body) => programWith(resources, options, body, { suite: false, packages: false });

/**
 * Unless a test says how to search, it gets a short sample and then the proof that a user gets by default.
 * A program's counterexample is shrunk, but there is no search for a shorter one that goes another way.
 */
export function findings(system, list, options = {}) {
  const search = options.search === undefined && { search: "auto", runs: 40 };
  const session = system.open();
  if (session.prove) session.effort = { ...session.effort, shortenRuns: 1 };
  return verify(session, list.map(resolve), { ...search, seed: "test", suite: "test", ...options });
}

export async function finding(system, property, options = {}) {
  return (await findings(system, [property], options))[0];
}

/** A fortieth of the budget of an exhaustive search is that of the default search. */
export const proof = (system, property) => finding(system, property, { search: "exhaustive", share: 1 / 40 });

export const labels = ({ path }) => path.steps.map(stepLabel);

export const replayed = (system, property, path) => replay(system.open(), resolve(property), path);

export const followed = (system, steps) => follow(system.open(), steps);

/** The view at the end of the run that always takes the first step, as long as that is fair. */
export async function plainRun(system) {
  const session = system.open();
  let view: unknown;
  try {
    await session.run((point) => {
      view = point.view();
      return point.steps[0]?.fair ? point.steps[0] : undefined;
    });
  } finally {
    session.close();
  }
  return view;
}

/** Every different list of marks that a finished run can have. */
export async function endings(system) {
  const seen = new Set();
  const predicate = ({ ledger, marks }) => {
    if (ledger.ended) seen.add(marks.join(" "));
    return true;
  };
  const { verdict, reason } = await finding(
    system,
    { name: "endings", kind: "always", predicate },
    { search: "exhaustive" },
  );
  if (verdict !== "holds") throw new Error(reason);
  return [...seen].sort();
}
