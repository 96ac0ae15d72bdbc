import { modelBlindSpots, unreportedStatuses } from "../../models/blind-spots.ts";
import { faults } from "../../models/options.ts";
import { providersIn } from "../../models/provider-choice.ts";
import type { ProgramSettings } from "../options.ts";
import type { ProcessRequest } from "../seam.ts";

const { provider, timeouts, drop, duplicate, error, decline, crash, moreFaults } = modelBlindSpots;

/** What a proof about a program can miss, in the words of docs/verdicts.md. */
export const programBlindSpots = {
  provider,
  responses: "other inputs and responses",
  model: "other replies of the model",
  otherRun: "another run that gives up quietly",
  toolInput: "what a tool does before it asks for input",
  wordedError: "an error that only sounds like a fault",
  outside: "state and effects outside the world",
  random: "other random numbers",
  dates: "other dates",
  reports: unreportedStatuses,
  timeouts,
  early: "more timeouts than the bounds allow",
  microtasks: "a cancel between other microtasks",
  slowWait: "a second slow wait, and times read before the run",
  stall: "a process that stalls",
  unref: "later rounds of unref'd timers",
  drop,
  duplicate,
  error,
  decline,
  crash,
  lateCrash: "a crash within a step or after the end",
  moreFaults,
} as const;

/** `made` are the types of request that any run made, and `microtasks` the most that any step ran. */
export function blindSpotsOf(
  settings: ProgramSettings,
  made: ReadonlySet<ProcessRequest["type"]>,
  microtasks: number,
): string[] {
  const sends = (["dispatch", "lookup", "fence", "compensate"] as const).some((type) => made.has(type));
  const remote = sends && providersIn(settings.provider).some(({ local }) => !local);
  const applies: Partial<Record<string, boolean>> = {
    provider: sends,
    otherRun: made.has("other-run"),
    toolInput: made.has("tool-asked"),
    wordedError: made.has("worded-error"),
    model: made.has("ask-model"),
    reports: (sends || made.has("effect")) && !made.has("report"),
    timeouts: remote && settings.timeouts === false,
    early: typeof settings.timeouts === "number",
    microtasks: settings.cancel !== false && (settings.microtasks === 0 || microtasks > settings.microtasks),
    dates: made.has("read-clock"),
    slowWait: made.has("read-clock"),
    stall: made.has("start-timer"),
    unref: made.has("ref-timer"),
    drop: settings.drop === 0 && (remote || made.has("send")),
    duplicate: settings.duplicate === 0 && (remote || made.has("send")),
    error: settings.error === 0 && (remote || made.has("ask-model")),
    decline: settings.decline === 0 && remote,
    crash: settings.crash === 0,
    lateCrash: settings.crash > 0,
    moreFaults: faults.some((fault) => settings[fault] > 0),
  };
  return Object.entries(programBlindSpots).flatMap(([name, phrase]) => ((applies[name] ?? true) ? phrase : []));
}
