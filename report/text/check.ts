import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../checker/support/group.ts";
import { assumptionNotes, blindSpotNotes } from "../blind-spots.ts";
import { command, flagWords } from "../command.ts";
import { outlineIn } from "../outline.ts";
import { type Example, type Report, type Result, standing } from "../results.ts";
import { allowLine } from "../story.ts";
import { type Colors, counted, printable } from "../terminal.ts";
import { joinBlocks, paragraph, WIDTH, wrap } from "./columns.ts";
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

/** What a result comes to, in one clause after the property's name. */
export function headline(
  { property, verdict, witness }: Pick<Result, "property" | "verdict" | "witness">,
  example?: Example,
): string {
  if (example?.error) return "a run ends in an error";
  if (witness) return `${property} has a witness`;
  const wrong = verdict === "violated" && example && outlineIn(property, example).wrong;
  if (wrong) return `${property}: ${wrong}`;
  return verdict === "holds" || verdict === "passed" ? `${property} ${verdict}` : `${property} is ${verdict}`;
}

function withoutStory(result: Result): string[] {
  if (result.verdict === "inconclusive") return reasonLines([result]);
  return result.verdict === "violated" ? paragraph("No reachable state makes it true.") : [];
}

const labelled = (label: string, text: string | undefined, colors: Colors): string[] =>
  text ? [`  ${colors.dim(label)} ${printable(text)}`] : [];

/** `remarks` follow in brackets, on a line of their own if they must. */
export function titleLines(
  sign: string,
  title: string,
  remarks: readonly (string | false | undefined)[],
  colors: Colors,
): string[] {
  const given = remarks.filter(Boolean).join(", ");
  const [first, more] = [`${sign} ${colors.bold(printable(title))}`, given && `(${given})`];
  if (more === "") return [first];
  const fits = wrap(`x ${title} ${more}`, WIDTH).length === 1;
  return fits ? [`${first} ${colors.dim(printable(more))}`] : [first, ...paragraph(more).map(colors.dim)];
}

function titleOf(
  result: Result,
  example: Example | undefined,
  remarks: readonly (string | undefined)[],
  colors: Colors,
): string[] {
  const isKnown = result.verdict === "violated" && result.expected === "violated";
  const isWrong = result.verdict === "violated" || example?.error;
  const sign = isWrong ? (isKnown ? colors.magenta : colors.red)("✗") : mark(result, colors);
  return titleLines(sign, headline(result, example), [...remarks, isKnown && "as expected"], colors);
}

function exampleLines(
  result: Result,
  example: Example,
  remarks: readonly (string | undefined)[],
  colors: Colors,
): string[] {
  const isOld = result.replayed && example === result.counterexample;
  return [
    ...titleOf(result, example, remarks, colors),
    ...storyLines(outlineIn(result.verdict === "violated" ? result.property : undefined, example), colors),
    ...labelled("If intended:", allowLine(result.property, example), colors),
    ...labelled("Saved:", isOld ? undefined : example.file, colors),
  ];
}

/** The stories of the causes after the first, with an empty line before each. */
function otherCauseLines(result: Result, colors: Colors, where: string | undefined): string[] {
  return (result.otherCauses ?? []).flatMap((example, index, { length }) => [
    "",
    ...exampleLines(result, example, [where, `cause ${index + 2} of ${length + 1}`], colors),
  ]);
}

/** One result in full: its story, and how to see it again. `where` names its suite, if that is not evident. */
export function resultLines(result: Result, colors: Colors, where?: string): string[] {
  const example = result.counterexample ?? result.witness;
  const missed = result.expected === "violated" && result.verdict !== "violated" && standing(result) === "unexpected";
  return [
    ...(example
      ? exampleLines(result, example, [where], colors)
      : [...titleOf(result, undefined, [where], colors), ...withoutStory(result)]),
    ...(missed
      ? [
          ...reasonLines([result]),
          ...paragraph('The suite expects a violation. If it has been fixed, take it out of "expect".'),
        ]
      : []),
    ...labelled("Reproduce:", result.reproduce, colors),
    ...otherCauseLines(result, colors, where),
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
function untoldLines(result: Result, told: readonly Result[], colors: Colors, where?: string): string[] {
  const { steps, file } = result.counterexample ?? {};
  const earlier = told.find((other) => isSameClaim(other, result))?.counterexample;
  if (earlier === undefined || !isDeepStrictEqual(earlier.steps, steps)) return resultLines(result, colors, where);
  const others = otherCauseLines(result, colors, where);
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
  const where = ({ suite }: Result): string | undefined =>
    results.some((other) => other.suite !== suite) ? `in ${suite}` : undefined;
  return [
    ...shown.map((result) => resultLines(result, colors, where(result))),
    shown.length < known.length ? paragraph(hint, 0) : [],
    ...unexpected.map((result) => untoldLines(result, told, colors, where(result))),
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
