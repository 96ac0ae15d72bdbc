// Decides which of an application's tools the suite calls.
import { type Draft, isClean, linesOf, type Tried, withEdit, works } from "./draft.ts";
import type { Trials } from "./trials.ts";
import { codeOf, type Edit, entriesOf, fromJson, quoted, type Value, valueAt } from "./values.ts";

export const MAX_TOOLS = 16;
const MAX_SCRIPTED = 2;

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

const isOfTool = ({ draft }: Tried): boolean => draft.shape.role === "tools";

/**
 * An MCP server's suite calls the tools that were seen to do some work, and first those with an effect. The others come
 * last, so that a proof names the code in them that no run has reached.
 */
export async function withOtherTools({ draft, seen }: Tried, others: readonly Tried[], trials: Trials): Promise<Draft> {
  const working = others
    .filter((other) => isOfTool(other) && works(other))
    .sort((one, other) => Math.sign(other.seen.effects.length) - Math.sign(one.seen.effects.length));
  const variants: Variant[] = [];
  for (const other of working)
    if (variants.filter(({ isNew }) => isNew).length < MAX_TOOLS) variants.push(...(await variantsOf(other, trials)));
  for (const idle of others.filter((other) => isOfTool(other) && isSound(other) && !works(other)))
    for (const [label, call] of entriesOf(idle.draft.values.tools)) variants.push({ label, call, isNew: false });
  const kept = variants.toSorted((one, other) => Number(other.isNew) - Number(one.isNew)).slice(0, MAX_TOOLS);
  const asksModel = seen.heard.any || working.some((other) => other.seen.heard.any);
  const inputs: Edit = variants
    .filter((each) => kept.includes(each))
    .map(({ label, call }) => [["tools", label], call]);
  return withEdit(draft, asksModel ? inputs : [...inputs, [["model"], undefined]]);
}

/** Those that an MCP server has listed, and that do no work in the suite. */
export function uncheckedTools({ values }: Draft, others: readonly Tried[]): string[] {
  const listed = values.tools ? others.flatMap(({ seen }) => Object.keys(seen.inputs)) : [];
  const working = others.filter(works).flatMap(({ draft }) => entriesOf(draft.values.tools).map(([name]) => name));
  return listed.filter((name) => !working.includes(name) || valueAt(values, ["tools", name]) === undefined);
}
