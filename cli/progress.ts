import type { Progress } from "../checker/finding.ts";
import { count } from "../checker/search/budget.ts";
import { clock, type Deadline } from "../checker/search/deadline.ts";
import { printable } from "../report/terminal.ts";
import { printNote } from "./output.ts";

const QUIET_MS = 500;
const REDRAW_MS = 100;

export interface LongRun {
  /** Aborted by Ctrl-C or SIGTERM. */
  readonly signal: AbortSignal;
  /** Shows one line of progress, on a terminal only. */
  show(text: string): void;
  /** Removes that line, so that something else can be printed. */
  clear(): void;
}

/** The line of a check: jobs done, time left, and the search at hand. The names come last, since a long line is cut. */
export function checkLine(
  done: number,
  total: number,
  suite: string,
  progress?: Progress,
  deadline?: Deadline,
): string {
  const time = deadline && `${count(Math.max(0, Math.ceil(deadline.end - clock.now())))} s left`;
  const more = progress?.search === "random" ? "to go" : "in the frontier";
  const work = progress && `${count(progress.count)} ${progress.unit}`;
  const left = progress?.left === undefined ? undefined : `${count(progress.left)} ${more}`;
  const names = [suite, progress?.property].filter(Boolean).join(" ");
  return `[${[`${done}/${total}`, time].filter(Boolean).join(", ")}] ${[work, left].filter(Boolean).join(", ")}${work ? ": " : ""}${names}`;
}

/**
 * Runs work that reports its progress and can be interrupted. After an interrupt the signal handlers stay installed.
 * Under npm each Ctrl-C arrives twice, and the second would otherwise kill us before the results are printed.
 */
export async function longRun<T>(
  work: (run: LongRun) => Promise<T>,
  ifInterrupted = "What was found is kept; the rest is inconclusive.",
): Promise<T> {
  const { stderr } = process;
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  let due = performance.now() + QUIET_MS;
  let shown = false;
  const show = (text: string): void => {
    if (!stderr.isTTY || process.env.TERM === "dumb" || performance.now() < due) return;
    due = performance.now() + REDRAW_MS;
    shown = true;
    printNote(`\r${printable(text).slice(0, (stderr.columns || 80) - 1)}\u001b[K`);
  };
  const clear = (): void => {
    if (shown) printNote("\r\u001b[K");
    shown = false;
  };
  try {
    return await work({ signal: stop.signal, show, clear });
  } finally {
    clear();
    if (stop.signal.aborted) printNote(`Interrupted. ${ifInterrupted}\n`);
    else process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  }
}
