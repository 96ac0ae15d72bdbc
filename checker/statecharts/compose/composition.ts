import type { AnyEventObject } from "xstate";
import { InputError } from "../../errors.ts";
import { memo } from "../../memo.ts";
import type { State } from "../../space.ts";
import type { Step } from "../../step.ts";
import { ActorTable, type Reaction } from "../actors/actor-table.ts";
import { describe } from "../actors/plain.ts";
import { Sandbox } from "../actors/sandbox.ts";
import { ActorPart, type SharedTables } from "./actor-part.ts";
import type { Message } from "./network.ts";
import { at, type Move, ObserverPart, type Part } from "./part.ts";
import type { Wiring } from "./wiring.ts";

/** A step that sends more messages than this is refused as endless. */
const MAX_MESSAGES = 10_000;

const NO_MESSAGES: readonly Message[] = [];

/**
 * The actors of a `Wiring` as lookup tables, filled as they are needed. A state is a row of numbers, called slots: one
 * for each actor with its inbox, one for the observer, and one for what is left of each budget.
 */
export class Composition implements SharedTables {
  readonly wiring: Wiring<never>;
  readonly sandbox: Sandbox;
  readonly actors: readonly ActorPart[];
  /** The actors, then the observer. */
  readonly parts: readonly Part[];
  readonly width: number;
  readonly initial: State;
  /** What the actors sent as they started. */
  readonly opening: Message[] = [];
  /** For each property whose predicate asked for a state or tag that does not exist, a sentence that says so. */
  readonly mistakes = new Map<object, string>();
  readonly #budgets: readonly string[];
  readonly #messages: Map<string, Message>[];
  readonly #outputs = new Map<Reaction, readonly Message[]>();
  readonly #queue: Message[] = [];
  readonly #next: State;

  constructor(wiring: Wiring<never>) {
    const { outcomes, observer, budgets } = wiring;
    this.wiring = wiring;
    const sandbox = new Sandbox(Object.keys(wiring.actors), wiring.trusted ?? false, wiring.actions);
    this.sandbox = sandbox;
    this.actors = Object.entries(wiring.actors).map(
      ([name, actor], slot) => new ActorPart(slot, new ActorTable({ name, ...actor, outcomes, sandbox }), this),
    );
    this.parts = observer ? [...this.actors, new ObserverPart(observer)] : this.actors;
    this.#messages = this.parts.map(() => new Map());
    this.#budgets = Object.keys(budgets).filter((name) => budgets[name]);
    this.initial = Int32Array.from([...this.parts.map(() => 0), ...this.#budgets.map((name) => budgets[name] ?? 0)]);
    this.width = this.initial.length;
    this.#next = new Int32Array(this.width);
    for (const { name, table } of this.actors)
      this.#deliver(this.initial, this.output(name, table.start), this.opening);
  }

  budgetSlot(name: string): number | undefined {
    const index = this.#budgets.indexOf(name);
    return index < 0 ? undefined : this.parts.length + index;
  }

  output(actor: string, reaction: Reaction): readonly Message[] {
    if (reaction.sends.length === 0 && reaction.emits.length === 0) return NO_MESSAGES;
    return memo(this.#outputs, reaction, () => [
      ...(this.wiring.observer ? reaction.emits.map((event) => this.#intern(actor, this.actors.length, event)) : []),
      ...reaction.sends.map(({ to, event }) => this.message(actor, to, event)),
    ]);
  }

  message(from: string, to: string, event: AnyEventObject): Message {
    const slot = this.actors.findIndex(({ name }) => name === to);
    return this.#intern(from, slot, event);
  }

  /** Appends the moves that are enabled in `state`. */
  enabled(state: State, moves: Move[]): void {
    for (const actor of this.actors) {
      for (const move of actor.moves(at(state, actor.slot), true)) {
        if (move.budget < 0 || at(state, move.budget) > 0) moves.push(move);
      }
    }
  }

  /** Takes a move, in place. `log` gets every message that the step sends. */
  apply(state: State, move: Move, log?: Message[]): void {
    move.taken = true;
    state[move.slot] = move.next;
    if (move.budget >= 0) state[move.budget] = at(state, move.budget) - 1;
    if (move.out.length > 0) this.#deliver(state, move.out, log);
  }

  // The inner loop of exhaustive search: indexed loops and a copy by hand are measurably faster here.
  expand(state: State, visit: (step: Step, next: State) => void, idle = false): void {
    const { actors, width } = this;
    const next = this.#next;
    for (let slot = 0; slot < width; slot++) next[slot] = state[slot] as number;
    for (let slot = 0; slot < actors.length; slot++) {
      const moves = (actors[slot] as ActorPart).moves(state[slot] as number, idle);
      for (let index = 0; index < moves.length; index++) {
        const move = moves[index] as Move;
        if (move.budget >= 0 && state[move.budget] === 0) continue;
        this.apply(next, move);
        visit(move.step, next);
        if (move.out.length === 0 && move.budget < 0) next[slot] = state[slot] as number;
        else for (let other = 0; other < width; other++) next[other] = state[other] as number;
      }
    }
  }

  /** Hands messages to their parts, first in first out, with those that instant ones cause in turn. */
  #deliver(state: State, first: readonly Message[], log: Message[] | undefined): void {
    const queue = this.#queue;
    let length = 0;
    for (; length < first.length; length++) queue[length] = first[length] as Message;
    for (let index = 0; index < length; index++) {
      const message = queue[index] as Message;
      const change = (this.parts[message.slot] as Part).arrive(state[message.slot] as number, message);
      change.taken = true;
      state[message.slot] = change.next;
      if (change.out.length === 0) continue;
      for (const caused of change.out) queue[length++] = caused;
      if (length > MAX_MESSAGES)
        throw new InputError(
          `One step sends more than ${MAX_MESSAGES} messages, such as "${message.event.type}" to "${message.to}".`,
        );
    }
    log?.push(...queue.slice(0, length));
  }

  #intern(from: string, slot: number, event: AnyEventObject): Message {
    const known = at(this.#messages, slot);
    const eventKey = this.sandbox.eventKey(event);
    return memo(known, `${from}\0${eventKey}`, () => {
      const to = at(this.parts, slot).name;
      const { mode, reliable = false } =
        slot < this.actors.length ? this.wiring.transport({ from, to, event }) : { mode: "instant" as const };
      const rank = `${from}\0${describe(event)}\0${eventKey}`;
      return { from, to, event, mode, reliable, slot, index: known.size, eventKey, rank };
    });
  }
}
