import { groupBy } from "../../checker/support/group.ts";
import type { TraceExample } from "../../traces/judge/example.ts";
import type { Example, Report, Result } from "../results.ts";
import { type Colors, counted, printable } from "../terminal.ts";
import { resultLines } from "./check.ts";
import { joinBlocks, paragraph, table } from "./columns.ts";
import { mark, reasonLines } from "./verdicts.ts";

/** `runs` and `states` count the runs and events of the whole trace. */
export interface TraceResult extends Result {
  readonly violatedRuns: number;
  readonly inconclusiveRuns: number;
  readonly counterexample?: TraceExample & Example;
  readonly witness?: TraceExample & Example;
}

/** What `stopcheck trace --json` prints. */
export interface TraceReport extends Report {
  readonly results: readonly TraceResult[];
  /** What to add to the trace, each thing once. Present only if the trace decides nothing. */
  readonly needs?: readonly string[];
  /** The flags that ignore every key that was not understood, quoted for a POSIX shell. */
  readonly paste?: string;
}

const BLIND_SPOTS =
  'What "passed" can still miss: a cancel, a request or an effect that was not recorded, and some retries under a new ID. ' +
  "stopcheck's docs/traces.md explains each.";

const KEYS_ADVICE =
  "No property passes while a key is not understood. Look at what each of these holds. If it is a field of the event, " +
  'put the field in place of "ignore", as in --key sent=time. If it shows a cancel or a retry, record that as ' +
  "docs/reference/traces.md says. Then add to the command:";

function extent({ verdict, violatedRuns, inconclusiveRuns, runs, expected }: TraceResult): string {
  const count = verdict === "violated" ? violatedRuns : inconclusiveRuns;
  const notes = [
    count > 0 && `in ${count.toLocaleString("en-US")} of ${counted(runs, "run")}`,
    violatedRuns > 0 && inconclusiveRuns > 0 && `inconclusive in ${inconclusiveRuns.toLocaleString("en-US")}`,
    expected === "violated" && "as expected",
  ];
  return notes.filter(Boolean).join(", ");
}

function verdictLines(suite: string, results: readonly TraceResult[], withReasons: boolean, colors: Colors): string[] {
  const rows = results.map((result) => [
    `  ${mark(result, colors)} ${printable(result.property)}`,
    result.verdict,
    colors.dim(extent(result)),
  ]);
  const reasons = withReasons ? reasonLines(results) : [];
  return [colors.bold(printable(suite)), ...table(rows), ...(reasons.length > 0 ? ["", ...reasons] : [])];
}

export function traceText({ results, needs = [], paste }: TraceReport, colors: Colors): string {
  const { runs = 0, states: events = 0 } = results[0] ?? {};
  const stories = results.flatMap((result) => {
    const example = result.counterexample ?? result.witness;
    return example ? [resultLines(result, colors, `in run ${JSON.stringify(example.run)}`)] : [];
  });
  const tally = [...groupBy(results, ({ verdict }) => verdict)].map(([verdict, { length }]) => `${length} ${verdict}`);
  const heading = colors.bold("This trace does not show enough for a verdict.");
  return joinBlocks([
    ...(needs.length > 0 ? [[heading, ...needs.flatMap((need) => paragraph(`- ${need}`))]] : []),
    ...[...groupBy(results, ({ suite }) => suite)].map(([suite, group]) =>
      verdictLines(suite, group, needs.length === 0, colors),
    ),
    ...stories,
    ...(paste === undefined ? [] : [[...paragraph(KEYS_ADVICE, 0), `  ${paste}`]]),
    ...(results.some(({ verdict }) => verdict === "passed") ? [paragraph(BLIND_SPOTS, 0).map(colors.dim)] : []),
    paragraph(`${counted(events, "event")} in ${counted(runs, "run")}: ${tally.sort().join(", ")}.`, 0),
  ]);
}
