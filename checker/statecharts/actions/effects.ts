// Decides what to do about effectful actions: those that are not XState's own, such as `assign` or `sendTo`.
// They are skipped unless the user says "run". That is sound only for one that cannot send or change the context.
import type { AnyStateMachine } from "xstate";
import { InputError, nearestName } from "../../errors.ts";
import { memo } from "../../memo.ts";
import { Closures } from "./closure.ts";
import { declaredNames, fullName, isNamed, listedActions } from "./names.ts";
import { readByExpressions } from "./outside-state.ts";
import { runAction } from "./run.ts";
import { type ActionCall, usesOf } from "./uses.ts";

/** The user's word on actions, by name. */
export type ActionChoices = Readonly<Record<string, "skip" | "run">>;

/** An effectful action that XState is about to execute. */
export interface Effect extends Omit<ActionCall, "exec"> {
  readonly type: string;
  /** Undefined if the machine names the action but has no implementation of it. */
  readonly exec: unknown;
  readonly info: { readonly context: unknown; readonly event: { readonly type: string } };
}

export class Effects {
  /** The first reason why the search may have missed events, and the first thing that it had to assume. */
  doubt: string | undefined;
  guess: string | undefined;
  /** Whether an action that was run has left work for later. */
  leftWork = false;
  /** Whether an action was skipped that has an implementation. */
  skippedAny = false;
  /** Set while a transition is run again to confirm it. Its actions have been judged the first time. */
  repeating = false;
  readonly #choices: ActionChoices;
  readonly #names = new Set<string>();
  readonly #listed = new Map<AnyStateMachine, ReturnType<typeof listedActions>>();
  readonly #read = new Map<AnyStateMachine, Set<string | object>>();
  readonly #closures = new Closures();

  constructor(choices: ActionChoices = {}) {
    this.#choices = choices;
  }

  /**
   * Returns the function to run in the action's place, or undefined to skip it. Calls `onDoubt` if this step may have
   * sent events that the search does not see. Throws an `InputError` for an action that surely sends or mutates.
   */
  decide(
    actor: string,
    machine: AnyStateMachine,
    effect: Effect,
    onDoubt: (reason: string) => void,
  ): (() => void) | undefined {
    const { type, info, params } = effect;
    const place = this.#placeOf(actor, machine, effect);
    const name = isNamed(type) ? type : place;
    this.#names.add(type).add(place);
    const exec = implementationOf(effect.exec);
    if (exec === undefined) return undefined;
    const choice = [place, type].map((key) => Object.hasOwn(this.#choices, key) && this.#choices[key]).find(Boolean);
    const subject = `The action "${name}" of "${actor}"`;
    const say = (word: string): string => `actions: { ${JSON.stringify(name)}: "${word}" }`;
    this.skippedAny ||= choice !== "run";
    if (choice === "skip" || (this.repeating && choice !== "run")) return undefined;
    const { uses: found, changes } = usesOf({ exec, info, params }, this.#closures, this.doubt !== undefined);
    const isRead = (changed: string | object): boolean =>
      memo(this.#read, machine, () => readByExpressions(machine, this.#closures)).has(changed);
    if ([...changes].some(isRead))
      this.guess ??= `${subject} changes a variable outside the machine, which a guard or assign may read. Keep it in the context, or say ${say("skip")} if none does.`;
    const doubt = (reason: string): void => {
      this.doubt ??= reason;
      onDoubt(reason);
    };
    if (choice === "run") {
      return () => {
        if (!runAction(() => exec(info, params))) return;
        this.leftWork = true;
        const later = `${subject} was run, but it leaves work for later, which the search cannot follow`;
        if (found.has("sends") || found.has("shares-actor"))
          doubt(`${later}. Declare what it sends as inputs, and say ${say("skip")}.`);
        else if (found.size > 0) this.guess ??= `${later}. If it never changes the context, say ${say("skip")}.`;
      };
    }
    const advice = `Say ${say("skip")} if it sends no event and changes no context, or "run" to have it run.`;
    if (found.has("mutates")) throw new InputError(`the action "${name}" mutates context. Use assign().`);
    if (found.has("sends"))
      throw new InputError(
        `the action "${name}" sends an event by hand. Use sendTo() or raise(), or say ${say("run")}.`,
      );
    if (found.has("shares-actor"))
      doubt(`${subject} was skipped, but it lets other code use an actor or the system. ${advice}`);
    else if (found.has("shares-context"))
      this.guess ??= `${subject} was skipped, but it lets other code change the context. ${advice}`;
    else if (found.has("unreadable"))
      this.guess ??= `${subject} was skipped, and the variables that it has captured could not be read. ${advice}`;
    return undefined;
  }

  /** Names a choice for an action that the actors' machines do not list and that no run came to. */
  misspelt(actors: Readonly<Record<string, { readonly machine: AnyStateMachine }>>): string | undefined {
    const wanted = Object.keys(this.#choices).filter((name) => !this.#names.has(name));
    if (wanted.length === 0) return undefined;
    const known = [
      ...this.#names,
      ...Object.entries(actors).flatMap(([actor, { machine }]) => declaredNames(actor, machine)),
    ];
    const name = wanted.find((other) => !known.includes(other));
    if (name === undefined) return undefined;
    const nearest = nearestName(name, known);
    return `The option "actions" names "${name}", but no such action was found.${nearest ? ` Did you mean "${nearest}"?` : ""}`;
  }

  /** A name for any action. One that `enqueueActions` made has no place in the machine, and is named by the event. */
  #placeOf(actor: string, machine: AnyStateMachine, { exec, info }: Effect): string {
    const listed = memo(this.#listed, machine, () => listedActions(machine)).find(({ action }) => action === exec);
    return fullName(actor, machine, listed?.place ?? `enqueued.${info.event.type}`);
  }
}

/** A test runner's mock stands for its implementation, and one that has none is a placeholder. */
function implementationOf(exec: unknown): ((info: unknown, params: unknown) => unknown) | undefined {
  if (typeof exec !== "function") return undefined;
  return "getMockImplementation" in exec && typeof exec.getMockImplementation === "function"
    ? exec.getMockImplementation()
    : (exec as (info: unknown, params: unknown) => unknown);
}
