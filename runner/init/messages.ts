// What `init` tells the user: what it has run, what the suite may miss, or why nothing worked.
import { stripVTControlCharacters } from "node:util";
import { InputError } from "../../checker/support/errors.ts";
import { portablePath } from "../paths.ts";
import { gradeOf, isClean, type Tried } from "./draft.ts";
import type { Finished } from "./finish.ts";
import type { FoundStop } from "./stop.ts";
import { canBeStopped, named } from "./suite-text.ts";
import { uncheckedTools } from "./tools.ts";
import { entriesOf, itemsOf, quoted } from "./values.ts";

const MAX_TOLD = 6;
const MAX_REASON = 300;

function reasonOf({ seen }: Tried): string {
  const printed = stripVTControlCharacters(seen.output)
    .trim()
    .replace(/^\s+at .*\n?/gm, "");
  const outcome = seen.failure ?? seen.doubt ?? (seen.ended ? "It did not ask a model" : "It never ended");
  const hasCause = /^The |^Cannot |: /.test(outcome) || printed === "";
  const text = hasCause ? outcome : `${outcome}, and printed: ${printed.slice(-MAX_REASON / 2)}`;
  const line = text
    .replaceAll(`${process.cwd()}/`, "")
    .replace(/\s+/g, " ")
    .replace(" If that is one of its normal endings, catch it.", "");
  return line.length > MAX_REASON ? `${line.slice(0, MAX_REASON)}…` : line;
}

export function nothingWorks(byFile: ReadonlyMap<string, readonly Tried[]>, isChosen: boolean): InputError {
  const lines = [...byFile].flatMap(([file, results]) => {
    const told = results
      .filter((each) => each.draft.shape.role !== "probe" || !isClean(each) || results.length < 3)
      .sort((one, other) => gradeOf(other) - gradeOf(one) || other.draft.shape.weight - one.draft.shape.weight);
    const reasons = [
      ...new Map(
        told.toReversed().map((each) => [reasonOf(each) + (isClean(each) ? each.draft.shape.label : ""), each]),
      ).values(),
    ];
    const shown = told.filter((each) => reasons.includes(each)).slice(0, Math.ceil(MAX_TOLD / byFile.size));
    const more = told.length > shown.length ? [`  and ${told.length - shown.length} more`] : [];
    return [file, ...shown.map((each) => `  ${each.draft.shape.label}: ${reasonOf(each)}`), ...more];
  });
  const naming = isChosen
    ? "Name another module"
    : 'Name the module that runs your agent, as in "stopcheck init src/agent.ts"';
  const advice = `${naming}, or write the suite as docs/applications.md shows.`;
  return new InputError(
    ["Nothing that was tried did an agent's work, so no suite was written.", ...lines, advice].join("\n"),
  );
}

export function summaryOf({ draft, runs }: Finished): string {
  const work = runs.flatMap((seen) => seen.work).filter((each) => !draft.bookkeeping?.includes(each));
  const did = [
    runs.some(({ replies }) => replies > 0) ? "asked the model" : "asked no model",
    work.length > 0 && `led to ${named(work.map(quoted))}`,
  ];
  const records = entriesOf(draft.values.records).flatMap(([, names]) => itemsOf(names));
  const passed = records.length > 0 ? ` Changes to ${named(records)} count as bookkeeping, and are not checked.` : "";
  return `Ran ${portablePath(draft.file)}: ${draft.shape.label}. It ${did.filter(Boolean).join(", and ")}.${passed}`;
}

/** `others` are the best runs of the module's other candidates. */
export function warningsAbout(
  { draft, runs, problem }: Finished,
  stop: FoundStop | undefined,
  others: readonly Tried[],
): string[] {
  const { isIgnored, kills, label = draft.stop ?? "an abort of the signal", passedOver = [] } = stop ?? {};
  const unchecked = uncheckedTools(draft, others);
  const withTools = others.find((other) => other.seen.tools.length > 0 && !isClean(other));
  const advice = withTools
    ? `${withTools.draft.shape.label} offered some, but failed: ${reasonOf(withTools)}`
    : "If your agent has tools, name the module that runs them.";
  return [
    problem && `Its last trial met this, and so may the check: ${problem}`,
    runs.every(({ work, tools }) => work.length + tools.length === 0) &&
      `It offered the model no tool, so only its requests to the model are checked. ${advice}`,
    !canBeStopped(draft) && "Nothing was found that stops it, so the suite has no stop.",
    isIgnored &&
      `The suite stops it with ${label}, but its work went on. If your agent is stopped in another way, give that to world.stopWith.`,
    kills &&
      "SIGINT only kills it, so none of its own code for a stop is checked. If a key or a command stops it, give that to world.stopWith.",
    passedOver.length > 0 &&
      `Its work went on after ${named(passedOver)}, which the suite does not use. If that is meant as a stop, it has a fault. To check it, give it to world.stopWith.`,
    unchecked.length > 0 &&
      `These tools are not checked: ${named(unchecked)}. To check one, give the suite a call with which it does its work.`,
  ].filter((warning) => typeof warning === "string");
}
