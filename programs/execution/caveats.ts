// The caveats of a program that follow from its settings and its requests. Resources add their own through the port.
import { applicable, blindSpot, bound, type Caveat, Caveats, doubt, guess, seen } from "../../checker/caveat.ts";
import { type Level, levelText, lowestOf } from "../../checker/search/levels.ts";
import { digest } from "../../checker/support/digest.ts";
import { faults } from "../../models/agent/options.ts";
import { dispatchOf, faultBlindSpots, otherProvider, unmatchedId, unreportedStatuses } from "../../models/caveats.ts";
import { listedIds, providerBounds, providersIn } from "../../models/provider/choice.ts";
import { moreFaults } from "../../statecharts/network-caveats.ts";
import { hasWorkLeft, isStuck, UNREF_ROUNDS } from "../environment/enabled.ts";
import type { Environment, Move } from "../environment/state.ts";
import { hasYieldedPastWait } from "../environment/waiting.ts";
import { longRunText, neededLevel, topLevel } from "../fault-levels.ts";
import type { ProgramSettings } from "../options.ts";
import { POLLED, SET_UP } from "../process/set-up.ts";
import type { LedgerFact, ProcessRequest } from "../seam.ts";

/** By ID: what some run must do, and why the properties that need it say nothing until then. */
const LACKS = {
  "no-dispatch": [
    "dispatch",
    "No run dispatched anything, so there was nothing to check. Have the program send a request, over HTTP or with world.call, or record its effects with world.effect.",
  ],
  "no-tool-call": [
    "tool call",
    "The program's only requests went to the model, so there was no effect to check. Have the model call a tool that sends a request, or record effects with world.effect.",
  ],
  "no-effect": [
    "effect",
    "Every request or command that the program dispatched has effect: false, so there was no effect to check. Leave that out for one that changes something.",
  ],
  "no-report": [
    "report",
    "No run reported a status, so there was nothing to check. Call world.report where your code tells the user, the model or a database what became of an operation.",
  ],
  "no-cancel": ["cancel", "No run had a cancel, so there was nothing to check. Is the cancel option false?"],
  "no-end": ["end", "No run ended, so there was nothing to check."],
  "no-model-request": [
    "model request",
    "No run sent a request to the model, so there was no history to check. Set the model option, or use a scripted model.",
  ],
  "no-other-run": ["other run", "No run called world.otherRun, so there was no other run to spare."],
} as const;

const [CALL, WORLD_CALL, EFFECT] = [seen("call"), seen("world.call"), seen("effect")];

/** What a fault can happen to beside a call to a remote provider, by the ID of the blind spot that leaves the fault out. */
const OTHER_TARGETS: Readonly<Record<string, string>> = {
  "no-drop": "message",
  "no-duplicate": "message",
  "no-error": "model over HTTP",
};

/** The level that leaves a poller one round in each life, beside the faults that a proof needs. */
const pollingLevel = (settings: ProgramSettings): number => neededLevel(settings) + 1 + settings.crash;

/** What is true of a program before any run. */
function presumptions(settings: ProgramSettings): Caveat[] {
  const { provider, timeouts, cancel, microtasks, crash, env, files, overHttp } = settings;
  const isOpen = (fault: string): boolean => Reflect.get(overHttp, fault) === true;
  const budgets = [
    providerBounds(provider),
    ...faults.map((fault) => (isOpen(fault) ? `${fault} over HTTP only` : `${fault} ${settings[fault]}`)),
  ];
  const targetsOf = (id: string): (string | false | undefined)[] =>
    isOpen(id.slice("no-".length)) ? [remote && "world.call"] : [remote && "call", OTHER_TARGETS[id]];
  if (timeouts !== true) budgets.push(timeouts === false ? "no timeouts" : `early timeouts and timers ${timeouts}`);
  if (Number.isFinite(settings.faults)) budgets.push(`${levelText(settings.faults)} in all`);
  const options = digest(JSON.stringify([budgets, cancel, microtasks, env, files]));
  const always = faultBlindSpots(settings, false);
  const onNetwork = faultBlindSpots(settings, true).filter(({ id }) => !always.some((other) => other.id === id));
  const records = [...settings.records.files, ...settings.records.tables];
  const remote = providersIn(provider).some(({ local }) => !local);
  return applicable([
    { ...seen("options"), subject: options },
    bound("budgets", budgets.join(", "), { rank: Number.MAX_SAFE_INTEGER }),
    records.length > 0 && bound("records", `changes to ${records.join(", ")} are records, and are not checked`),
    bound("never-dispatched", "no run dispatched anything", { unless: ["dispatch"] }),
    bound("never-reported", "no status was ever reported", { unless: ["report"] }),
    bound("never-returned", "the program never returned", { unless: ["returned"] }),
    ...Object.entries(LACKS).map(([id, [about, text]]) => doubt(id, text, { about, unless: [about] })),
    blindSpot("responses", "other inputs and responses"),
    blindSpot("outside", "state and effects outside the world"),
    blindSpot("random", "other random numbers"),
    { ...otherProvider, given: ["call"] },
    ...always,
    ...onNetwork.flatMap((spot) =>
      targetsOf(spot.id).flatMap((to) => (to ? { ...spot, subject: to, given: [to] } : [])),
    ),
    typeof timeouts === "number" && blindSpot("more-timeouts", "more timeouts than the bounds allow"),
    Number.isFinite(settings.faults) && moreFaults,
    !Number.isFinite(settings.faults) &&
      guess(
        "polled-work",
        "A timer that set-up left does some of the work. Its firing counts as a fault, so that work met fewer faults than the rest.",
        {
          given: [POLLED, "no spare level"],
          paste: `faults: ${pollingLevel(settings)}`,
        },
      ),
    crash > 0 && blindSpot("late-crash", "a crash within a step or after the end"),
  ]);
}

/** What the executions of one session have shown about the limits of its verdicts. */
export class ProgramCaveats extends Caveats {
  /** What a search of every run may claim. It is below the faults of any run that was too long to follow. */
  topLevel: Level;
  readonly #settings: ProgramSettings;
  readonly #dispatched: string[] = [];
  /** The most microtasks that a step ran before any cancel. */
  #microtasks = -1;

  constructor(settings: ProgramSettings) {
    super();
    this.#settings = settings;
    this.topLevel = topLevel(settings);
    for (const caveat of presumptions(settings)) this.add(caveat);
    this.#checkProviderOption();
    this.sawMicrotasks(0);
  }

  /** `run` is the label of the other run that made the request. */
  sawRequest(request: ProcessRequest, after: Environment, run: string | undefined): void {
    const { type } = request;
    if ("call" in request) this.add(CALL);
    if ("call" in request && request.connection === undefined) this.add(WORLD_CALL);
    if (type === "dispatch") this.#sawDispatch(request.call, request.effect !== false, run);
    else if (type === "record") this.#sawFact(request.fact, run);
    else if (type === "start-timer") {
      this.add(bound("timer-order", "timers fire in the order of their deadlines"));
      this.add(blindSpot("stall", "a process that stalls"));
    } else if (type === "change-timer" && "ref" in request.changes) {
      this.add(bound("unref-rounds", `after the end, a timer that is unref'd repeats up to ${UNREF_ROUNDS} times`));
      this.add(blindSpot("unref", "later rounds of unref'd timers"));
    } else if (type === "listen" && request.to === "callbacks") {
      if (!providersIn(this.#settings.provider).some(({ callbacks }) => callbacks))
        this.add(bound("no-callbacks", "no callbacks, which only the webhook provider sends"));
    } else if (type === "read-clock") {
      const isSlow = after.slowWait !== "unneeded" && this.#settings.timeouts !== 0;
      const isLimited = !isSlow || !Number.isFinite(this.#settings.faults);
      const text = isSlow
        ? `${isLimited ? "one slow wait in a run" : "a slow wait"} moves the clock`
        : "the clock moves when a timer fires";
      this.add(bound("clock", text, { rank: isSlow ? 0 : -1 }));
      this.add(blindSpot("dates", "other dates"));
      const lifted = request.own && isSlow && isLimited && { paste: "faults: 2", rank: 1 };
      this.add(blindSpot("slow-wait", "a second slow wait, and times read before the run", { ...lifted }));
    }
  }

  /** A process is at rest in this environment. */
  sawPoint(environment: Environment, moves: readonly Move[]): void {
    if (hasYieldedPastWait(environment)) this.#sawYield(environment);
    if (environment.left.crash > 0 && hasWorkLeft(environment, moves))
      this.add(bound("no-late-crash", "no crash after the run's end"));
    if (isStuck(environment, moves)) this.add(bound("stuck", "some runs are left waiting with nothing due"));
  }

  sawMicrotasks(most = 0): void {
    if (most <= this.#microtasks) return;
    this.#microtasks = most;
    const { cancel, microtasks } = this.#settings;
    const between = `a cancel (${cancel === "any" ? "any source" : cancel}) between steps`;
    const within =
      most > microtasks
        ? `or before each of a step's first ${microtasks} microtasks (of up to ${most})`
        : `or before any microtask (up to ${most} in a step)`;
    const text = cancel === false ? "no cancel" : `${between} ${microtasks === 0 ? "only" : within}`;
    this.add(bound("cancel-points", text, { rank: most + 1 }));
    const fromWithin = cancel === "budget-exhausted" || cancel === "any";
    if (microtasks === 0 ? fromWithin : cancel !== false && most > microtasks)
      this.add(blindSpot("microtasks", "a cancel between other microtasks"));
  }

  /** Set while no run has reported a status. Every call then stays `pending`, which is no fault of the program's. */
  get unreported(): string | undefined {
    return this.has("report") ? undefined : LACKS["no-report"][1];
  }

  /** A run with this many faults was too long to follow. */
  sawOverrun(faults: number): void {
    this.topLevel = lowestOf([this.topLevel, faults - 1]) ?? -1;
    if (faults <= neededLevel(this.#settings))
      this.add({ id: "long-run", kind: "cut", text: longRunText(this.#settings) });
  }

  /** A proof has left this level unfinished. */
  sawLevelsLeft(next: number): void {
    this.add(seen("levels left"));
    if (next <= pollingLevel(this.#settings)) this.add(seen("no spare level"));
    this.add({ ...moreFaults, paste: `faults: ${next}`, rank: 1 / (1 + next) });
  }

  #sawYield({ left, faults }: Environment): void {
    const about = "prompt yields";
    const text = (option: string): string =>
      `After the cancel the program sets a timer of 1 ms or less, which ${option} keeps from firing ahead of older waits.`;
    if (left.early === 0)
      this.add(doubt("held-back-yield", text("the timeouts option"), { about, paste: "timeouts: true" }));
    else if (faults >= this.#settings.faults) this.add(doubt("held-back-yield", text("the faults option"), { about }));
    else this.add(guess("yield-past-level", text("the level of the proof"), { about, given: ["levels left"] }));
  }

  #sawFact(fact: LedgerFact, run: string | undefined): void {
    if (fact.type === "end") this.add(seen("end"));
    else if (fact.type === "dispatch" && !fact.statusless) this.#sawDispatch(fact.call, true, run);
    else if (fact.type === "dispatch" && fact.hasEffect === undefined && run !== SET_UP) this.add(seen("dispatch"));
    else if (fact.type === "dispatch" && run === undefined)
      for (const observation of applicable([
        dispatchOf(fact.call),
        seen("dispatch"),
        seen("tool call"),
        fact.hasEffect && EFFECT,
      ]))
        this.add(observation);
    else if (fact.type === "status" && run === undefined) this.#sawReport(fact.call);
  }

  #sawDispatch(call: string, hasEffect: boolean, run: string | undefined): void {
    if (run !== undefined) {
      this.add(seen(`another run's ${dispatchOf(call).id}`));
      return;
    }
    if (hasEffect) this.add(EFFECT);
    if (this.has(dispatchOf(call).id)) return;
    for (const observation of [dispatchOf(call), seen("dispatch"), seen("tool call")]) this.add(observation);
    const unreported = { subject: call, unless: [`report of ${call}`] };
    const text = `It never reports on ${JSON.stringify(call)}, which it does dispatch. A report needs its operation's ID; for HTTP, the route option sets that.`;
    this.add({ ...seen("unreported"), text, ...unreported });
    this.add({ ...unreportedStatuses, ...unreported });
    this.#dispatched.push(call);
    this.#checkProviderOption();
  }

  #sawReport(call: string): void {
    if (this.has(`report of ${call}`)) return;
    const [name, unsent] = [JSON.stringify(call), { subject: call, unless: [dispatchOf(call).id] }];
    this.add(seen("report"));
    this.add(seen(`report of ${call}`));
    this.add(bound("unsent-report", `${name} is reported on but never dispatched`, unsent));
    const text = `The program reports on ${name}, which no run dispatches.`;
    this.add(doubt("misnamed-report", text, { ...unsent, given: ["unreported"], rank: 1 }));
  }

  #checkProviderOption(): void {
    // A hint that was chosen from more operations replaces the one before.
    const rank = -1 / (1 + this.#dispatched.length);
    for (const id of listedIds(this.#settings.provider)) {
      const unless = [dispatchOf(id).id, `another run's ${dispatchOf(id).id}`];
      if (this.has(dispatchOf(id).id)) continue;
      for (const caveat of unmatchedId("provider option", id, this.#dispatched)) this.add({ ...caveat, unless, rank });
    }
  }
}
