// Decides which of an application's tools the suite calls.
import { ACTS } from "../trial/observation.ts";
import { type Draft, gradeOf, isClean, linesOf, type Tried, withEdit, workOfTools, works } from "./draft.ts";
import type { Project } from "./project.ts";
import { pruned } from "./prune.ts";
import { missingKeys } from "./repairs.ts";
import type { Trials } from "./trials.ts";
import { codeOf, type Edit, entriesOf, fromJson, quoted, type Value, valueAt } from "./values.ts";

const MAX_TOOLS = 16;
const MAX_SCRIPTED = 2;

/** Calls each tool once, and adds the variables that one needs. */
export async function survey(start: Tried, project: Project, trials: Trials): Promise<{ draft: Draft; runs: Tried[] }> {
  let { draft } = start;
  const runs: Tried[] = [];
  const tools = start.seen.tools.toSorted((one, other) => Number(ACTS.test(other)) - Number(ACTS.test(one)));
  for (const tool of tools.slice(0, MAX_TOOLS)) {
    let tried = await trials.run(draft, { tool });
    const added = missingKeys(tried, project);
    const keyed =
      workOfTools(tried).length === 0 && added.length > 0 && (await trials.run(withEdit(draft, added), { tool }));
    if (keyed && gradeOf(keyed) > gradeOf(tried)) {
      tried = await pruned(
        keyed,
        added.map(([path]) => path),
        trials,
        tool,
      );
      draft = tried.draft;
    }
    runs.push(tried);
  }
  return { draft, runs };
}

export const isSound = (tried: Tried): boolean => isClean(tried) && tried.seen.doubt === undefined;

/** A tool that ends the check, or keeps it from a verdict, would do so under any model. A script leaves it out. */
export function scriptFor(runs: readonly Tried[]): Edit {
  const sound = runs.filter(isSound).sort((one, other) => other.seen.effects.length - one.seen.effects.length);
  if (sound.length === runs.length || sound.length === 0) return [];
  const calls = sound
    .slice(0, MAX_SCRIPTED)
    .flatMap(({ seen: { call } }) => (call ? { tool: quoted(call.tool), input: fromJson(call.input) } : []));
  const before = Array.from({ length: sound[0]?.seen.call?.turn ?? 0 }, () => '"Done."');
  return [[["model"], [...before, calls]]];
}

interface Variant {
  readonly label: string;
  readonly call: Value;
  /** Whether it leads to lines or work that the tool's earlier inputs do not. Any other may differ after a fault. */
  readonly isNew: boolean;
}

/** The calls of an MCP tool, one for each input with which it does some work. */
async function variantsOf(tried: Tried, trials: Trials): Promise<Variant[]> {
  const [[name, first] = []] = entriesOf(tried.draft.values.tools);
  if (name === undefined) return [];
  const factsOf = (each: Tried): string[] => [...linesOf(each), ...each.seen.work];
  const known = new Set(factsOf(tried));
  const variants = [{ label: name, call: first, isNew: true }];
  for (const edit of tried.draft.shape.edits?.(tried) ?? []) {
    const draft = withEdit(tried.draft, edit);
    const call = valueAt(draft.values, ["tools", name]);
    const other = codeOf(call) !== codeOf(first) && (await trials.run(draft));
    if (!other || !isSound(other) || !works(other)) continue;
    const isNew = factsOf(other).some((fact) => !known.has(fact));
    for (const fact of factsOf(other)) known.add(fact);
    variants.push({ label: `${name} ${variants.length + 1}`, call, isNew });
  }
  return variants;
}

/** An MCP server's suite calls the tools that were seen to do some work, and first those with an effect. */
export async function withOtherTools({ draft, seen }: Tried, others: readonly Tried[], trials: Trials): Promise<Draft> {
  const working = others
    .filter((other) => other.draft.shape.role === "tools" && works(other))
    .sort((one, other) => Math.sign(other.seen.effects.length) - Math.sign(one.seen.effects.length));
  const variants: Variant[] = [];
  for (const other of working)
    if (variants.filter(({ isNew }) => isNew).length < MAX_TOOLS) variants.push(...(await variantsOf(other, trials)));
  const kept = variants.toSorted((one, other) => Number(other.isNew) - Number(one.isNew)).slice(0, MAX_TOOLS);
  const asksModel = seen.heard.any || working.some((other) => other.seen.heard.any);
  const inputs: Edit = variants
    .filter((each) => kept.includes(each))
    .map(({ label, call }) => [["tools", label], call]);
  return withEdit(draft, asksModel ? inputs : [...inputs, [["model"], undefined]]);
}

/** Those that an MCP server has listed, and that the suite does not call. */
export function uncalledTools({ values }: Draft, others: readonly Tried[]): string[] {
  const listed = values.tools ? others.flatMap(({ seen }) => Object.keys(seen.inputs)) : [];
  return listed.filter((name) => valueAt(values, ["tools", name]) === undefined);
}
