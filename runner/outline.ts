import { agentModel, modelSettings } from "../models/agent-model.ts";
import { resolveOptions } from "../models/options.ts";
import { properties } from "../properties/all.ts";
import { builtinSuites } from "../properties/builtin.ts";
import type { Suite } from "../properties/suite.ts";
import { fileWord, flagWords } from "../report/command.ts";
import type { ModelSpec, Source } from "../report/results.ts";
import type { Outline } from "./job.ts";
import { isPolicyFile, loadPolicy, loadSuites } from "./load.ts";
import { hasNamedPolicy, modelFlags, modelName, specOf } from "./model-spec.ts";
import { portablePath } from "./paths.ts";

/** What `stopcheck check` was asked for. A model's `policy` is a built-in name or a file. */
export type Target = { readonly builtin: true } | { readonly file: string } | { readonly model: ModelSpec };

/** The model, if that and the built-in properties are all there is to the suite. */
function modelSource({ system, properties: own }: Suite): Source {
  const settings = modelSettings(system);
  const builtin = own.every((property) => Object.values(properties).includes(property));
  return settings && builtin && hasNamedPolicy(settings) ? { model: specOf(settings) } : {};
}

export function outlineOf(suite: Suite, source: Source = modelSource(suite), selector?: readonly string[]): Outline {
  const expected = new Map(Object.entries(suite.expect ?? {}));
  return {
    name: suite.name,
    properties: suite.properties.map(({ name, kind }) => ({
      property: name,
      kind,
      expected: expected.get(name) ?? "holds",
    })),
    source,
    selector,
    agentModel: modelSettings(suite.system) !== undefined,
  };
}

export function outlineInFile(suite: Suite, file: string, alone: boolean): Outline {
  return outlineOf(suite, { suiteFile: file }, [fileWord(file), ...flagWords("suite", alone ? undefined : suite.name)]);
}

async function outlineOfModel(model: ModelSpec): Promise<Outline> {
  const options = { ...model, policy: await loadPolicy(model.policy) };
  const settings = resolveOptions(options);
  const file = isPolicyFile(model.policy) ? portablePath(model.policy) : undefined;
  const suite = { name: modelName(settings), system: agentModel(options), properties: Object.values(properties) };
  return outlineOf(suite, { model: specOf(settings, file) }, modelFlags(settings, file));
}

export async function outlinesOf(target: Target): Promise<Outline[]> {
  if ("model" in target) return [await outlineOfModel(target.model)];
  if ("builtin" in target) {
    return builtinSuites.map((suite) => outlineOf(suite, undefined, ["--builtin", "--suite", suite.name]));
  }
  const suites = await loadSuites(target.file);
  return suites.map((suite) => outlineInFile(suite, target.file, suites.length === 1));
}
