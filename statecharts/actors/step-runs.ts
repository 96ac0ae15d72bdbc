// One step of a user's machine, run as often as it takes to learn all that it can do.
import type { AnyStateMachine } from "xstate";
import { guess } from "../../checker/caveat.ts";
import { InputError } from "../../checker/support/errors.ts";
import { withSources } from "../../sandbox/time/clocks.ts";
import type { ActorSystem } from "./actor-system.ts";
import { type ActorTree, canonical } from "./actor-tree.ts";
import { type GuardHook, withGuardHook } from "./hooks.ts";
import { isMachine } from "./internals.ts";
import type { StepResult } from "./step-result.ts";
import { Draws, freeNumber, type IdBatch, marksOf, stillTaken } from "./unknowns/new-ids.ts";
import { noteMade } from "./unknowns/opaque.ts";
import { type Look, later, nameOf, type Spot, spreading, spying, type Unknown } from "./unknowns/spies.ts";

/** The most guards of one step that are tried both ways. */
const MAX_CHOICES = 6;
/** The other values under which a guard is evaluated. For times, the last is centuries away. */
const TRIALS = 56;
/** The most runs spent on using up random bytes that a library drew before the check. */
const MAX_DRAIN = 1000;

const UNKNOWN_VALUE = "unknown-value";

export interface StepSetting {
  readonly name: string;
  readonly machine: AnyStateMachine;
  readonly system: ActorSystem;
  /** Both are undefined for the initial transition. */
  readonly from: ActorTree | undefined;
  readonly event: { readonly type: string } | undefined;
  readonly ids: readonly IdBatch[];
  execute(): StepResult;
  /** Throws if the step has changed the state that it started from. */
  refuseMutation(): void;
}

/** The answers that guards are made to give, by the index of the evaluation. */
type Choices = ReadonlyMap<number, { readonly answer: boolean; readonly guard: string; readonly clock: boolean }>;
export const NO_CHOICES: Choices = new Map();

/** One way that a step can go. */
export interface Branch extends StepResult {
  readonly key: string;
  readonly ids: readonly IdBatch[];
  readonly choices: Choices;
}

/** Spreading `result` would take a tenth of the time of a transition. */
export function branchOf(
  result: StepResult,
  key: string,
  tree: ActorTree,
  choices: Choices,
  ids: readonly IdBatch[],
): Branch {
  const { sends, emits, visited, handled } = result;
  return { key, tree, sends, emits, visited, handled, choices, ids };
}

interface Run {
  readonly result: StepResult;
  readonly draws: Draws;
}

export class StepRuns {
  readonly #setting: StepSetting;

  constructor(setting: StepSetting) {
    this.#setting = setting;
  }

  /** The first is what the step does while no time passes. */
  branches(): Branch[] {
    const { system, from, event } = this.#setting;
    const first = this.#branch(NO_CHOICES);
    if (!system.unknowns.met) return [first.branch];
    this.#tryOtherIds(NO_CHOICES);
    const spots = system.unknowns.spots(from ? [from] : [], event);
    if (spots.length === 0 && first.draws.count === 0 && !first.draws.readClock) return [first.branch];
    const fixed = spots.find(({ put }) => put === undefined);
    if (fixed) this.#guess(`it keeps ${nameOf(fixed)} in a frozen object, where its use cannot be followed`);
    const branches: Branch[] = [];
    const scripts: boolean[][] = [[]];
    for (const script of scripts) {
      const { choices, result } = this.#spiedRun(spots, script, (other) => scripts.push(other));
      const { branch } = script.length === 0 ? first : this.#branch(choices);
      if (script.length > 0) this.#tryOtherIds(choices);
      const text = branch.key + this.#sent(branch);
      const spread = (undo: (key: string) => string): string => undo(this.#text(this.#run(choices).result, branch));
      if (!result || this.#text(result, branch) !== text || spreading(spots, spread).some((other) => other !== text))
        this.#guess("it compares or tests a time, a random number or an opaque value");
      branches.push({ ...branch, choices });
    }
    return branches;
  }

  /** Runs a branch again, which must give the same state and the same messages. */
  confirm(branch: Branch): void {
    if (!this.#repeats(branch, branch.choices)) throw impure();
  }

  #branch(choices: Choices, mayDrain = true): { readonly branch: Branch; readonly draws: Draws } {
    const { system, ids, refuseMutation } = this.#setting;
    const { result, draws } = this.#run(choices, { repeating: false });
    refuseMutation();
    const first = canonical(result.tree, system);
    system.unknowns.met ||= draws.readClock || draws.count > 0 || first.opaque.length > 0;
    system.unknowns.drawn ||= draws.count > 0;
    if (!this.#repeats(result, choices, first)) {
      for (let runs = 0; mayDrain && runs < MAX_DRAIN; runs++)
        if (draws.filledPool || this.#run(choices).draws.filledPool) return this.#branch(choices, false);
      throw impure();
    }
    const { key, tree } = first.opaque.length > 0 ? canonical(result.tree, system) : first;
    if (draws.count === 0 && ids.length === 0) return { draws, branch: branchOf(result, key, tree, choices, ids) };
    const sent = this.#sent(result);
    const made =
      draws.count === 0 ? [] : [{ number: freeNumber(ids), marks: this.#marks(result, key + sent, choices) }];
    return { draws, branch: branchOf(result, key, tree, choices, stillTaken([...ids, ...made], key, sent)) };
  }

  #repeats(result: StepResult, choices: Choices, first = canonical(result.tree, this.#setting.system)): boolean {
    const { system, from, name } = this.#setting;
    const again = this.#run(choices).result;
    const second = canonical(again.tree, system);
    if (this.#sent(again) !== this.#sent(result)) return false;
    if (second.key === first.key) return true;
    noteMade(first.opaque, second.opaque, from ? undefined : name);
    return canonical(again.tree, system).key === canonical(result.tree, system).key;
  }

  /** What the step's new IDs look like, found by running it with other random bytes. */
  #marks(result: StepResult, text: string, choices: Choices): string[] {
    const other = this.#run(choices, { salt: "other" }).result;
    const otherText = this.#text(other, result);
    this.#setting.system.unknowns.ids.learn(text, otherText);
    return marksOf(text, otherText);
  }

  /** Runs the step, and asks each guard again with other characters in the new IDs that it is given. */
  #tryOtherIds(choices: Choices): void {
    const { unknowns, caveats } = this.#setting.system;
    if (unknowns.ids.isEmpty || caveats.has(UNKNOWN_VALUE)) return;
    const draws = this.#draws();
    const hook: GuardHook = (ask, index, guard, [given, params]) => {
      const before = draws.count;
      const natural = ask();
      const after = draws.count;
      const { context, event } = Object(given);
      const vary = unknowns.ids.varying([{ context, event }, params]);
      const agrees = ([varied, otherParams]: unknown[]): boolean => {
        draws.count = before;
        try {
          return ask([{ ...Object(given), ...Object(varied) }, otherParams]) === natural;
        } catch {
          return false;
        }
      };
      for (let trial = 0; vary && trial < TRIALS && !caveats.has(UNKNOWN_VALUE); trial++)
        if (!agrees(vary(trial))) this.#guess(`the guard "${guard}" depends on the characters or the order of new IDs`);
      draws.count = after;
      return choices.get(index)?.answer ?? natural;
    };
    this.#execute(draws, hook);
  }

  /** Runs the step with spies. A guard that looks at one answers as `script` says, and `fork` gets the other scripts. */
  #spiedRun(
    spots: readonly Spot[],
    script: readonly boolean[],
    fork: (script: boolean[]) => void,
  ): { choices: Choices; result?: StepResult } {
    const choices = new Map<number, { answer: boolean; guard: string; clock: boolean }>();
    /** While a guard is evaluated: what it has looked at. */
    let seen: Unknown[] | undefined;
    let trial = 0;
    const look: Look = (unknown, asText) => {
      if (seen === undefined && !(asText && unknown.kind === "random"))
        this.#guess(`it computes with ${nameOf(unknown)}`);
      if (seen && !seen.includes(unknown)) seen.push(unknown);
      return seen && trial > 0 ? sample(unknown, trial, seen.indexOf(unknown)) : unknown.real;
    };
    const draws = this.#draws(look);
    const hook: GuardHook = (ask, index, guard) => {
      const before = draws.count;
      const attempt = (number: number): boolean => {
        [trial, seen, draws.count, draws.salt] = [number, [], before, number > 0 ? String(number) : ""];
        return ask();
      };
      const natural = attempt(0);
      const [looked = [], after] = [seen, draws.count];
      const unsure = looked.length > 0 || after > before;
      let both = false;
      for (let number = 1; unsure && !both && number <= TRIALS; number++) both = attempt(number) !== natural;
      [trial, seen, draws.count, draws.salt] = [0, undefined, after, ""];
      if (!unsure) return natural;
      if (!both || choices.size >= MAX_CHOICES) {
        this.#guess(
          `the guard "${guard}" reads ${nameOf(looked[0] ?? { kind: "random", real: 0 })}, and was tried only one way`,
        );
        return natural;
      }
      if (choices.size >= script.length) fork([...[...choices.values()].map(({ answer }) => answer), !natural]);
      const answer = script[choices.size] ?? natural;
      choices.set(index, { answer, guard, clock: looked.some(({ kind }) => kind === "time") });
      return answer;
    };
    try {
      return { choices, result: spying(spots, look, () => this.#execute(draws, hook)) };
    } catch {
      // Code that refuses a spy has looked at it, and the caller takes the missing result to mean that.
      return { choices };
    }
  }

  /** The state and messages as text. The values that the run made are named as those in `like` are. */
  #text(result: StepResult, like: StepResult): string {
    const { system, from, name } = this.#setting;
    noteMade(canonical(like.tree, system).opaque, canonical(result.tree, system).opaque, from ? undefined : name);
    return canonical(result.tree, system).key + this.#sent(result);
  }

  #sent({ sends }: StepResult): string {
    return sends.map(({ to, event }) => to + this.#setting.system.eventKey(event)).join();
  }

  #draws(look?: Look): Draws {
    const { name, ids, system } = this.#setting;
    return new Draws(`${name} ${freeNumber(ids)}`, system.unknowns, look);
  }

  #run(choices: Choices, { salt = "", repeating = true } = {}): Run {
    const draws = this.#draws();
    draws.salt = salt;
    const force: GuardHook = (ask, index) => {
      const natural = ask();
      return choices.get(index)?.answer ?? natural;
    };
    return { draws, result: this.#execute(draws, choices.size > 0 ? force : undefined, repeating) };
  }

  /** Every run but the first of a branch is `repeating`. */
  #execute(draws: Draws, hook: GuardHook | undefined, repeating = true): StepResult {
    const { system, machine, from, execute } = this.#setting;
    const run = (): StepResult => withSources(draws, execute);
    const children = (from?.actors ?? []).map(({ ref }) => ref.logic).filter(isMachine);
    system.repeating = repeating;
    try {
      return hook ? withGuardHook([machine, ...children], hook, run) : run();
    } finally {
      system.repeating = false;
    }
  }

  #guess(reason: string): void {
    const { system, name, event } = this.#setting;
    const when = event ? `on the event "${event.type}"` : "at its start";
    const text = `The search tried only some values for "${name}" ${when}: ${reason}. Pass the result in with an event or an outcome.`;
    system.caveats.add(guess(UNKNOWN_VALUE, text));
  }
}

function impure(): InputError {
  return new InputError("a guard or assign is impure: the same state and event gave two different results.");
}

/** Another value for an unknown. `rank` counts those that the guard has looked at. The clock is later than any stored time. */
function sample({ kind, real, field }: Unknown, trial: number, rank: number): unknown {
  if (kind === "random") return [0, 1 - Number.EPSILON][trial - 1] ?? (trial * 0.618 + rank * 0.37) % 1;
  if (kind === "opaque") return real;
  const place = field === undefined ? 4 + rank : trial % 2 === 0 ? rank % 4 : 3 - (rank % 4);
  return later(real, place * 3 ** Math.floor((trial - 1) / 2));
}
