// The rules of the network to a provider, for statecharts and programs alike. The two differ in whom an answer reaches,
// and in how they store messages in flight: see models/calls/state.ts and programs/environment/state.ts.
import type { Gist, Hop } from "../../checker/scene.ts";
import { callIn, type Fact, type Ledger } from "../ledger.ts";
import { type Attempt, carriesReceipt, type Reply, type Request } from "../messages.ts";
import type { ProviderMove } from "../provider/chart-setup.ts";
import type { ProviderTable } from "../provider/table.ts";
import type { Status } from "../status.ts";
import { isOffNetwork, isQuestion, type Message, PROVIDER, type Question } from "./message.ts";
import { givenKey, keyName, type Network, type Operation, subjectOf } from "./state.ts";
import { sendingClause, sendingGist } from "./words.ts";

/** Builds the `Network` that follows one step, and tells that step's story. */
export abstract class NetworkTransition<Op extends Operation> {
  /** Its fields are replaced while the transition is built, but never changed in place. */
  abstract readonly next: { -readonly [Field in keyof Network<Op>]: Network<Op>[Field] };
  /** Whether anybody reads the story. */
  abstract readonly narrated: boolean;

  abstract operation(call: string): Op;
  abstract chartOf(call: string): ProviderTable;
  /** Adds a fact to a ledger, and returns that ledger. */
  abstract record(fact: Fact): Ledger;
  /** Adds a clause to the story. The clause follows the name of its `subject`, unless that is the step's own lane. */
  abstract tell(clause: string, subject?: string, hop?: Hop, gist?: Gist): void;

  update(call: string, changes: Partial<Op> | Partial<Operation>): void {
    this.next.operations = this.next.operations.map((other) => (other.id === call ? { ...other, ...changes } : other));
  }

  isLocal(call: string): boolean {
    return this.chartOf(call).traits.local;
  }

  /** The name of a key in steps. With no key, or a provider that ignores keys, every request gets a new name. */
  nameKey(call: string, key: string | undefined): string {
    const { keys } = this.operation(call);
    const known = key === undefined || !this.chartOf(call).traits.keys ? -1 : keys.indexOf(key);
    if (known < 0) this.update(call, { keys: [...keys, key] });
    return keyName(known < 0 ? keys.length : known);
  }

  /** Records a dispatch, and returns the request to send. For `numbered` see `Attempt`, and for `statusless` see `Fact`. */
  dispatch(call: string, key: string | undefined, numbered: boolean, statusless = false): Question & Attempt {
    const name = this.nameKey(call, key);
    const ledger = this.record({ type: "dispatch", call, statusless });
    return { call, type: "request", key: name, attempt: numbered ? (callIn(ledger, call)?.dispatches ?? 0) : 0 };
  }

  /** Returns the first message of a lookup, a fence or an undo. Whoever looks a call up or fences it has lost track of it. */
  inquire(call: string, kind: "lookup" | "fence" | "compensate"): Question {
    if (kind !== "compensate") this.#loseTrack(call);
    return { call, type: kind === "compensate" ? "authorize" : kind };
  }

  /** Whether the question reaches the provider in the step that sends it. */
  arrivesAtOnce({ call, type }: Question): boolean {
    return isOffNetwork(type) || this.isLocal(call);
  }

  /** The provider hears a question, or makes a move of its own. Returns its answers. `effect`: whether a commit has one. */
  react(call: string, event: Request | ProviderMove, effect = false): readonly Reply["type"][] {
    const { state, answers, facts } = this.chartOf(call).react(this.operation(call).state, event);
    this.update(call, { state });
    for (const type of facts) this.record({ type, call, effect } as Fact);
    return answers;
  }

  /** The caller stops waiting for a request. The request stays on its way, unless the provider is local. */
  abandon(call: string): void {
    if (this.isLocal(call) && this.react(call, { type: "abort" }).includes("aborted"))
      this.tell(sendingClause("aborted", call));
    // Before the cancel, the caller's own timeout has ended the wait, and a retry after that is no fault.
    if (this.next.ledger.cancelled) this.#loseTrack(call);
  }

  /** Whether a local provider has let go of a request. It has no timeouts, so a caller that still waits must be declined. */
  hasRemoved(call: string, key: string): boolean {
    return this.isLocal(call) && !this.chartOf(call).inProgress(this.operation(call).state, key);
  }

  /** The caller hears an answer. Returns the receipt, if the answer carries one. */
  hear(call: string, type: string): string | undefined {
    if (!carriesReceipt(type)) return undefined;
    const { receipt } = this.operation(call);
    this.record({ type: "receipt", call, receipt });
    return receipt;
  }

  /** The caller says what has become of a call. */
  report(call: string, status: Status): void {
    if (status === "unresolved" || status === "cancelled-outcome-unknown") this.#loseTrack(call);
    this.record({ type: "status", call, status });
  }

  hopOf(message: Message, fate: Hop["fate"]): Hop {
    const { caller } = this.operation(message.call);
    const [from, to] = isQuestion(message) ? [caller, PROVIDER] : [PROVIDER, caller];
    return { from, to, label: `${message.type} ${subjectOf(this.next, message)}`, fate };
  }

  /** `isRead`: it is a lookup that is about no operation. */
  tellSent(message: Message, fate: "sent" | "instant", sender?: string, isRead = false): void {
    if (!this.narrated) return;
    const { type, call, key } = message;
    const [hop, operation] = [this.hopOf(message, fate), this.operation(call)];
    // A provider that ignores keys gives each request a new name, even with the same key.
    const given = key && givenKey(operation, key);
    const gist = sendingGist(type, call, given ? keyName(operation.keys.indexOf(given)) : undefined);
    const text = sendingClause(type, subjectOf(this.next, message));
    this.tell(text, sender ?? hop.from, hop, isRead ? { ...gist, brief: "sends %s" } : gist);
  }

  /** Records that the caller has stopped waiting, if it has sent the call and holds no receipt for it. */
  #loseTrack(id: string): void {
    const call = callIn(this.next.ledger, id);
    if (call && call.dispatches > 0 && call.receipt === undefined) this.record({ type: "lost-track", call: id });
  }
}
