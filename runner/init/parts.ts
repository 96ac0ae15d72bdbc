// The project's own exports that could be the parts of an agent, such as its provider and its tools.
// A name only proposes them: a run decides.
import { dirname } from "node:path";
import { slotAt, type Tried } from "./draft.ts";
import { SECRET, samplesFor, TEXT } from "./samples.ts";
import { specifierOf, textOf } from "./shapes/source.ts";
import { contains, type Edit, pathsIn, quoted, type Value } from "./values.ts";

export interface Part {
  readonly file: string;
  readonly kind: string;
  readonly name: string;
}

const MAX_ITEMS = 12;
const MAX_CANDIDATES = 3;
/** The usual arguments of a part that takes some, as code. */
const ARGUMENTS = [`{ apiKey: ${quoted(SECRET)}, model: "gpt-4o" }`, quoted(SECRET), ""];
/** A part for one of these vendors sends requests that the search can answer. */
const KNOWN_VENDOR = /openai|anthropic|claude|gemini/i;
const STAND_IN = /^(mock|fake|stub|abstract|base)/i;
const MAKES = /^(create|make|build|get|load|default)/;

export function partsIn(files: readonly string[]): Part[] {
  const exports = files.flatMap((file) =>
    [...textOf(file).matchAll(/^export (?:async )?(class|function|const) (\w+)/gm)].map(([, kind = "", name = ""]) => ({
      file,
      kind,
      name,
    })),
  );
  return exports.filter(({ kind, name }) => !STAND_IN.test(name) && (kind !== "function" || MAKES.test(name)));
}

function codeFor({ file, kind, name }: Part, folder: string, args = ""): string {
  const exported = `(await world.import(${specifierOf(file, folder)})).${name}`;
  return kind === "const" ? exported : `${kind === "class" ? "new" : "await"} ${exported}(${args})`;
}

/** For `provider`, the exports whose names end so. For `tools`, also the list of those that end in "Tool". */
function valuesFor(name: string, parts: readonly Part[], folder: string): Value[] {
  const endingIn = (word: string): Part[] =>
    parts
      .filter((part) => word.length > 2 && part.name.toLowerCase().endsWith(word))
      .sort((one, other) => Number(KNOWN_VENDOR.test(other.name)) - Number(KNOWN_VENDOR.test(one.name)));
  const word = name.toLowerCase();
  if (word.endsWith("s")) {
    const items = endingIn(word.slice(0, -1));
    const lists = ["const", "class"].map((kind) => items.filter((part) => part.kind === kind).slice(0, MAX_ITEMS));
    return [
      ...lists.flatMap((list) => (list.length > 0 ? [list.map((part) => codeFor(part, folder))] : [])),
      ...endingIn(word)
        .slice(0, MAX_CANDIDATES)
        .map((part) => codeFor(part, folder, "process.cwd()")),
    ];
  }
  const makers = [...endingIn(word), ...endingIn(`${word}client`)].filter(({ kind }) => kind !== "const");
  const likeliest = makers.sort((one, other) => Number(other.kind === "class") - Number(one.kind === "class"));
  return ARGUMENTS.flatMap((args) => likeliest.slice(0, MAX_CANDIDATES).map((part) => codeFor(part, folder, args)));
}

/** For the arguments of a constructor or a function, and their fields. The first edit gives each its likeliest part. */
export function partEdits({ draft, seen }: Tried, parts: readonly Part[]): Edit[] {
  const { parameters } = draft.shape;
  if (parameters === undefined || (seen.tools.length > 0 && seen.failure === undefined)) return [];
  const fields = [...seen.misses, ...pathsIn(draft.values)].filter(
    (path) => path.length === 3 && /^call/.test(path[0] ?? ""),
  );
  const choices = [...new Map(fields.map((path) => [path.join(), slotAt(path)])).values(), ...parameters]
    .filter(({ name }) => !contains(samplesFor(name), TEXT))
    // Once the model has answered, only lists such as the tools are still wanting.
    .filter(({ name }) => seen.replies === 0 || name.endsWith("s"))
    .map(({ name, path }) => valuesFor(name, parts, dirname(draft.file)).map((value) => [path, value] as const))
    .filter(({ length }) => length > 0);
  const isSingle = ([change]: Edit): boolean => typeof change?.[1] === "string";
  return [choices.filter(isSingle).flatMap((each) => each.slice(0, 1)), ...choices.flat().map((change) => [change])];
}
