import type { AnyMachineSnapshot } from "xstate";
import type { Hop } from "../../scene.ts";
import { createStep, Numbering, type Step } from "../../step.ts";
import type { ActorState, ActorTable, Reaction } from "../actors/actor-table.ts";
import { deliverable, type Inbox, type Message, withMessage, withoutMessage } from "./network.ts";
import { at, type Change, type Move, type Part } from "./part.ts";
import type { Delivery, Offer, Wiring } from "./wiring.ts";

/** An actor's state together with the messages in flight to it. */
export interface Cell {
  readonly local: ActorState;
  readonly inbox: Inbox;
  /** By `Message.index`. */
  readonly arrivals: Change[];
  /** The moves that change something, and all of them. Each list is made when first asked for. */
  active: readonly Move[] | undefined;
  all: readonly Move[] | undefined;
}

/** What the parts of one system share. */
export interface Surroundings {
  readonly wiring: Wiring<never>;
  /** The reaction's sends and emits as messages. */
  output(actor: string, reaction: Reaction): readonly Message[];
  /** The slot of a budget, or nothing if it is 0. */
  budgetSlot(name: string): number | undefined;
}

/** The part of a move that is the same in every cell. */
type Option = Pick<Move, "step" | "budget"> & Partial<Pick<Move, "carries">>;

/** A step that an actor can take whatever is in its inbox. */
interface Initiative extends Option {
  readonly reaction: Reaction;
}

/** What can become of one message in flight. */
interface Deliveries {
  readonly receive: Option;
  readonly copy: Option | undefined;
  readonly drop: Option | undefined;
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
  /** By cell. Kept apart from the cells, where each look would be a cache miss. */
  readonly #localIds: number[] = [];
  readonly #initiatives: (readonly Initiative[])[] = [];
  readonly #offerSteps = new WeakMap<Offer, Step>();
  /** By `Message.index`. */
  readonly #deliveries: Deliveries[] = [];
  readonly #numbering = new Numbering();

  constructor(slot: number, table: ActorTable, around: Surroundings) {
    this.name = table.name;
    this.slot = slot;
    this.table = table;
    this.#around = around;
    this.#ordered = around.wiring.ordered ?? false;
    this.intern(table.start.next, []);
  }

  intern(local: ActorState, inbox: Inbox): number {
    const { deaf } = this.#around.wiring;
    const heard = deaf ? inbox.filter(({ event }) => !deaf(this.name, this.table.snapshot(local), event)) : inbox;
    let key = String(local.id);
    for (const message of heard) key += `,${message.index}`;
    let cell = this.#byKey.get(key);
    if (cell === undefined) {
      cell = this.cells.push({ local, inbox: heard, arrivals: [], active: undefined, all: undefined }) - 1;
      this.#localIds.push(local.id);
      this.#byKey.set(key, cell);
      this.characters += key.length;
    }
    return cell;
  }

  valueId(cell: number): number {
    return this.#localIds[cell] as number;
  }

  value(cell: number): AnyMachineSnapshot {
    return this.table.snapshot(at(this.cells, cell).local);
  }

  arrive(cell: number, message: Message): Change {
    return at(this.cells, cell).arrivals[message.index] ?? this.#computeArrival(at(this.cells, cell), message);
  }

  moves(index: number, idle: boolean): readonly Move[] {
    const cell = this.cells[index] as Cell;
    if (idle) cell.all ??= this.#computeMoves(index, true);
    else cell.active ??= cell.all?.filter((move) => !move.step.idle) ?? this.#computeMoves(index, false);
    return (idle ? cell.all : cell.active) as readonly Move[];
  }

  /** Passes on to the table which reactions runs have taken. */
  markReached(): void {
    for (const { arrivals, active = [], all = [] } of this.cells) {
      for (const changes of [Object.values(arrivals), active, all]) {
        for (const { taken, reaction } of changes) if (taken && reaction) reaction.reached = true;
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

  #computeMoves(index: number, withIdle: boolean): Move[] {
    const { local, inbox } = at(this.cells, index);
    const moves: Move[] = [];
    const add = ({ step, budget, carries }: Option, reaction: Reaction | undefined, rest: Inbox): void => {
      const next =
        (reaction?.next ?? local) === local && rest === inbox ? index : this.intern(reaction?.next ?? local, rest);
      const out = reaction ? this.#around.output(this.name, reaction) : [];
      const idle = next === index && out.length === 0 && budget < 0;
      // Safety searches skip idle moves, which would otherwise count as never reached.
      if (idle && reaction) reaction.reached = true;
      if (!idle || withIdle)
        moves.push({
          next,
          out,
          reaction,
          taken: false,
          step: idle ? { ...step, idle } : step,
          slot: this.slot,
          budget,
          carries,
        });
    };
    for (const message of deliverable(inbox, this.#ordered)) {
      const { receive, copy, drop } = this.#deliveriesOf(message);
      const reaction = this.table.react(local, message.event, message.eventKey);
      add(receive, reaction, message.mode === "lasting" ? inbox : withoutMessage(inbox, message));
      // A copy is made as it is delivered: no run can tell that from copying it earlier, and it saves states.
      if (copy) add(copy, reaction, inbox);
      if (drop) add(drop, undefined, withoutMessage(inbox, message));
    }
    this.#initiatives[local.id] ??= this.#initiativesOf(local);
    for (const initiative of at(this.#initiatives, local.id)) add(initiative, initiative.reaction, inbox);
    return moves;
  }

  #initiativesOf(local: ActorState): Initiative[] {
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

  #deliveriesOf(message: Message): Deliveries {
    const known = this.#deliveries[message.index];
    if (known !== undefined) return known;
    const { nameDelivery } = this.#around.wiring;
    // Two different messages can read the same, such as { n: 1n } and { n: "1n" }.
    const { number } = this.#numbering.unique(nameDelivery("receive", message));
    const option = (delivery: Delivery, fate: Hop["fate"], budget: number): Option => ({
      step: createStep(
        { ...nameDelivery(delivery, message), ...(number && { number }) },
        { fair: delivery === "receive" },
      ),
      budget,
      carries: { message, fate },
    });
    const lasting = message.mode === "lasting";
    const copies = lasting ? undefined : this.#around.budgetSlot("duplicate");
    const drops = message.reliable ? undefined : this.#around.budgetSlot("drop");
    const deliveries = {
      receive: option("receive", lasting ? "copied" : "delivered", -1),
      copy: copies === undefined ? undefined : option("receive-copy", "copied", copies),
      drop: drops === undefined ? undefined : option("drop", "lost", drops),
    };
    this.#deliveries[message.index] = deliveries;
    return deliveries;
  }
}
