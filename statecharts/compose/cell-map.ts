import { withRoomFor } from "../../checker/search/states/int-list.ts";

const EMPTY = new Int32Array(0);

/** A natural number for some of a part's cells. It is one typed array, so that a search seldom misses the CPU's cache. */
export class CellMap {
  /** Each number plus one. */
  #items = EMPTY;

  /** The number, or -1 if the cell has none. */
  get(cell: number): number {
    const items = this.#items;
    return cell < items.length ? (items[cell] as number) - 1 : -1;
  }

  set(cell: number, value: number): void {
    if (cell >= this.#items.length) this.#items = withRoomFor(this.#items, cell);
    this.#items[cell] = value + 1;
  }
}
