// All the states that a run can be in while its process has one history: those that the last reaction can lead to, and
// whatever the environment can go on to do without waking the process. Histories with the same set share it.

import type { Step } from "../../checker/step.ts";
import { memo } from "../../checker/support/memo.ts";
import { cancellable, isFair } from "../environment/enabled.ts";
import type { Move } from "../environment/state.ts";
import type { Reaction } from "../histories/reaction.ts";
import { dependsOn } from "./deferral.ts";
import { isDecided, isOpen, type State, type States, type Waking } from "./states.ts";

/** A state of a set, and one way to it within the set. A member with no `before` is where a reaction ended. */
export interface Member {
  readonly state: State;
  readonly before?: Member;
  readonly step?: Step;
  /** The last move, if it is one that can wait (see deferral.ts). Then only the moves that depend on it follow. */
  readonly deferred?: Move;
}

export interface Source {
  readonly member: Member;
  readonly waking: Waking;
}

/** One thing that the process can hear next, and the members at which it can. */
export interface Option {
  readonly key: string;
  readonly sources: Source[];
  /** The fewest faults of a run that has heard it. */
  faults: number;
  /** Its place in the natural order, among the options with as many faults. */
  readonly order: number;
  /** The wait that it ends. */
  readonly wait?: number;
  /** The key of the option that it is a variant of, which the program can tell from it only by an `inspect`. */
  readonly variantOf?: string;
  /** Whether a cancel can come among the microtasks that follow. */
  readonly interruptible: boolean;
  readonly outcomes: Map<Reaction, Outcome>;
}

/** Where one reaction leads from an option. */
export interface Outcome {
  /** The sources that the reaction fits. */
  readonly fitting: readonly Source[];
  /** The fewest faults among those. It is infinite if there are none. */
  readonly faults: number;
  readonly set: StateSet;
  /** For each state at which the reaction ends: a source that leads there. */
  readonly cameFrom: ReadonlyMap<State, Source>;
  /** The same step, interrupted: up to its midpoint, or as far as a choice that comes before that. */
  interrupted?: Outcome;
}

export interface StateSet {
  readonly members: readonly Member[];
  /** By the index of a property: the first member that decides it, and whether any leaves it open. */
  readonly decided: readonly (Member | undefined)[];
  readonly open: readonly boolean[];
  options?: readonly Option[];
  offsets?: Map<Step | undefined, Option>;
}

/** Later than any wait or choice. */
const LATE = 2 ** 20;

/** The first value of a choice, or the answer to the oldest wait. Then the other fair moves, and last the unfair ones. */
function orderOf(move: Move): number {
  const place = move.type === "choice" ? move.index : (move.wait ?? LATE);
  return isFair(move) ? place : 2 * LATE + place;
}

export class StateSets {
  readonly states: States;
  readonly root: StateSet;
  readonly #sets = new Map<string, StateSet>();

  constructor(states: States) {
    this.states = states;
    this.root = this.#setFrom([states.initial()]);
  }

  /** The wakes that are possible in the set, the natural one first. The order does not depend on what has been searched before. */
  options(set: StateSet): readonly Option[] {
    if (set.options) return set.options;
    const { cancels, settings } = this.states.rules;
    const offsets = cancels.length > 0 && settings.microtasks > 0;
    const options = new Map<string, Option>();
    for (const member of set.members) {
      const steps = member.deferred ? [] : this.states.wakingSteps(member.state);
      for (const waking of steps) {
        const { key, move } = waking;
        const make = (): Option => ({
          key,
          sources: [],
          faults: Number.POSITIVE_INFINITY,
          order: move ? orderOf(move) : 0,
          wait: move?.wait,
          variantOf: move?.variantOf && steps.find((other) => other.move === move.variantOf)?.key,
          // A process that can be woken has work left.
          interruptible: offsets && move?.type !== "cancel" && cancellable(member.state.place.environment, true),
          outcomes: new Map(),
        });
        const option = memo(options, key, make);
        option.sources.push({ member, waking });
        option.faults = Math.min(option.faults, waking.environment.faults);
      }
    }
    set.options = [...options.values()].sort(
      (a, b) => a.faults - b.faults || a.order - b.order || (a.key < b.key ? -1 : 1),
    );
    return set.options;
  }

  /** The option of a cancel at one offset, for a set at a midpoint. With no monitor, all offsets share one option. */
  offset(set: StateSet, step: Step): Option {
    set.offsets ??= new Map();
    return memo(set.offsets, this.states.everyStep ? step : undefined, () => {
      const sources = set.members
        .filter(({ state }) => state.memory.some(isOpen))
        .map((member) => ({
          member,
          waking: { from: member.state, step, key: "", environment: member.state.place.environment },
        }));
      return { key: "", sources, faults: 0, order: 0, interruptible: false, outcomes: new Map() };
    });
  }

  outcome(option: Option, reaction: Reaction): Outcome {
    return memo(option.outcomes, reaction, () => this.#outcome(option.sources, reaction, false));
  }

  /** `again`: the step is a choice within one that was interrupted already, so it keeps its name. */
  interrupted(plain: Outcome, reaction: Reaction, again: boolean): Outcome {
    const make = (): Outcome => {
      const sources = plain.fitting.map(({ member, waking }): Source => {
        const step = again ? waking.step : this.states.rules.interruptions.interrupted(waking.step);
        return { member, waking: { ...waking, step, ends: undefined } };
      });
      return this.#outcome(sources, reaction.opening ?? reaction, reaction.opening !== undefined);
    };
    if (again) return make();
    plain.interrupted ??= make();
    return plain.interrupted;
  }

  #outcome(sources: readonly Source[], reaction: Reaction, midpoint: boolean): Outcome {
    const cameFrom = new Map<State, Source>();
    const fitting = sources.filter((source) => {
      const end = this.states.afterWaking(source.waking, reaction, midpoint);
      if (end && !cameFrom.has(end)) cameFrom.set(end, source);
      return end !== undefined;
    });
    const faults = fitting.reduce((least, { waking }) => Math.min(least, waking.environment.faults), Infinity);
    return { fitting, faults, cameFrom, set: this.#setFrom([...cameFrom.keys()]) };
  }

  #setFrom(starts: State[]): StateSet {
    const ids = starts.map(({ id }) => id).sort((a, b) => a - b);
    return memo(this.#sets, ids.join(), () => {
      const members = this.#closure(starts);
      const indices = [...this.states.automata.keys()];
      const entry = ({ state }: Member, index: number) => state.memory[index] ?? "cleared";
      return {
        members,
        decided: indices.map((index) => members.find((member) => isDecided(entry(member, index)))),
        open: indices.map((index) => members.some((member) => isOpen(entry(member, index)))),
      };
    });
  }

  #closure(starts: readonly State[]): Member[] {
    const members: Member[] = starts.map((state) => ({ state }));
    const seen = new Set(starts);
    // A member that is added on the way is visited too.
    for (const before of members) {
      this.states.options.heartbeat();
      for (const silent of this.states.silentSteps(before.state)) {
        if (before.deferred && !dependsOn(silent.move, before.deferred)) continue;
        const { to, deferred } = this.states.afterSilent(before.state, silent);
        if (seen.has(to)) continue;
        // Different steps could depend on each of two deferred moves in a row, so the second is not deferred.
        const waits = deferred && !before.deferred;
        if (!waits) seen.add(to);
        members.push({ state: to, before, step: silent.step, deferred: waits ? silent.move : undefined });
      }
    }
    return members;
  }
}
