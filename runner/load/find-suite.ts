import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { InputError, messageOf } from "../../checker/support/errors.ts";
import { oneOf } from "../../checker/support/validate.ts";
import { agentModel } from "../../models/agent/agent-model.ts";
import { readProvider } from "../../models/provider/choice.ts";
import { properties } from "../../properties/all.ts";
import { type Allowing, allowing } from "../../properties/allow.ts";
import type { Property } from "../../properties/define.ts";
import type { Suite } from "../../properties/suite.ts";
import type { Saved } from "../../report/files/counterexample.ts";
import type { Source } from "../../report/results.ts";
import { relativeTo } from "../paths.ts";
import { readCounterexample } from "../saved-files.ts";
import { suiteFilesIn } from "./discover.ts";
import { loadPolicyFile, loadProviderFile, loadSuites, namedPolicy } from "./load.ts";

export function byName<T extends { readonly name: string }>(what: string, name: string, among: readonly T[]): T {
  const known = among.map((item) => item.name);
  return among[known.indexOf(oneOf(what, name, known))] as T;
}

/** A property of a suite, passing over what the suite allows. */
export const propertyOf = ({ properties, allow }: Suite, name: string): Allowing =>
  allowing(byName("property", name, properties), allow);

async function findInProject(name: string): Promise<Suite> {
  for (const file of await suiteFilesIn(".")) {
    const found = (await loadSuites(file)).find((suite) => suite.name === name);
    if (found !== undefined) return found;
  }
  throw new InputError(`No *.check file here has the suite ${JSON.stringify(name)}. Name its file with --suite.`);
}

/** Loads the suite of a result or saved file. If the source is empty, the suite is looked for in the project's suite files. */
export async function openSuite(name: string, { suiteFile, model }: Source = {}): Promise<Suite> {
  if (suiteFile !== undefined) {
    if (!existsSync(suiteFile)) throw new InputError(`The suite file ${suiteFile} is gone. Name it with --suite.`);
    return byName("suite", name, await loadSuites(suiteFile));
  }
  if (model === undefined) return findInProject(name);
  const { policyFile, providerFile, ...options } = model;
  const policy = policyFile === undefined ? namedPolicy(model.policy) : await loadPolicyFile(policyFile);
  const provider =
    providerFile === undefined ? readProvider(model.provider ?? "idempotent") : await loadProviderFile(providerFile);
  return { name, system: agentModel({ ...options, policy, provider }), properties: Object.values(properties) };
}

type SavedWithSuite = { saved: Saved; source: Source; suite: Suite; property: Property };

/** Reads a counterexample file and loads its suite, from `suiteFile` if that is given. */
export async function locateCounterexample(file: string, suiteFile?: string): Promise<SavedWithSuite> {
  const saved = readCounterexample(file);
  try {
    const source = suiteFile === undefined ? relativeTo(saved, dirname(file), ".") : { suiteFile };
    const suite = await openSuite(saved.suite, source);
    return { saved, source, suite, property: propertyOf(suite, saved.property) };
  } catch (cause) {
    throw new InputError(`${file}: ${messageOf(cause)}`, { cause });
  }
}
