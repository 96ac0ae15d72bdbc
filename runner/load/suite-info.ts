import { agentModel, modelSettings } from "../../models/agent/agent-model.ts";
import { resolveOptions } from "../../models/agent/options.ts";
import { properties } from "../../properties/all.ts";
import { builtinSuites } from "../../properties/builtin.ts";
import type { Suite } from "../../properties/suite.ts";
import { fileWord, flagWords } from "../../report/command.ts";
import type { ModelSpec, Source } from "../../report/results.ts";
import type { SuiteInfo } from "../job.ts";
import { portablePath } from "../paths.ts";
import { isPolicyFile, isProviderFile, loadPolicy, loadProvider, loadSuites } from "./load.ts";
import { hasNamedPolicy, modelFlags, modelName, specOf } from "./model-spec.ts";

/** What `stopcheck check` was asked for. A model's `policy` and `provider` are built-in names or files. */
export type Target = { readonly builtin: true } | { readonly file: string } | { readonly model: ModelSpec };

/** A suite of only built-in parts can be made again from its model's options. For any other, the source is empty. */
function modelSource({ system, properties: own, allow }: Suite): Source {
  const settings = modelSettings(system);
  const builtin = allow === undefined && own.every((property) => Object.values(properties).includes(property));
  return settings && builtin && hasNamedPolicy(settings) && typeof settings.provider === "string"
    ? { model: specOf(settings) }
    : {};
}

export function suiteInfo(suite: Suite, source: Source = modelSource(suite), selector?: readonly string[]): SuiteInfo {
  const expected = new Map(Object.entries(suite.expect ?? {}));
  const listed = suite.properties.map(({ name, kind }) => ({ name, kind, expected: expected.get(name) ?? "holds" }));
  const usesAgentModel = modelSettings(suite.system) !== undefined;
  return { name: suite.name, properties: listed, source, selector, agentModel: usesAgentModel };
}

/** `alone` says that the file exports no other suite, so a command needs no `--suite` to select this one. */
export function suiteInfoInFile(suite: Suite, file: string, alone: boolean): SuiteInfo {
  const selector = [fileWord(file), ...flagWords({ suite: alone ? undefined : suite.name })];
  return suiteInfo(suite, { suiteFile: file }, selector);
}

async function modelInfo(model: ModelSpec): Promise<SuiteInfo> {
  const options = { ...model, policy: await loadPolicy(model.policy), provider: await loadProvider(model.provider) };
  const settings = resolveOptions(options);
  const files = {
    ...(isPolicyFile(model.policy) && { policyFile: portablePath(model.policy) }),
    ...(model.provider && isProviderFile(model.provider) && { providerFile: portablePath(model.provider) }),
  };
  const suite = { name: modelName(settings), system: agentModel(options), properties: Object.values(properties) };
  return suiteInfo(suite, { model: specOf(settings, files) }, modelFlags(settings, files));
}

export async function listSuites(target: Target): Promise<SuiteInfo[]> {
  if ("model" in target) return [await modelInfo(target.model)];
  if ("builtin" in target) {
    return builtinSuites.map((suite) => suiteInfo(suite, undefined, ["--builtin", "--suite", suite.name]));
  }
  const suites = await loadSuites(target.file);
  return suites.map((suite) => suiteInfoInFile(suite, target.file, suites.length === 1));
}
