import { type Deadline, shareTime } from "../../checker/search/deadline.ts";
import { mergeReports, type Report, type Result } from "../../report/results.ts";
import { type Job, type JobOutcome, withProperties } from "../job.ts";

/** A job's report after one more turn. A new result replaces the earlier one, unless the time left it inconclusive. */
function afterTurn(earlier: Report | undefined, { report, outOfTime }: JobOutcome): Report {
  if (earlier === undefined) return report;
  const counts = ({ property, verdict }: Result): boolean =>
    verdict !== "inconclusive" || !outOfTime.includes(property);
  const results = earlier.results.map(
    (old) => report.results.find((result) => result.property === old.property && counts(result)) ?? old,
  );
  // A job that helps with another shard's proof has no result until it has come to its own part.
  results.push(...report.results.filter(({ property }) => !results.some((old) => old.property === property)));
  return mergeReports([
    { ...earlier, results },
    { ...report, results: [] },
  ]);
}

/**
 * Runs the jobs, `lanes` at a time, each with its share of the time. What a job had no time for is run again if the
 * others leave enough. The results are in the jobs' order. `reportWith` gives the whole report so far, to a turn that is going to throw.
 */
export async function shareJobs(
  jobs: readonly Job[],
  { deadline, lanes }: { readonly deadline: Deadline | undefined; readonly lanes: number },
  run: (job: Job, index: number, reportWith: (own: Report) => Report) => Promise<JobOutcome>,
): Promise<Report> {
  const reports: Report[] = [];
  const takeTurn = async ([index, job]: [number, Job], share?: Deadline): Promise<[number, Job] | undefined> => {
    const reportWith = (report: Report): Report =>
      mergeReports(reports.toSpliced(index, 1, afterTurn(reports[index], { report, outOfTime: [] })).filter(Boolean));
    const outcome = await run({ ...job, deadline: share }, index, reportWith);
    reports[index] = afterTurn(reports[index], outcome);
    const [suite] = outcome.report.errors ? [] : withProperties([job.suite], outcome.outOfTime);
    return suite && [index, { ...job, suite, replays: false }];
  };
  await shareTime([...jobs.entries()], deadline, takeTurn, lanes);
  return mergeReports(reports);
}
