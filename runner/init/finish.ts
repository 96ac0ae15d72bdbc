// Makes a suite of a draft that works. Each change is kept only if a run bears it out.
import { ACTS, type Path } from "../trial/observation.ts";
import { type Draft, gradeOf, isClean, type Stop, type Tried, withEdit, workOfTools, works } from "./draft.ts";
import type { Project } from "./project.ts";
import { bookkeepingIn } from "./records.ts";
import { missesOf, missingKeys, scripts } from "./repairs.ts";
import { CONTROLLER, ID, SIGNAL, samplesFor } from "./samples.ts";
import type { Findings } from "./suite-text.ts";
import type { Trials } from "./trials.ts";
import { contains, type Edit, entriesOf, fromJson, pathsIn, quoted, valueAt } from "./values.ts";

const MAX_STOPS = 25;
const MAX_TOOLS = 16;
const MAX_SCRIPTED = 2;
/** The default of the option `maxSteps`. */
const USUAL_STEPS = 200;

/** Leaves out each of these values that the draft does as well without. */
async function pruned(tried: Tried, paths: readonly Path[], trials: Trials, tool?: string): Promise<Tried> {
  let best = tried;
  for (const path of paths) {
    const value = valueAt(best.draft.values, path);
    if (value === undefined || contains(value, SIGNAL) || contains(value, CONTROLLER)) continue;
    const without = await trials.run(withEdit(best.draft, [[path, undefined]]), { tool });
    if (gradeOf(without) >= gradeOf(best)) best = without;
  }
  return best;
}

/** Leaves out all that the search has added in vain. A list's items stay, and so does what a request or a script must have. */
export function withoutExtras(tried: Tried, trials: Trials): Promise<Tried> {
  const { values } = tried.draft;
  const isOptional = (path: Path): boolean => {
    const [root = "", name] = path;
    if (["model", "tools", "postgres"].includes(root) || name === "content-type" || valueAt(values, [root, "jsonrpc"]))
      return false;
    if (root === "commands") return path.length === 2;
    // Plain JavaScript lets a call do without an argument that its types demand.
    const parameter = path.length === 2 ? tried.draft.shape.parameters?.[root]?.[Number(name)] : undefined;
    if (parameter && typeof samplesFor(parameter)[0] === "string") return false;
    const inList = path.slice(2).some((_, index) => Array.isArray(valueAt(values, path.slice(0, index + 2))));
    return path.length === 1 ? ["env", "files", "flags", "modules", "command", "task"].includes(root) : !inList;
  };
  return pruned(tried, pathsIn(values).filter(isOptional), trials);
}

/** The first stop that is seen to cut the work short. Failing that, one that is meant to: that it does not is a finding. */
export async function withStop(tried: Tried, trials: Trials): Promise<Stop | undefined> {
  const { draft, seen } = tried;
  if (draft.shape.isStopped || (!draft.shape.stops && contains(draft.values, SIGNAL))) return { draft, isMeant: true };
  const amountOf = ({ seen }: Tried): number => seen.replies + seen.dispatches;
  let meant: Stop | undefined;
  for (const stop of (draft.shape.stops?.(tried) ?? []).slice(0, MAX_STOPS)) {
    const stopped = await trials.run(stop.draft, { cancels: true });
    const isShorter = stopped.seen.cancelled && amountOf(stopped) < amountOf(tried);
    if (!isShorter && (meant || !stop.isMeant)) continue;
    // A wrong argument cuts the work short too.
    const plain = await trials.run(stop.draft);
    if (gradeOf(plain) < gradeOf(tried) || amountOf(plain) < seen.replies + seen.dispatches) continue;
    if (isShorter && (stop.isMeant || stopped.seen.failure === undefined)) return stop;
    if (stop.isMeant) meant = stop;
  }
  return meant;
}

/** Calls each tool once, and adds the variables that one needs. */
async function survey(start: Tried, project: Project, trials: Trials): Promise<{ draft: Draft; runs: Tried[] }> {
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

/** A tool that ends the check, or keeps it from a verdict, would do so under any model. A script leaves it out. */
function scriptFor(runs: readonly Tried[]): Edit {
  const isSound = (tried: Tried): boolean => isClean(tried) && tried.seen.doubt === undefined;
  const sound = runs.filter(isSound).sort((one, other) => other.seen.effects.length - one.seen.effects.length);
  if (sound.length === runs.length || sound.length === 0) return [];
  const calls = sound
    .slice(0, MAX_SCRIPTED)
    .flatMap(({ seen: { call } }) => (call ? { tool: quoted(call.tool), input: fromJson(call.input) } : []));
  const before = Array.from({ length: sound[0]?.seen.call?.turn ?? 0 }, () => '"Done."');
  return [[["model"], [...before, calls]]];
}

async function withRecords(draft: Draft, trials: Trials): Promise<Draft> {
  const quiet = await trials.run(draft, { tool: false });
  // With no tools, what it sends is all the work that there is.
  if (quiet.seen.tools.length === 0 && !quiet.seen.effects.some((each) => /^[a-z]+ /.test(each))) return draft;
  const stopped = await trials.run(draft, { tool: false, cancels: true });
  const edit = bookkeepingIn([quiet.seen, stopped.seen]);
  const isStarted = ([path]: Edit[number]): boolean =>
    valueAt(draft.values, [...path.slice(0, 2), "start"]) !== undefined;
  return {
    ...withEdit(
      draft,
      edit.filter((change) => !isStarted(change)),
    ),
    bookkeeping: quiet.seen.work,
  };
}

/** The ways in which the second message may come to continue the first: as it is, under one ID, or in the caller's list. */
function conversations(tried: Tried): Draft[] {
  const { draft } = tried;
  const parameters = Object.entries(draft.shape.parameters ?? {}).flatMap(([root, names]) =>
    names.map((name, index) => ({ name, path: [root, String(index)] })),
  );
  const missing = [...parameters, ...missesOf(tried).map((path) => ({ name: path.at(-1) ?? "", path }))].filter(
    ({ path }) => valueAt(draft.values, path) === undefined,
  );
  const ids = missing.filter(({ name }) => samplesFor(name)[0] === quoted(ID));
  const lists = pathsIn(draft.values).filter(
    (path) => path.length > 1 && /^call/.test(path[0] ?? "") && Array.isArray(valueAt(draft.values, path)),
  );
  const histories = missing.filter(({ name }) => /history|messages/i.test(name)).map(({ path }) => path);
  return [
    draft,
    ...ids.map(({ path }) => withEdit(draft, [[path, quoted(ID)]])),
    ...lists.map((history) => ({ ...draft, history })),
    ...histories.map((history) => ({ ...withEdit(draft, [[history, []]]), history })),
  ];
}

/** Adds a second message, if that reaches the model. */
async function withNextMessage(tried: Tried, trials: Trials): Promise<Draft> {
  if (tried.draft.shape.isOneShot || !tried.seen.heard.first) return tried.draft;
  let best: Tried | undefined;
  for (const draft of conversations(tried).slice(0, 6)) {
    const both = await trials.run({ ...draft, goesOn: true });
    if (!works(both) || !both.seen.heard.next || gradeOf(both) < gradeOf(tried)) continue;
    if (best === undefined || both.seen.heard.both) best = both;
    if (both.seen.heard.both) break;
  }
  return (best ?? tried).draft;
}

/** An MCP server's suite calls each of the tools that were seen to have an effect. */
function withOtherTools({ draft, seen }: Tried, others: readonly Tried[]): Draft {
  const acting = others.filter(
    (other) => other.draft.shape.role === "tools" && works(other) && other.seen.effects.length,
  );
  const tools = acting.slice(0, MAX_TOOLS / 2).flatMap((other) => entriesOf(other.draft.values.tools));
  const asksModel = seen.heard.any || acting.some((other) => other.seen.heard.any);
  const inputs: Edit = tools.map(([name, input]) => [["tools", name], input]);
  return withEdit(draft, asksModel ? inputs : [...inputs, [["model"], undefined]]);
}

/** A run with the warm-up of a real check. A variable may have seemed spare only because a package had read it already. */
async function confirmed(draft: Draft, found: Draft, trials: Trials): Promise<Tried> {
  const spare = entriesOf(found.values.env).filter(([name]) => !valueAt(draft.values, ["env", name]));
  if (spare.length > 0) await trials.restart();
  const tried = await trials.run(draft, { packages: "as needed" });
  if (works(tried) || spare.length === 0) return tried;
  await trials.restart();
  return trials.run(
    withEdit(
      draft,
      spare.map(([name, value]) => [["env", name], value]),
    ),
    { packages: "as needed" },
  );
}

export interface Finished extends Findings {
  readonly draft: Draft;
  /** What ended its last run, which had the warm-up of a real check. */
  readonly problem: string | undefined;
}

/** `found` is the draft as the search left it, and `start` the same with its stop and without its extras. */
export async function finish(
  found: Draft,
  start: Draft,
  others: readonly Tried[],
  project: Project,
  trials: Trials,
): Promise<Finished> {
  let first = await trials.run(start);
  for (const edit of scripts(first)) {
    const started = await trials.run(withEdit(first.draft, edit));
    if (gradeOf(started) >= gradeOf(first)) first = started;
  }
  const surveyed = await survey(first, project, trials);
  let draft = start.shape.role === "tools" ? withOtherTools(first, others) : await withRecords(surveyed.draft, trials);
  const [inSetUp, atOnce] = [await trials.run(draft), await trials.run({ ...draft, loadsAtOnce: true })];
  const needsSetUp =
    !works(atOnce) || atOnce.seen.steps > inSetUp.seen.steps || atOnce.seen.dispatches !== inSetUp.seen.dispatches;
  draft = await withNextMessage(needsSetUp ? inSetUp : atOnce, trials);
  draft = withEdit(draft, scriptFor(surveyed.runs));
  let last = await confirmed(draft, found, trials);
  if (!isClean(last) && draft.goesOn)
    last = await trials.run({ ...last.draft, goesOn: false }, { packages: "as needed" });
  // A run of the search can have several calls and retries.
  const steps = Math.ceil((4 * last.seen.steps) / 100) * 100;
  const runs = [last, ...surveyed.runs].map(({ seen }) => seen);
  return {
    draft: steps > USUAL_STEPS ? withEdit(last.draft, [[["maxSteps"], String(Math.min(steps, 5000))]]) : last.draft,
    runs,
    leftOut: Array.isArray(draft.values.model)
      ? surveyed.runs.filter((run) => !isClean(run) || run.seen.doubt).map(({ seen }) => seen)
      : [],
    problem: last.seen.failure ?? last.seen.doubt,
  };
}
