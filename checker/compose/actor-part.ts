import type { AnyMachineSnapshot } from "xstate";
import type { ActorTable, Local, Reaction } from "../actor-table.ts";
import { createStep, type Step } from "../step.ts";
import { deliverable, type Inbox, type Message, withMessage, withoutMessage } from "./network.ts";
import { at, type Change, type Move, type Part } from "./part.ts";
import type { Delivery, Offer, Wiring } from "./wiring.ts";

/** An actor's state together with the messages in flight to it. */
export interface Cell {
  readonly local: Local;
  readonly inbox: Inbox;
  /** By `Message.index`. */
  readonly arrivals: Change[];
  moves: Moves | undefined;
}

export interface Moves {
  readonly all: readonly Move[];
  /** Without the idle ones. */
  readonly active: readonly Move[];
}

/** What the parts of one system share. */
export interface Surroundings {
  readonly wiring: Wiring<never>;
  /** The reaction's sends and emits as messages. */
  output(actor: string, reaction: Reaction): readonly Message[];
  /** The slot of a budget, or nothing if it is 0. */
  budgetSlot(name: string): number | undefined;
}

/** A step that an actor can take whatever is in its inbox. */
interface Initiative {
  readonly step: Step;
  readonly reaction: Reaction;
  readonly budget: number;
}

/** One named actor as a slot of the state. */
export class ActorPart implements Part {
  readonly name: string;
  readonly slot: number;
  readonly table: ActorTable;
  readonly cells: Cell[] = [];
  /** The total length of the inbox keys. */
  characters = 0;
  readonly #around: Surroundings;
  readonly #ordered: boolean;
  readonly #byKey = new Map<string, number>();
  readonly #initiatives: (readonly Initiative[])[] = [];
  readonly #offerSteps = new WeakMap<Offer, Step>();
  readonly #deliverySteps = new Map<Message, Record<Delivery, Step>>();
  readonly #deliveryIds = new Map<string, number>();

  constructor(slot: number, table: ActorTable, around: Surroundings) {
    this.name = table.name;
    this.slot = slot;
    this.table = table;
    this.#around = around;
    this.#ordered = around.wiring.ordered ?? false;
    this.intern(table.start.next, []);
  }

  intern(local: Local, inbox: Inbox): number {
    const { deaf } = this.#around.wiring;
    const heard = deaf ? inbox.filter(({ event }) => !deaf(this.name, this.table.snapshot(local), event)) : inbox;
    let key = String(local.id);
    for (const message of heard) key += `,${message.index}`;
    let cell = this.#byKey.get(key);
    if (cell === undefined) {
      cell = this.cells.push({ local, inbox: heard, arrivals: [], moves: undefined }) - 1;
      this.#byKey.set(key, cell);
      this.characters += key.length;
    }
    return cell;
  }

  valueId(cell: number): number {
    return at(this.cells, cell).local.id;
  }

  value(cell: number): AnyMachineSnapshot {
    return this.table.snapshot(at(this.cells, cell).local);
  }

  arrive(cell: number, message: Message): Change {
    return at(this.cells, cell).arrivals[message.index] ?? this.#computeArrival(at(this.cells, cell), message);
  }

  moves(cell: number): Moves {
    return at(this.cells, cell).moves ?? this.#computeMoves(cell);
  }

  /** Passes on to the table which reactions runs have taken. */
  markReached(): void {
    for (const { arrivals, moves } of this.cells) {
      for (const change of [...Object.values(arrivals), ...(moves?.all ?? [])]) {
        if (change.taken && change.reaction) change.reaction.reached = true;
      }
    }
  }

  #computeArrival({ local, inbox, arrivals }: Cell, message: Message): Change {
    const reaction = message.mode === "instant" ? this.table.react(local, message.event, message.eventKey) : undefined;
    const next = reaction
      ? this.intern(reaction.next, inbox)
      : this.intern(local, withMessage(inbox, message, this.#ordered));
    const change = { next, out: reaction ? this.#around.output(this.name, reaction) : [], reaction, taken: false };
    arrivals[message.index] = change;
    return change;
  }

  #computeMoves(index: number): Moves {
    const cell = at(this.cells, index);
    const { local, inbox } = cell;
    const all: Move[] = [];
    const add = (
      step: Step,
      reaction: Reaction | undefined,
      rest: Inbox,
      budget: number,
      carries?: Move["carries"],
    ): void => {
      const next =
        (reaction?.next ?? local) === local && rest === inbox ? index : this.intern(reaction?.next ?? local, rest);
      const out = reaction ? this.#around.output(this.name, reaction) : [];
      const idle = next === index && out.length === 0 && budget < 0;
      // Safety searches skip idle moves, which would otherwise count as never reached.
      all.push({
        next,
        out,
        reaction,
        taken: idle,
        step: idle ? { ...step, idle } : step,
        slot: this.slot,
        budget,
        carries,
      });
    };
    const copy = this.#around.budgetSlot("duplicate");
    const drop = this.#around.budgetSlot("drop");
    for (const message of deliverable(inbox, this.#ordered)) {
      const steps = this.#stepsFor(message);
      const reaction = this.table.react(local, message.event, message.eventKey);
      const lasting = message.mode === "lasting";
      add(steps.receive, reaction, lasting ? inbox : withoutMessage(inbox, message), -1, {
        message,
        fate: lasting ? "copied" : "delivered",
      });
      // A copy is made as it is delivered: no run can tell that from copying it earlier, and it saves states.
      if (copy !== undefined && !lasting)
        add(steps["receive-copy"], reaction, inbox, copy, { message, fate: "copied" });
      if (drop !== undefined && !message.reliable)
        add(steps.drop, undefined, withoutMessage(inbox, message), drop, { message, fate: "lost" });
    }
    this.#initiatives[local.id] ??= this.#initiativesOf(local);
    for (const { step, reaction, budget } of at(this.#initiatives, local.id)) add(step, reaction, inbox, budget);
    cell.moves = { all, active: all.filter((move) => !move.step.idle) };
    return cell.moves;
  }

  #initiativesOf(local: Local): Initiative[] {
    const offered = this.#around.wiring.offers(this.name, this.table.snapshot(local)).flatMap((offer): Initiative[] => {
      const budget = offer.budget === undefined ? -1 : this.#around.budgetSlot(offer.budget);
      if (budget === undefined) return [];
      const reaction = this.table.react(local, offer.event);
      if (!reaction.handled) return [];
      const step = this.#offerSteps.get(offer) ?? createStep(offer.name, offer);
      this.#offerSteps.set(offer, step);
      return [{ step, reaction, budget }];
    });
    const own = this.table
      .own(local)
      .map(({ name, fair, reaction }) => ({ step: createStep(name, { fair }), reaction, budget: -1 }));
    return [...offered, ...own];
  }

  #stepsFor(message: Message): Record<Delivery, Step> {
    let steps = this.#deliverySteps.get(message);
    if (steps === undefined) {
      const { nameDelivery } = this.#around.wiring;
      // Two different messages can read the same, such as { n: 1n } and { n: "1n" }. Their steps are numbered.
      const { id } = createStep(nameDelivery("receive", message));
      const count = (this.#deliveryIds.get(id) ?? 0) + 1;
      this.#deliveryIds.set(id, count);
      const step = (delivery: Delivery): Step => {
        const name = nameDelivery(delivery, message);
        return createStep(count === 1 ? name : { ...name, number: String(count) }, { fair: delivery === "receive" });
      };
      steps = { receive: step("receive"), "receive-copy": step("receive-copy"), drop: step("drop") };
      this.#deliverySteps.set(message, steps);
    }
    return steps;
  }
}
