import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../checker/support/group.ts";
import { assumptionNotes, blindSpotNotes } from "../blind-spots.ts";
import { command, flagWords } from "../command.ts";
import { type Report, type Result, standing } from "../results.ts";
import { allowLine } from "../story.ts";
import { type Colors, counted, printable } from "../terminal.ts";
import { joinBlocks, paragraph } from "./columns.ts";
import { storyLines } from "./story.ts";
import { boundsLines, coverageLines, mark, reasonLines, verdictGrid, verdictTable } from "./verdicts.ts";

/** More suites than this are drawn as a grid, if their properties fit across the page. */
const LISTED_SUITES = 5;
const GRID_COLUMNS = 14;

export interface TextOptions {
  readonly colors: Colors;
  /** Whether to print every table, story and unreached name. */
  readonly verbose: boolean;
  /** The suites that use `agentModel`. No policy reaches all of its states, so their coverage is not printed. */
  readonly agentModels: ReadonlySet<string>;
  /** The results whose stories have been printed already. */
  readonly told?: readonly Result[];
}

function headline(result: Result): string {
  if (result.counterexample?.error) return "a run ends in an error";
  if (result.witness) return `${result.property} has a witness`;
  if (result.verdict === "inconclusive") return `${result.property} is inconclusive`;
  if (result.verdict !== "violated") return `${result.property} ${result.verdict}`;
  return `${result.property} is violated${result.expected === "violated" ? ", as expected" : ""}`;
}

function withoutStory(result: Result): string[] {
  if (result.verdict === "inconclusive") return reasonLines([result]);
  return result.verdict === "violated" ? paragraph("No reachable state makes it true.") : [];
}

const labelled = (label: string, text: string | undefined, colors: Colors): string[] =>
  text ? [`  ${colors.dim(label)} ${printable(text)}`] : [];

const titleOf = (result: Result, more: string, colors: Colors): string =>
  `${mark(result, colors)} ${colors.bold(printable(`${result.suite}: ${headline(result)}${more}`))}`;

/** The stories of the causes after the first, with an empty line before each. */
function otherCauseLines(result: Result, colors: Colors): string[] {
  return (result.otherCauses ?? []).flatMap((example, index, { length }) => [
    "",
    titleOf(result, ` (cause ${index + 2} of ${length + 1})`, colors),
    ...storyLines(example, colors),
    ...labelled("Saved:", example.file, colors),
    ...labelled("If intended:", allowLine(result.property, example), colors),
  ]);
}

/** One result in full: its story, what was claimed and what was true, and how to see it again. */
export function resultLines(result: Result, colors: Colors): string[] {
  const example = result.counterexample ?? result.witness;
  const missed = result.expected === "violated" && result.verdict !== "violated" && standing(result) === "unexpected";
  return [
    titleOf(result, "", colors),
    ...(example ? storyLines(example, colors) : withoutStory(result)),
    ...(missed
      ? [
          ...reasonLines([result]),
          ...paragraph('The suite expects a violation. If it has been fixed, take it out of "expect".'),
        ]
      : []),
    ...labelled("Saved:", result.replayed ? undefined : example?.file, colors),
    ...labelled("If intended:", allowLine(result.property, example ?? {}), colors),
    ...labelled("Reproduce:", result.reproduce, colors),
    ...otherCauseLines(result, colors),
  ];
}

/** For each property, the shortest of its expected violations. */
function shortestExpected(results: readonly Result[]): Result[] {
  const length = (result: Result): number => result.counterexample?.steps.length ?? 0;
  return [...groupBy(results, ({ property }) => property).values()].flatMap((group) => {
    const known = group.filter((result) => result.counterexample && standing(result) === "expected");
    return known.toSorted((a, b) => length(a) - length(b)).slice(0, 1);
  });
}

const seedsOf = (results: readonly Result[]): string[] => [
  ...new Set(results.filter(({ replayed }) => !replayed).map(({ seed }) => seed)),
];

function summary(results: readonly Result[], colors: Colors): string[] {
  const verdicts = groupBy(results, ({ verdict }): string => verdict);
  const standings = groupBy(results, standing);
  const tally = ["holds", "passed", "violated", "inconclusive"].flatMap((verdict) => {
    const count = verdicts.get(verdict)?.length ?? 0;
    return count === 0 ? [] : `${count} ${verdict === "holds" && count > 1 ? "hold" : verdict}`;
  });
  const suites = counted(new Set(results.map(({ suite }) => suite)).size, "suite");
  const unexpected = standings.get("unexpected")?.length;
  const fine = results.some(({ part }) => part) ? "As expected so far." : "All as expected.";
  const settled = standings.has("inconclusive") ? colors.yellow("Not all decided.") : colors.green(fine);
  const seeds = seedsOf(results);
  const flags = command(seeds.flatMap((seed) => flagWords({ seed }))).replace("stopcheck ", "");
  return [
    `${suites}: ${tally.join(", ")}. ${unexpected ? colors.red(`${unexpected} not as expected.`) : settled}`,
    ...(seeds.length > 0 ? [colors.dim(`Checked with ${flags}`)] : []),
  ];
}

/** One suite's verdicts and notes. With `compact` the verdicts are already in the grid, so only notes remain. */
function suiteLines(results: readonly Result[], report: Report, options: TextOptions, compact: boolean): string[] {
  const { colors, verbose, agentModels } = options;
  const name = results[0]?.suite ?? "";
  const detailed = verbose || !agentModels.has(name);
  const machines = report.coverage?.filter(({ suite }) => detailed && suite === name) ?? [];
  return [
    ...(compact ? [] : verdictTable(results, colors)),
    ...reasonLines(results),
    ...(detailed || !compact
      ? [...boundsLines(results), ...assumptionNotes(results).flatMap((note) => paragraph(note))]
      : []),
    ...coverageLines(machines, verbose),
  ];
}

export const isSameClaim = (a: Result, b: Result): boolean =>
  a.suite === b.suite && a.seed === b.seed && a.property === b.property;

/** What is left to say of a result. The counterexample of a split proof is saved only once all the parts are in. */
function untoldLines(result: Result, told: readonly Result[], colors: Colors): string[] {
  const { steps, file } = result.counterexample ?? {};
  const earlier = told.find((other) => isSameClaim(other, result))?.counterexample;
  if (earlier === undefined || !isDeepStrictEqual(earlier.steps, steps)) return resultLines(result, colors);
  const others = otherCauseLines(result, colors);
  if (file === undefined || file === earlier.file) return others.slice(1);
  return [`${colors.dim("Saved:")} ${printable(file)}`, ...others];
}

/** The stories of expected violations (with `compact`, one for each property), then every unexpected result and error. */
function stories(
  results: readonly Result[],
  { colors, verbose, told = [] }: TextOptions,
  compact: boolean,
): string[][] {
  const witnesses = verbose || results.length === 1;
  const known = results.filter(
    (result) => standing(result) === "expected" && (result.counterexample ?? (witnesses && result.witness)),
  );
  const shown = compact ? shortestExpected(results) : known;
  const hint =
    `Shown: ${shown.length} of ${known.length} expected violations, the shortest for each property. ` +
    "For the rest, and for each suite's bounds, add --suite NAME, --verbose or --html FILE.";
  const unexpected = results.filter((result) => standing(result) === "unexpected" || result.counterexample?.error);
  return [
    ...shown.map((result) => resultLines(result, colors)),
    shown.length < known.length ? paragraph(hint, 0) : [],
    ...unexpected.map((result) => untoldLines(result, told, colors)),
  ];
}

/** The terminal text of a check: verdicts, then stories, then a summary. */
export function reportText(report: Report, options: TextOptions): string {
  const { results } = report;
  const { colors, verbose } = options;
  if (results.length === 0) return "This shard has no suite to check.\n";
  const severalSeeds = seedsOf(results).length > 1;
  const suites = groupBy(results, ({ suite, seed }) => (severalSeeds ? `${suite}, seed ${seed}` : suite));
  const columns = new Set(results.map(({ property }) => property)).size;
  const compact = !verbose && suites.size > LISTED_SUITES && columns <= GRID_COLUMNS;
  const tables = [...suites].map(([title, group]) => {
    const lines = suiteLines(group, report, options, compact);
    return lines.length === 0 ? [] : [colors.bold(printable(title)), ...lines];
  });
  const grid = compact ? verdictGrid(suites, colors) : [];
  const blindSpots = blindSpotNotes(results).flatMap((note) => paragraph(note, 0).map(colors.dim));
  return joinBlocks([grid, ...tables, ...stories(results, options, compact), blindSpots, summary(results, colors)]);
}
