import type { AnyStateMachine } from "xstate";
import { type ActorState, ActorTable, type Reaction } from "../../checker/statecharts/actors/actor-table.ts";
import { activeStateIds } from "../../checker/statecharts/actors/internals.ts";
import type { Request } from "../../models/messages.ts";
import { type OfferedMove, providerMachine, providerMoves } from "../../models/provider.ts";
import type { ProviderContext, ProviderInput, ProviderMove } from "../../models/provider-setup.ts";
import { type ProviderTraits, providers } from "../../models/providers.ts";
import type { ProgramSettings } from "../options.ts";

/** One table serves every operation of every run, so each operation puts its own ID and receipt in place of these. */
const input: ProviderInput = { call: "call", tool: "tool", receipt: "receipt", effect: true };

/** The models' provider statechart, with its transitions remembered for a session. */
export class ProviderChart {
  readonly traits: ProviderTraits;
  readonly machine: AnyStateMachine;
  readonly start: ActorState;
  readonly #table: ActorTable;
  readonly #moves = new Map<ActorState, OfferedMove[]>();

  constructor({ provider, error, decline }: ProgramSettings) {
    this.traits = providers[provider];
    const features = { lookup: true, fence: true, undo: true, error: error > 0, decline: decline > 0 };
    this.machine = providerMachine(this.traits, features);
    this.#table = new ActorTable({ name: "provider", machine: this.machine, input, peers: ["tool"], trusted: true });
    this.start = this.#table.start.next;
  }

  react(local: ActorState, event: Request | ProviderMove): Reaction {
    const key = "key" in event ? `${event.type} ${event.key} ${"attempt" in event ? event.attempt : ""}` : event.type;
    return this.#table.react(local, event, key);
  }

  moves(local: ActorState): OfferedMove[] {
    let moves = this.#moves.get(local);
    if (moves === undefined) {
      moves = providerMoves(this.#table.snapshot(local));
      this.#moves.set(local, moves);
    }
    return moves;
  }

  context(local: ActorState): ProviderContext {
    return this.#table.snapshot(local).context;
  }

  activeStates(local: ActorState): string[] {
    return activeStateIds(this.#table.snapshot(local));
  }
}
