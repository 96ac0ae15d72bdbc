import type { Hop } from "../../scene.ts";
import type { Step } from "../../step.ts";
import type { Reaction } from "../actors/actor-table.ts";
import type { Message } from "./network.ts";
import type { Observer } from "./wiring.ts";

/** How one part of the state changes, and the messages that this sends to the others. */
export interface Change {
  /** The part's next cell. */
  readonly next: number;
  readonly out: readonly Message[];
  readonly reaction: Reaction | undefined;
  taken: boolean;
}

/** A change that is a step. */
export interface Move extends Change {
  readonly step: Step;
  readonly slot: number;
  /** The slot of the budget that it spends, or -1. */
  readonly budget: number;
  /** The message that it takes from the network. */
  readonly carries: { readonly message: Message; readonly fate: Hop["fate"] } | undefined;
}

/** One slot of the state. The number in the slot is a cell: an index into the part's own tables. */
export interface Part {
  readonly name: string;
  /** Memoised: what happens when a message is sent to this part. */
  arrive(cell: number, message: Message): Change;
  /** A number for what predicates can see of the cell. */
  valueId(cell: number): number;
  value(cell: number): unknown;
}

/** An index that is known to be in range. */
export function at<T>(items: ArrayLike<T>, index: number): T {
  return items[index] as T;
}

export class ObserverPart implements Part {
  readonly name: string;
  readonly #observer: Observer<unknown>;
  readonly #cells: { readonly value: unknown; readonly arrivals: Change[] }[] = [];
  readonly #byKey = new Map<string, number>();

  constructor(observer: Observer<unknown>) {
    this.name = observer.name;
    this.#observer = observer;
    this.#intern(observer.initial);
  }

  arrive(cell: number, message: Message): Change {
    const { value, arrivals } = at(this.#cells, cell);
    let change = arrivals[message.index];
    if (change === undefined) {
      change = {
        next: this.#intern(this.#observer.record(value, message.event)),
        out: [],
        reaction: undefined,
        taken: false,
      };
      arrivals[message.index] = change;
    }
    return change;
  }

  valueId(cell: number): number {
    return cell;
  }

  value(cell: number): unknown {
    return at(this.#cells, cell).value;
  }

  #intern(value: unknown): number {
    const key = this.#observer.key(value);
    let cell = this.#byKey.get(key);
    if (cell === undefined) {
      cell = this.#cells.push({ value, arrivals: [] }) - 1;
      this.#byKey.set(key, cell);
    }
    return cell;
  }
}
