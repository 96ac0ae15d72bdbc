import type { AnyMachineSnapshot, AnyStateMachine } from "xstate";
import { type ActorState, ActorTable } from "../../checker/statecharts/actors/actor-table.ts";
import { activeStateIds } from "../../checker/statecharts/actors/internals.ts";
import type { Request } from "../../models/messages.ts";
import { providerMachine, providerMoves } from "../../models/provider.ts";
import type { ProviderContext, ProviderInput, ProviderMove } from "../../models/provider-setup.ts";
import { attemptFields } from "../../models/provider-words.ts";
import { type ProviderTraits, providers } from "../../models/providers.ts";
import type { ProgramSettings } from "../options.ts";
import type { Answer } from "../seam.ts";
import type { Move, Operation } from "./state.ts";
import type { StepTable } from "./step-table.ts";

/** One table serves every operation of every run, so each operation puts its own ID and receipt in place of these. */
const input: ProviderInput = { call: "call", tool: "tool", receipt: "receipt", effect: true };

/** The provider statechart of the agent models, with numbered states and remembered transitions. */
export class ProviderChart {
  readonly traits: ProviderTraits;
  readonly machine: AnyStateMachine;
  readonly start: number;
  readonly #table: ActorTable;
  readonly #steps: StepTable;
  /** By operation ID, and then by state. */
  readonly #moves = new Map<string, Move[][]>();

  constructor({ provider, error, decline }: ProgramSettings, steps: StepTable) {
    this.traits = providers[provider];
    const features = { lookup: true, fence: true, undo: true, error: error > 0, decline: decline > 0 };
    this.machine = providerMachine(this.traits, features);
    this.#table = new ActorTable({ name: "provider", machine: this.machine, input, peers: ["tool"], trusted: true });
    this.#steps = steps;
    this.start = this.#table.start.next.id;
  }

  /** The next state, the answers that the provider sends, and the types of the facts that it adds to the ledger. */
  react(state: number, event: Request | ProviderMove): { state: number; answers: Answer[]; facts: string[] } {
    const key = "key" in event ? `${event.type} ${event.key} ${"attempt" in event ? event.attempt : ""}` : event.type;
    const { next, sends, emits } = this.#table.react(this.#state(state), event, key);
    const answers = sends.map((send) => send.event.type as Answer);
    return { state: next.id, answers, facts: emits.map(({ type }) => type) };
  }

  /** What the provider can do by itself, whatever is left of the budgets. */
  moves({ id: call, state }: Operation): readonly Move[] {
    const known = this.#moves.get(call) ?? [];
    if (known.length === 0) this.#moves.set(call, known);
    known[state] ??= providerMoves(this.#snapshot(state)).map(({ event, fair, budget }) => {
      const name = { actor: "provider", action: event.type, call, ...attemptFields(event) };
      const step = this.#steps.get(name, { fair: fair && `${call} ${fair}` });
      const wakes = event.type === "grant" || event.type === "deny";
      return { type: "provider", step, wakes, spends: budget, call, event };
    });
    return known[state];
  }

  /** Whether a request with this key has been accepted and has not yet committed. */
  inProgress(state: number, key: string): boolean {
    const { accepted }: ProviderContext = this.#snapshot(state).context;
    return accepted.some((attempt) => attempt.key === key);
  }

  activeStates(state: number): string[] {
    return activeStateIds(this.#snapshot(state));
  }

  #state(state: number): ActorState {
    return this.#table.states[state] as ActorState;
  }

  #snapshot(state: number): AnyMachineSnapshot {
    return this.#table.snapshot(this.#state(state));
  }
}
