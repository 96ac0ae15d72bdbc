// What to change in a draft, going by what its run has shown. The likeliest edits come first.

import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { groupBy } from "../../checker/support/group.ts";
import { isScript } from "../../sandbox/modules/syntax.ts";
import { type Path, RETURNS } from "../trial/observation.ts";
import type { Tried } from "./draft.ts";
import { sqliteEdits } from "./migrations.ts";
import { partEdits } from "./parts.ts";
import type { Project } from "./project.ts";
import { CONTROLLER, FUNCTION, OF_TYPE, SIGNAL, samplesFor, samplesForVariable, sampleWith, TEXT } from "./samples.ts";
import { matchesIn, specifierOf } from "./shapes/source.ts";
import { codeOf, type Edit, entriesOf, pathsIn, quoted, type Value, valueAt } from "./values.ts";

/** How many of the latest missing members are tried one by one. */
const MAX_MISSES = 8;
const MAX_LITERALS = 3;
const MAX_FIRST_PARTS = 4;
/** A variable that no example lists is tried only with such a name, so that no switch is turned on. */
const CREDENTIAL = /^[A-Z\d_]+_(KEY|TOKEN|SECRET)$/;

const single = (path: Path, values: readonly Value[]): Edit[] => values.map((value) => [[path, value]]);
const complaintOf = ({ seen }: Tried): string => `${seen.failure} ${seen.doubt} ${seen.output.slice(-3000)}`;

/** An empty stand-in for a module that cannot load. The members that are then missed give it its exports. */
function standIns(tried: Tried): Edit[] {
  const [, name, native] = /modules: \{ (".*?"): \{\} \}|native code of (\S+)/.exec(complaintOf(tried)) ?? [];
  const path = ["modules", name ? JSON.parse(name) : native];
  return (name ?? native) && !valueAt(tried.draft.values, path) ? single(path, [{}]) : [];
}

/** A command that runs one of the project's scripts, as an MCP server's does, runs it in the check too. */
export function scripts({ draft, seen }: Tried): Edit[] {
  return seen.commands.flatMap(({ line, argv }) => {
    const script = argv.slice(1).find((word) => isScript(word) && existsSync(word));
    if (!script || !/(node|tsx|npx)$/.test(argv[0] ?? "")) return [];
    return single(["commands", line], [{ start: specifierOf(resolve(script), dirname(draft.file)) }]);
  });
}

/** Sets each credential that the application has looked for in vain. */
export function missingKeys({ draft, seen }: Tried, { variables }: Project): Edit {
  const names = seen.variables.filter((name) => CREDENTIAL.test(name));
  return names
    .filter((name) => valueAt(draft.values, ["env", name]) === undefined)
    .map((name) => [["env", name], samplesForVariable(name, variables[name])[0]]);
}

function variableEdits(tried: Tried, project: Project): Edit[] {
  const [{ draft, seen }, { variables }] = [tried, project];
  const samples = (name: string): string[] => samplesForVariable(name, variables[name]);
  const isUnset = (name: string): boolean => valueAt(draft.values, ["env", name]) === undefined;
  const all = (names: readonly string[]): Edit => names.map((name) => [["env", name], samples(name)[0]]);
  const needsUrl = /\burl\b/i.test(seen.failure ?? "");
  const read = seen.variables.filter(
    (name) => name in variables || CREDENTIAL.test(name) || (needsUrl && /_URL$/.test(name)),
  );
  const words = new Set(complaintOf(tried).match(/\b[A-Z][A-Z\d_]{2,}\b/g));
  const isVariable = (word: string): boolean =>
    word in variables || (word.includes("_") && seen.variables.includes(word));
  const named = [...words].filter((word) => isVariable(word) || CREDENTIAL.test(word) || /_URL$/.test(word));
  return [
    all(named.filter(isUnset)),
    ...named.flatMap((name) => single(["env", name], samples(name).slice(0, isUnset(name) ? 1 : undefined))),
    missingKeys(tried, project),
    all(read.filter((name) => isUnset(name) && name in variables)),
    ...read
      .filter(isUnset)
      .slice(-MAX_MISSES)
      .reverse()
      .map((name) => all([name])),
  ];
}

function exampleFiles({ examples }: Project): Edit[] {
  const copies = Object.entries(examples).map(
    ([file, example]) => [["files", file], `readFileSync(${quoted(example)}, "utf8")`] as const,
  );
  return copies.map((copy) => [copy]);
}

/** Gives each value what a validator has asked for. Of a union's demands, the first counts. */
function validated({ draft, seen }: Tried): Edit {
  const changes = seen.complaints.flatMap(({ path, expected = "", allowed }) => {
    const fits = (sample: Value): boolean =>
      expected === (Array.isArray(sample) ? "array" : typeof sample === "object" ? "object" : "string");
    const value = allowed ?? samplesFor(path.at(-1) ?? "").find(fits) ?? OF_TYPE[expected];
    const isChange = value !== undefined && JSON.stringify(value) !== JSON.stringify(valueAt(draft.values, path));
    return isChange && typeof valueAt(draft.values, path.slice(0, -1)) === "object" ? [[path, value] as const] : [];
  });
  return changes.reverse();
}

/** The members that the application has missed, the latest first, and only those that the draft can give. */
export function missesOf({ draft, seen }: Tried): Path[] {
  const distinct = new Map(seen.misses.toReversed().map((path) => [JSON.stringify(path), path]));
  return [...distinct.values()].filter((path) => {
    const holder = valueAt(draft.values, path.slice(0, -1));
    return typeof holder === "object" && !Array.isArray(holder);
  });
}

/** Whether an error says that the application has tried to call the value. */
function isCalled(tried: Tried, path: Path): boolean {
  const called = /([\w$]+)\)? is not a (function|constructor)/.exec(complaintOf(tried))?.[1];
  // The name is lost where an export was destructured or renamed, and a stand-in's members are mostly functions.
  const isExport = path[0] === "modules" && path.at(-1) !== RETURNS && valueAt(tried.draft.values, path) === undefined;
  return called === path.at(-1) || (isExport && / is not a (function|constructor)/.test(complaintOf(tried)));
}

/** The texts that the source gives a member, or compares it with. Those of a type such as `UserType`, for `user.type`, come first. */
function literalsFor(tried: Tried, path: Path): string[] {
  const [holder = "", name = ""] = path.slice(-2).map((key) => key.replace(/\W/g, ""));
  const starts = [`type (?:${holder})?${name} =[\\s|]*`, `\\b${name}\\??\\s*(?::|[!=]==?)\\s*`];
  const literals = starts.flatMap((start) => matchesIn(tried, new RegExp(`${start}["']([\\w./-]+)["']`, "gi")));
  return literals.slice(0, MAX_LITERALS).map(quoted);
}

function missingValues(tried: Tried): { first: Edit[]; later: Edit[] } {
  const misses = missesOf(tried);
  const nameOf = (path: Path): string => path.at(-1) ?? "";
  const retyped = misses.flatMap((path) => {
    const [holder, value] = [path.slice(0, -1), sampleWith(nameOf(path), path.slice(0, -1))];
    return value && holder.length > 1 && entriesOf(valueAt(tried.draft.values, holder)).length === 0
      ? single(holder, [value])
      : [];
  });
  const samples = (path: Path): readonly Value[] => {
    if (nameOf(path) === RETURNS) return [{}, "true"];
    const named = samplesFor(nameOf(path));
    if (isCalled(tried, path)) return [FUNCTION];
    const written = literalsFor(tried, path);
    return named.length > 0
      ? [...named, ...written]
      : [...written, ...(path[0] === "body" ? [TEXT, {}] : [{}, FUNCTION, TEXT])];
  };
  const fields = misses.filter((path) => !nameOf(path).startsWith("Symbol."));
  const named = fields.filter((path) => samplesFor(nameOf(path)).length > 0);
  const tasks = named.filter((path) => JSON.stringify(samples(path)[0]).includes(`"${TEXT}"`));
  const all = (paths: readonly Path[]): Edit => paths.map((path) => [path, samples(path)[0]]);
  return {
    first: [
      ...retyped,
      all(fields.filter((path) => isCalled(tried, path))),
      all(tasks),
      ...[...groupBy(named, ([root]) => root).values()].map(all),
    ],
    later: [...new Set([...fields.slice(0, MAX_MISSES), ...named])].flatMap((path) => single(path, samples(path))),
  };
}

/** Other samples for the values that are there, and samples for the parameters that have none. */
function alternatives(tried: Tried): Edit[] {
  const { draft } = tried;
  const called = pathsIn(draft.values).filter((path) => isCalled(tried, path));
  const fields = pathsIn(draft.values).filter((path) => path.length > 1 && /^(body|call)/.test(path[0] ?? ""));
  const parameters = (draft.shape.parameters ?? []).flatMap(({ name, path }) => {
    const samples = samplesFor(name);
    return single(path, samples.length > 0 ? samples : [{}, undefined, TEXT, FUNCTION]);
  });
  return [
    ...called.flatMap((path) => single(path, [FUNCTION])),
    ...fields.flatMap((path) => single(path, samplesFor(path.at(-1) ?? "").slice(1))),
    ...parameters,
  ];
}

export function repairsOf(tried: Tried, project: Project): Edit[] {
  const { draft, seen } = tried;
  const { first, later } = missingValues(tried);
  const [named = [], ...variables] = variableEdits(tried, project);
  const parts = partEdits(tried, project.parts);
  const edits = [
    ...standIns(tried),
    named,
    /key|token/i.test(seen.failure ?? "") ? missingKeys(tried, project) : [],
    seen.heard.any ? [] : validated(tried),
    ...scripts(tried),
    ...sqliteEdits(tried, project.migrations),

    ...(draft.shape.edits?.(tried) ?? []).slice(0, 1),
    ...first,
    ...parts.slice(0, MAX_FIRST_PARTS),
    ...(draft.shape.edits?.(tried) ?? []),
    ...exampleFiles(project),
    ...variables.slice(0, 4),
    // One that was set along with others may be a switch that skips the work.
    ...(seen.failure || seen.heard.any
      ? []
      : entriesOf(draft.values.env).map(([name]): Edit => [[["env", name], undefined]])),
    ...parts,
    ...later,
    ...alternatives(tried),
    ...variables,
    // The application may run its migrations itself.
    ...(seen.failure ? single(["postgres"], [undefined]) : []),
  ];
  const isChange = ([path, value]: Edit[number]): boolean =>
    JSON.stringify(value) !== JSON.stringify(valueAt(draft.values, path));
  // A stand-in is outside the program's function, and has no signal or world.
  const isPossible = ([path, value]: Edit[number]): boolean =>
    path[0] !== "modules" || !(value === SIGNAL || value === CONTROLLER || /\bworld\./.test(codeOf(value)));
  return edits.map((edit) => edit.filter(isPossible)).filter((edit) => edit.some(isChange));
}
