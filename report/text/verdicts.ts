import { levelText, remainderText } from "../../checker/search/levels.ts";
import { groupBy } from "../../checker/support/group.ts";
import { ALLOWED } from "../../properties/allow.ts";
import { isUnfinished } from "../drawn-report.ts";
import { type Example, type Result, type SuiteCoverage, standing } from "../results.ts";
import { type Colors, counted, printable } from "../terminal.ts";
import { grid, paragraph, table } from "./columns.ts";

/** How many unreached states or transitions are named before "and N more". */
const NAMED = 8;
/** A proof that left fewer schedules than this stopped for its states, so their number would mislead. */
const MANY = 100;

/** The verdict as one character. Each has its own shape, so it can be read without colour. */
export function mark(result: Result, colors: Colors): string {
  if (result.verdict === "inconclusive") return colors.yellow("?");
  if (standing(result) === "unexpected") return colors.red("!");
  if (result.verdict === "violated") return colors.magenta("x");
  return colors.green(result.verdict === "holds" ? "✓" : "~");
}

/** As many as the story has lines, or else its steps. */
const lengthOf = ({ outline, steps }: Example): string => counted((outline?.lines ?? steps).length, "step");

function evidence(result: Result): string {
  const { counterexample, witness, schedules, depth, faults } = result;
  if (witness) return `witness in ${lengthOf(witness)}`;
  if (counterexample?.error) return `error in ${lengthOf(counterexample)}`;
  if (counterexample) {
    const origin = result.search === "random" ? `run ${result.runs.toLocaleString("en-US")}` : "exhaustive";
    const causes = result.otherCauses ? `, ${counted(result.otherCauses.length + 1, "cause")}` : "";
    return `${lengthOf(counterexample)}, ${result.replayed ? "saved" : origin}${causes}`;
  }
  const explored = schedules === undefined ? counted(result.states, "state") : counted(schedules, "schedule");
  const level = faults === undefined ? "" : ` with ${levelText(faults)}`;
  if (result.verdict === "holds") return `all ${explored}${level}`;
  if (result.verdict === "violated") return `true in none of ${explored}${level}`;
  const sampled = result.runs > 0 && counted(result.runs, "run");
  const searched = result.search === "exhaustive" && result.states > 0 && explored;
  const unfinished = !result.part && isUnfinished(result) && "unfinished";
  return [unfinished, sampled, searched, depth && `depth ${depth}`, level && `all${level}`].filter(Boolean).join(", ");
}

/** A row for each result of one suite. */
export function verdictTable(results: readonly Result[], colors: Colors): string[] {
  const rows = results.map((result) => {
    const deferred = result.part && result.verdict === "passed";
    const known = standing(result) === "expected" ? "as expected" : "but a violation was expected";
    const detail = [
      evidence(result),
      result.part && `part ${result.part.index} of ${result.part.count}`,
      result.guessed && "on a guess",
      result.expected === "violated" && result.verdict !== "inconclusive" && !deferred && known,
    ];
    const name = `  ${mark(result, colors)} ${printable(result.property)}`;
    return [name, result.verdict, colors.dim(detail.filter(Boolean).join(", "))];
  });
  return table(rows);
}

/** A row for each suite and a column for each property. Used when there are many suites. */
export function verdictGrid(suites: ReadonlyMap<string, readonly Result[]>, colors: Colors): string[] {
  const properties = [...new Set([...suites.values()].flat().map(({ property }) => property))];
  const rows = [...suites].map(([name, results]) => ({
    label: printable(name),
    marks: properties.map((property) => {
      const result = results.find((other) => other.property === property);
      return result ? mark(result, colors) : " ";
    }),
  }));
  const legend = {
    "✓": "holds (proved)",
    "~": "passed (not proved)",
    x: "violated, as expected",
    "!": "not as expected",
    "?": "inconclusive",
  };
  const used = Object.entries(legend).filter(([sign]) => rows.some((row) => row.marks.join().includes(sign)));
  const key = paragraph(used.map((entry) => entry.join(" ")).join("   "), 0);
  return [...grid(properties.map(printable), rows), "", ...key];
}

/** Why searches were cut short or prove nothing, each reason once. */
export function reasonLines(results: readonly Result[]): string[] {
  const sentence = ({ reason, depth, left, verdict }: Result): string =>
    [
      reason,
      verdict === "holds" && left && left.schedules >= MANY && remainderText(left),
      depth && `Every run of up to ${counted(depth, "step")} was covered.`,
    ]
      .filter(Boolean)
      .join(" ");
  return [...groupBy(results, sentence)].flatMap(([text, group]) => {
    const names = group.length === results.length ? "" : `${group.map(({ property }) => property).join(", ")}: `;
    return text === "" ? [] : paragraph(names + text);
  });
}

export function boundsLines(results: readonly Result[]): string[] {
  // What is allowed differs for each property, and the rest is not to be repeated for that.
  const split = results.map(({ bounds = "" }) => bounds.split(new RegExp(`(?:^|; )${ALLOWED}(.*)`, "s")));
  const shared = split.flatMap(([bounds]) => (bounds ? `Bounds: ${bounds}` : []));
  const own = split.flatMap(([, allowed]) => (allowed ? `Allowed for ${allowed}` : []));
  return [...new Set([...shared, ...own])].flatMap((text) => paragraph(text));
}

/** For each machine: how many states and transitions the runs reached, and the names of the others. */
export function coverageLines(machines: readonly SuiteCoverage[], everyName: boolean): string[] {
  const named = (title: string, names: readonly string[]): string[] => {
    const shown = everyName ? names : names.slice(0, NAMED);
    const more = names.length > shown.length ? `; and ${names.length - shown.length} more (see --verbose)` : "";
    return names.length === 0 ? [] : paragraph(`${title}: ${shown.join("; ")}${more}`, 4);
  };
  const share = ({ total, unreached }: SuiteCoverage["states"]): string => `${total - unreached.length} of ${total}`;
  return machines.flatMap(({ machine, states, transitions, skippedActions }) => [
    ...paragraph(`Coverage of ${machine}: ${share(states)} states, ${share(transitions)} transitions.`),
    ...named("Unreached states", states.unreached),
    ...named("Unreached transitions", transitions.unreached),
    ...named("Actions not run", skippedActions),
  ]);
}
