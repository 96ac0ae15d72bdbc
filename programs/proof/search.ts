// Exhaustive search of a program that executes it once for each history, and not once for each schedule.

import { seen } from "../../checker/caveat.ts";
import { PredicateError, type Property } from "../../checker/property.ts";
import { withSchedule } from "../../checker/run-error.ts";
import { count, lowOnMemory } from "../../checker/search/budget.ts";
import { heightOf, lowestOf, type Remainder, rounded } from "../../checker/search/levels.ts";
import type { Proof, ProofOptions } from "../../checker/search/proof.ts";
import { SHARED_SCHEDULES } from "../../checker/search/sharing.ts";
import type { Path } from "../../checker/step.ts";
import { TooLargeError } from "../../checker/support/errors.ts";
import type { View } from "../../models/view.ts";
import { offsetCount } from "../environment/interruptions.ts";
import { LEVEL_0, longRunText, neededLevel, topLevel } from "../fault-levels.ts";
import type { History } from "../histories/history.ts";
import { conditionsOf } from "../histories/reaction.ts";
import { Agenda, type Queue, type Task } from "./agenda.ts";
import { type Branch, grow, type Hearing, optionOf, scheduleTo } from "./branch.ts";
import { Executor, type Host, Unusable } from "./executor.ts";
import { costliestOption } from "./forecast.ts";
import { Levels, statesFor, type Work } from "./levels.ts";
import { type Member, type Option, type Outcome, type StateSet, StateSets } from "./state-sets.ts";
import { States } from "./states.ts";

/** The forecast of a level's rest is made once in this many schedules. */
const FORECAST_INTERVAL = 50;

/** Resolves to undefined if the program's reactions cannot be relied on, so that every schedule has to be executed. */
export async function proveByHistories(
  host: Host,
  properties: readonly Property<View>[],
  options: ProofOptions,
): Promise<Proof[] | undefined> {
  const { histories } = host;
  histories.root();
  const { pinned } = histories;
  histories.pinned = true;
  try {
    while (histories.reliable) {
      const { revisions } = histories;
      try {
        return await new Search(host, properties, options).run();
      } catch (error) {
        if (!(error instanceof Unusable)) throw error;
        // After a revision the search starts again, and finds most of its histories remembered.
        if (histories.revisions === revisions) break;
      }
    }
    return undefined;
  } finally {
    histories.pinned = pinned;
  }
}

type Demand = { readonly from: Branch } & Pick<Option, "key" | "faults">;

class Search {
  readonly #host: Host;
  readonly #options: ProofOptions;
  readonly #properties: readonly Property<View>[];
  readonly #sets: StateSets;
  readonly #agenda: Agenda;
  readonly #executor: Executor;
  readonly #found = new Map<Property<View>, Pick<Proof, "path" | "rank">>();
  readonly #levels: Levels;
  readonly #needed: number;
  /** The properties that have been decided since `onFound` was last called. */
  #news: Property<View>[] = [];
  /** The histories so far that no other one lengthens. Each takes one execution. */
  #schedules = 1;
  #neededSchedules: number | undefined;
  /** The highest level that is finished, and the queue of the task at hand. With no task left, there is none. */
  #finished = -1;
  #queue: Queue | undefined;
  #nextForecast = FORECAST_INTERVAL;
  #beats = 0;

  constructor(host: Host, properties: readonly Property<View>[], options: ProofOptions) {
    this.#host = host;
    this.#options = options;
    this.#properties = properties;
    this.#sets = this.#setsFor(properties, statesFor(options.schedules), () => this.#heartbeat());
    this.#agenda = new Agenda(options.part);
    this.#levels = new Levels(this.#agenda, options, () => host.histories.weight);
    this.#needed = neededLevel(host.rules.settings);
    const undecided = (): Property<View>[] => properties.filter((property) => !this.#found.has(property));
    this.#executor = new Executor(host, undecided, (property, path) => this.#decide(property, path));
  }

  get #work(): Work {
    return { schedules: this.#schedules, states: this.#sets.states.size };
  }

  async run(): Promise<Proof[]> {
    const stopped = await this.#explore().catch((error) =>
      error instanceof TooLargeError ? error.message : Promise.reject(error),
    );
    const reached = this.#found.size < this.#properties.length ? this.#reached(stopped) : {};
    const isWhole = this.#queue === undefined && this.#host.caveats.topLevel === topLevel(this.#host.rules.settings);
    // A witness may need any number of faults, so no level but the last shows that there is none.
    const cut = reached.cut ?? (isWhole ? undefined : "The search did not try the runs with more faults.");
    return this.#properties.map((one) => this.#proofOf(one, one.kind === "sometimes" ? { ...reached, cut } : reached));
  }

  #proofOf(property: Property<View>, reached: Omit<Proof, "states"> = {}): Proof {
    const { fingerprint } = this.#agenda;
    const { triggered } = this.#sets.states.automata[this.#properties.indexOf(property)] ?? {};
    return {
      ...this.#work,
      ...(fingerprint && { fingerprint }),
      ...(triggered && { triggered }),
      ...(this.#found.get(property) ?? reached),
    };
  }

  /** How far the search has come with the properties that it has not decided. */
  #reached(stopped: string | undefined): Omit<Proof, "states"> {
    const queue = this.#queue;
    const top = this.#host.caveats.topLevel;
    const level = lowestOf([Number.isFinite(this.#finished) ? this.#finished : "any", top]) ?? -1;
    if (queue) this.#host.caveats.sawLevelsLeft(queue.level);
    const left = queue && queue.level <= heightOf(top) && this.#remainder(queue.level);
    const reached = { ...(level !== -1 && { faults: level }), ...(left && { left }) };
    if (heightOf(level) >= this.#needed) return { ...reached, neededSchedules: this.#neededSchedules };
    const coveredLikely = queue?.offsets === true && queue.level === this.#needed && heightOf(top) >= this.#needed;
    return { ...reached, cut: stopped ?? longRunText(this.#host.rules.settings), coveredLikely };
  }

  #remainder(faults: number): Remainder {
    const option = costliestOption(this.#agenda.queues, faults, this.#sets);
    return { faults, schedules: rounded(this.#levels.left(faults, this.#work)), ...(option && { option }) };
  }

  /** Returns why it stopped early, if it did. */
  async #explore(): Promise<string | undefined> {
    const { pacer, schedules } = this.#options;
    const [agenda, levels] = [this.#agenda, this.#levels];
    this.#queue = agenda.queues[0];
    this.#visit({ history: this.#host.histories.root(), set: this.#sets.root, faults: 0, kind: "plain" });
    while (this.#found.size < this.#properties.length) {
      if (this.#news.length > 0) await this.#tellNews();
      const queue = agenda.next();
      this.#queue = queue;
      if (queue?.level !== levels.current) await this.#finishLevels(queue?.level ?? Number.POSITIVE_INFINITY);
      if (queue === undefined || (queue.level !== levels.current && !this.#begins(queue.level))) break;
      const task = agenda.take(queue);
      if (!this.#isOpen(task.branch.set)) continue;
      if (pacer.due) {
        await pacer.pause({ search: "exhaustive", count: this.#schedules, left: agenda.size, unit: "schedules" });
        const full = lowOnMemory();
        if (full) return full;
      }
      if (pacer.stopped) return pacer.stopped;
      if (task.forks) {
        if (this.#schedules >= schedules) return `The search stopped at its limit of ${count(schedules)} schedules.`;
        const hopeless = this.#lookAhead();
        if (hopeless) return hopeless;
        this.#schedules += 1;
      }
      await this.#perform(task);
    }
    return undefined;
  }

  /** Now and then: calls for other workers if they would help, and returns why the level should be given up, if it should. */
  #lookAhead(): string | undefined {
    if (this.#schedules < this.#nextForecast) return undefined;
    this.#nextForecast = this.#schedules + FORECAST_INTERVAL;
    const isTime = this.#schedules >= SHARED_SCHEDULES / 4 && this.#schedules < SHARED_SCHEDULES;
    if (isTime && this.#levels.isWorthSharing(this.#needed, this.#work)) this.#options.part?.prepare?.();
    return this.#levels.hopeless(this.#work);
  }

  /** No task is left below the `next` level. */
  async #finishLevels(next: number): Promise<void> {
    await this.#executor.repeatSome();
    this.#finished = next - 1;
    this.#host.caveats.add(seen(LEVEL_0));
    if (next > this.#needed) this.#neededSchedules ??= this.#schedules;
  }

  /** Whether the search goes on to this level. */
  #begins(level: number): boolean {
    const isNeeded = level <= this.#needed;
    const top = heightOf(this.#host.caveats.topLevel);
    const isFollowable = top >= level || top === heightOf(topLevel(this.#host.rules.settings));
    if (!isNeeded && !(isFollowable && this.#levels.fits(level, this.#work))) return false;
    this.#levels.begin(level, this.#work);
    return true;
  }

  async #tellNews(): Promise<void> {
    const news = this.#news;
    this.#news = [];
    for (const property of news)
      await this.#options.onFound?.(this.#properties.indexOf(property), this.#proofOf(property));
    this.#executor.requireUsable();
  }

  async #perform(task: Task): Promise<void> {
    const { branch, hearing, interrupting } = task;
    if (hearing === undefined) return this.#addOffsets(task);
    const histories = interrupting ? [interrupting] : await this.#reactionsTo(task, hearing);
    const interrupt = interrupting !== undefined || branch.kind === "unplaced";
    this.#schedules += Math.max(0, histories.length - 1);
    this.#agenda.schedules += Math.max(0, histories.length - 1);
    for (const [index, history] of histories.entries())
      this.#visit(grow(this.#sets, branch, hearing, history, interrupt), index);
  }

  /**
   * The histories that this hearing can lead to at the current level. Those that no execution has had yet are executed.
   * If a reaction depends on the time, say, then the one after a slow wait is left to a task of the next level.
   */
  async #reactionsTo(task: Task, hearing: Hearing): Promise<History[]> {
    const { branch, above = -1 } = task;
    const [sets, level] = [this.#sets, this.#levels.current];
    const option = optionOf(sets, branch.set, hearing);
    const known = (): readonly History[] =>
      typeof hearing === "string" ? branch.history.after(hearing) : branch.history.midpoint.after(hearing.id);
    const outcomeOf = ({ reaction }: History): Outcome => sets.outcome(option, reaction);
    for (let before = -1; ; ) {
      const fitting = known()
        .filter((history) => outcomeOf(history).faults <= level)
        .sort((a, b) => (conditionsOf(a.reaction) < conditionsOf(b.reaction) ? -1 : 1));
      const news = fitting.filter((history) => outcomeOf(history).faults > above);
      const covered = fitting.reduce((sum, history) => sum + outcomeOf(history).fitting.length, 0);
      if (covered === option.sources.length) return news;
      const done = new Set(fitting.flatMap((history) => outcomeOf(history).fitting));
      const { member, waking } = option.sources
        .filter((source) => !done.has(source))
        .reduce((best, other) => (other.waking.environment.faults < best.waking.environment.faults ? other : best));
      const { faults } = waking.environment;
      if (faults > level) {
        this.#agenda.add({ ...task, above: level, faults, forks: true, place: [0, 3, 0] });
        return news;
      }
      if (covered === before) throw new Unusable();
      before = covered;
      const schedule = [...scheduleTo(sets, branch, () => member), typeof hearing === "string" ? waking.step : hearing];
      if (!(await this.#executor.execute(schedule, faults))) return news;
    }
  }

  /** Judges the branch's states, and adds the tasks that follow from it. It is the `nth` that its task has led to. */
  #visit(branch: Branch, nth = 0): void {
    for (const [index, property] of this.#properties.entries())
      if (branch.set.decided[index] && !this.#found.has(property))
        this.#decide(property, this.#pathOf(property, branch));
    const add = (task: Omit<Task, "place">, group: number, index: number): void =>
      this.#agenda.add({ ...task, place: [nth, group, index] });
    const { everyStep } = this.#sets.states;
    if (branch.kind === "midpoint") add({ branch, forks: false, faults: branch.faults }, 0, 0);
    const options = this.#sets.options(branch.set).filter(({ variantOf }) => everyStep || variantOf === undefined);
    for (const [index, { key, faults }] of options.entries())
      add({ branch, hearing: key, forks: index > 0, faults }, 0, index);
    if (branch.kind !== "plain" || branch.via === undefined) return;
    const { parent: before, hearing } = branch.via;
    if (optionOf(this.#sets, before.set, hearing).interruptible && !this.#options.likelyOnly)
      add({ branch: before, hearing, interrupting: branch.history, forks: true, faults: branch.faults }, 1, 0);
    for (const [index, { from, key, faults }] of (everyStep ? [] : this.#variantsDemandedBy(branch)).entries()) {
      from.demanded ??= new Set();
      if (!from.demanded.has(key)) add({ branch: from, hearing: key, forks: true, faults }, 2, index);
      from.demanded.add(key);
    }
  }

  /** The variants of earlier steps that the branch's last reaction has shown could make a difference. */
  #variantsDemandedBy(branch: Branch): Demand[] {
    const demands: Demand[] = [];
    for (const wait of branch.history.reaction.inspected) {
      for (let { via } = branch; via; via = via.parent.via) {
        const { parent: from, hearing } = via;
        if (optionOf(this.#sets, from.set, hearing).wait !== wait) continue;
        for (const { key, faults, variantOf } of this.#sets.options(from.set))
          if (variantOf === hearing) demands.push({ from, key, faults });
      }
    }
    return demands;
  }

  async #addOffsets({ branch, faults }: Task): Promise<void> {
    const { rules } = this.#host;
    const { microtasks } = branch.history;
    // An execution that comes to a midpoint counts the step's microtasks first.
    if (microtasks.count === undefined) {
      const schedule = scheduleTo(this.#sets, branch, ({ members }) => members[0] as Member);
      if (!(await this.#executor.execute(schedule, faults))) return;
    }
    if (microtasks.count === undefined) throw new Unusable();
    const length = offsetCount(microtasks.count, rules.settings.microtasks);
    const distinct = this.#sets.states.everyStep ? undefined : microtasks.distinct;
    const offsets = (distinct?.length ? distinct : [...Array(length).keys()]).filter((offset) => offset < length);
    for (const [source, { step }] of rules.cancels.entries()) {
      const steps = rules.interruptions.offsets(step, length);
      for (const [turn, offset] of offsets.entries()) {
        const forks = source + turn > 0;
        this.#agenda.add({ branch, hearing: steps[offset], forks, faults, place: [0, source, offset] });
      }
    }
  }

  /** The way to a state of the branch that decides the property. It is found anew, so that it depends on nothing else. */
  #pathOf(property: Property<View>, branch: Branch): Path {
    const sets = this.#setsFor([property], Number.POSITIVE_INFINITY, () => this.#options.pacer.heartbeat());
    let entry: unknown;
    const schedule = scheduleTo(sets, branch, ({ decided: [member] }) => {
      if (member === undefined)
        throw new PredicateError(`The predicate of "${property.name}" gave two answers for one state.`);
      [entry] = member.state.memory;
      return member;
    });
    const steps = schedule.map(({ name }) => name);
    if (entry instanceof PredicateError) throw withSchedule(entry, steps);
    return property.kind === "eventually" ? { steps, loop: steps.length } : { steps };
  }

  #decide(property: Property<View>, path: Path): void {
    this.#found.set(property, { path, rank: this.#agenda.rank });
    this.#news.push(property);
  }

  #isOpen({ open }: StateSet): boolean {
    return this.#properties.some((property, index) => open[index] && !this.#found.has(property));
  }

  #setsFor(properties: readonly Property<View>[], limit: number, heartbeat: () => void): StateSets {
    const idle = this.#properties.some(({ kind, monitor }) => kind === "eventually" || monitor);
    return new StateSets(new States({ host: this.#host, properties, decided: this.#found, idle, limit, heartbeat }));
  }

  /** One set can be large, and is built with no pause. */
  #heartbeat(): void {
    const { pacer } = this.#options;
    if (++this.#beats % 1024 !== 0) return;
    pacer.heartbeat();
    const reason = pacer.stopped ?? lowOnMemory();
    if (reason) throw new TooLargeError(reason);
  }
}
