// Decides what to do about effectful actions: those that are not XState's own, such as `assign` or `sendTo`.
// They are skipped unless the user says "run". That is sound only for one that cannot send or change the context.
//
// A skipped action is judged by reading it. Running it could wake code outside any sandbox, such as a module's pending
// promise that then deletes a real file. It would also miss a change that is undone before anything looks.
import type { AnyStateMachine } from "xstate";
import { applicable, type Caveat, doubt, guess, standing } from "../../checker/caveat.ts";
import { didYouMean, InputError } from "../../checker/support/errors.ts";
import { memo } from "../../checker/support/memo.ts";
import { Closures } from "../../sandbox/closures/closure.ts";
import { objectsAmong } from "../../sandbox/closures/objects.ts";
import type { UserCode } from "../actors/actor-system.ts";
import type { ExecutableAction, Ref } from "../actors/internals.ts";
import { expressionsOf } from "./expressions.ts";
import { declaredNames, fullName, isNamed, listedActions } from "./names.ts";
import { OutsideState } from "./outside-state.ts";
import { runAction } from "./run.ts";
import { type ActionCall, type Use, usesOf } from "./uses.ts";
import { SOME_CONTEXT } from "./values.ts";

/** The user's word on actions, by name. */
export type ActionChoices = Readonly<Record<string, "skip" | "run">>;

/** The actor systems of all searches. An earlier search's actor may still be where an `assign` has put it. */
const systems = new WeakSet<object>();

/** A caveat's sentences, with its line to paste. */
const wholeText = (caveat: Caveat): string | undefined => standing([caveat])[0]?.text;

export class Effects implements UserCode {
  /** The first reason why the search may have missed events, and the first thing that it had to assume. */
  #doubt: Caveat | undefined;
  #guess: Caveat | undefined;
  /** Whether the user's code may use an actor between steps, for instance from work that it has left for later. */
  leftWork = false;
  /** Whether a machine has emitted an event. */
  emitted = false;
  /** Whether an action was skipped that has an implementation. */
  skippedAny = false;
  /** Names the first action that may make a request of its own, which matters where there is a ledger. */
  unseenRequest: Caveat | undefined;
  readonly #choices: ActionChoices;
  readonly #names = new Set<string>();
  readonly #listed = new Map<AnyStateMachine, ReturnType<typeof listedActions>>();
  readonly #judged = new Set<string>();
  readonly #outside = new OutsideState();
  readonly #deferrals = new Map<AnyStateMachine, number>();
  /** Whether a step has run since the state outside the machines was last looked at. */
  #stale = false;
  readonly #closures = new Closures();

  constructor(choices: ActionChoices = {}) {
    this.#choices = choices;
  }

  caveats(): Caveat[] {
    this.#lookOutside();
    return applicable([this.#doubt, this.#guess]);
  }

  /** Names an action that may change something outside the machines that a property's code reads. */
  changedFor(userCode: readonly unknown[]): string | undefined {
    const caveat = this.#guess === undefined ? this.#outside.changedFor(objectsAmong(userCode)) : undefined;
    return caveat && wholeText(caveat);
  }

  /** Call this after a step, for each actor in it. `deferred` says whether the step has left work for later. */
  afterStep(self: Ref, context: unknown, deferred: boolean): string | undefined {
    const { sessionId: actor, system } = self;
    const machine = self.logic as AnyStateMachine;
    this.#stale = true;
    systems.add(system);
    this.#outside.addMachine(actor, machine, context);
    if (!deferred) return undefined;
    this.leftWork = true;
    // Logging leaves work too, so the expressions are read to see what it could do. That is slow, and is done ever less often.
    const count = (this.#deferrals.get(machine) ?? 0) + 1;
    this.#deferrals.set(machine, count);
    if (count > 16 && !Number.isInteger(Math.log2(count))) return undefined;
    const expressions = expressionsOf(machine).filter((exec) => typeof exec === "function");
    const usesWith = (info: ActionCall["info"], params?: object): Use[] =>
      expressions.flatMap((exec) => [...usesOf({ exec, info, params }, this.#closures, true).uses]);
    const [now, earlier] = [
      { context, self, system },
      { context: SOME_CONTEXT, event: SOME_CONTEXT },
    ];
    // The actor may have come in the event, or from a field that the step has since cleared.
    const found = [...usesWith(now), ...usesWith(earlier, SOME_CONTEXT).filter((use) => use === "shares-actor")];
    const subject = `A guard, assign or other expression of "${actor}" leaves work for later`;
    const advice = 'Move that work into a promise actor, or into an action that the option "actions" says to "skip".';
    if (found.includes("shares-context") || found.includes("mutates"))
      this.#guess ??= guess("leaves-work", `${subject}, which may change the context. ${advice}`);
    if (!found.includes("sends") && !found.includes("shares-actor")) return undefined;
    const reason = `${subject}, which may send an event that the search cannot follow. ${advice}`;
    this.#doubt ??= doubt("sends-later", reason);
    return reason;
  }

  /** The logic of a transition actor is run, like an `assign`. */
  addReducer(logic: { readonly transition: object; readonly config?: unknown }): void {
    this.#outside.reducers.add(typeof logic.config === "function" ? logic.config : logic.transition);
  }

  /** Judges a listener that a machine has put on an actor with `on()`. */
  listen(actor: string, type: string, exec: object): void {
    const footprint = usesOf({ exec, info: { context: undefined }, params: undefined }, this.#closures, true);
    const subject = `A listener for the event ${JSON.stringify(type)} that "${actor}" emits`;
    const advice = "Do its work with sendTo() or assign(), or move it out of the machine and declare inputs.";
    const changes = `${subject} may change something that a guard or an assign reads. ${advice}`;
    this.#outside.addAction(guess("outside-state", changes), footprint);
    if (footprint.uses.size > 0)
      this.#doubt ??= doubt(
        "listener-uses-actor",
        `${subject} may use an actor, which the search cannot follow. ${advice}`,
      );
  }

  #lookOutside(): void {
    if (!this.#stale) return;
    this.#stale = false;
    this.#guess ??= this.#outside.changedForMachines();
    const leaker = this.#outside.leaker((actor) => systems.has(Reflect.get(actor, "system") ?? actor));
    if (leaker === undefined) return;
    this.leftWork = true;
    this.#doubt ??= doubt(
      "leaks-actor",
      `A guard, assign or other expression of "${leaker}" has handed an actor or the system to code outside the machine, which may send events that the search cannot follow. Hand it over in an action, say "skip" for that in the option "actions", and declare the events as inputs.`,
    );
  }

  /**
   * Returns the function to run in the action's place, or undefined to skip it. Calls `onDoubt` if this step may have
   * sent events that the search does not see. Throws an `InputError` for an action that surely sends or mutates.
   * A step that is only `repeating` has had its actions judged the first time.
   */
  decide(
    ref: Ref,
    effect: ExecutableAction,
    repeating: boolean,
    onDoubt: (reason?: string) => void,
  ): (() => void) | undefined {
    const [actor, machine] = [ref.sessionId, ref.logic as AnyStateMachine];
    const { type, info, params } = effect;
    const place = this.#placeOf(actor, machine, effect);
    const name = isNamed(type) ? type : place;
    this.#names.add(type).add(place);
    const exec = implementationOf(effect.exec);
    if (exec === undefined) return undefined;
    const choice = [place, type].map((key) => Object.hasOwn(this.#choices, key) && this.#choices[key]).find(Boolean);
    const subject = `The action "${name}" of "${actor}"`;
    const say = (word: string): string => `actions: { ${JSON.stringify(name)}: "${word}" }`;
    const skip = { paste: say("skip") };
    this.skippedAny ||= choice !== "run";
    if (choice === "skip" || (repeating && choice !== "run")) return undefined;
    // Helpers are read in full for each action that is new, whichever other actions have called them.
    const identity = `${place} ${exec}`;
    const thorough = this.#doubt !== undefined || !this.#judged.has(identity);
    this.#judged.add(identity);
    const footprint = usesOf({ exec, info, params }, this.#closures, thorough);
    const found = footprint.uses;
    if (footprint.fetches)
      this.unseenRequest ??= guess(
        "outside-ledger",
        `${subject} uses fetch, and the ledger does not see that request. Make it a promise actor in "calls", or say "skip" if it has no effect that matters.`,
        skip,
      );
    this.#outside.addAction(
      guess(
        "outside-state",
        `${subject} may change something outside the machine that a guard, an assign or a predicate reads. Keep that in the context, or say "skip" if it changes nothing that they read.`,
        skip,
      ),
      footprint,
      choice === "run" ? exec : undefined,
    );
    const raiseDoubt = (id: string, text: string): void => {
      const caveat = doubt(id, text, skip);
      this.#doubt ??= caveat;
      onDoubt(wholeText(caveat));
    };
    if (choice === "run") {
      return () => {
        if (!runAction(() => exec(info, params))) return;
        this.leftWork = true;
        const later = `${subject} was run, but it leaves work for later, which the search cannot follow`;
        if (found.has("sends") || found.has("shares-actor"))
          raiseDoubt("sends-later", `${later}. Declare what it sends as inputs, and say "skip".`);
        else if (found.size > 0)
          this.#guess ??= guess("leaves-work", `${later}. If it never changes the context, say "skip".`, skip);
      };
    }
    const advice = 'Say "skip" if it sends no event and changes no context, or "run" to have it run.';
    if (found.has("mutates")) throw new InputError(`the action "${name}" mutates context. Use assign().`);
    if (found.has("sends"))
      throw new InputError(
        `the action "${name}" sends an event by hand. Use sendTo() or raise(), or say ${say("run")}.`,
      );
    if (found.has("shares-actor"))
      raiseDoubt(
        "shares-actor",
        `${subject} was skipped, but it lets other code use an actor or the system. ${advice}`,
      );
    else if (found.has("shares-context"))
      this.#guess ??= guess(
        "shares-context",
        `${subject} was skipped, but it lets other code change the context. ${advice}`,
        skip,
      );
    else if (found.has("unreadable"))
      this.#guess ??= guess(
        "unreadable-closure",
        `${subject} was skipped, and the variables that it has captured could not be read. ${advice}`,
        skip,
      );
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
    return `The option "actions" names "${name}", but no such action was found.${didYouMean(name, known)}`;
  }

  /** A name for any action. One that `enqueueActions` made has no place in the machine, and is named by the event. */
  #placeOf(actor: string, machine: AnyStateMachine, { exec, info }: ExecutableAction): string {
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
