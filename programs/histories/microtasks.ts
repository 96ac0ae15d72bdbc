const MAX_MEASUREMENTS = 3;

/** How many microtasks one step runs if no cancel comes. A library's first run often has more, so two have to agree. */
export class Microtasks {
  count: number | undefined;
  /** The offsets at which a cancel may do something else than at the one before. Undefined if any may. */
  distinct: readonly number[] | undefined;
  #last = -1;
  #measurements = 0;

  measure(count: number, distinct?: readonly number[]): void {
    if (this.count !== undefined) return;
    const agrees = count === this.#last;
    if (agrees || ++this.#measurements === MAX_MEASUREMENTS) this.count = count;
    const confirmed = agrees && String(distinct) === String(this.distinct);
    this.distinct = this.count === undefined || confirmed ? distinct : undefined;
    this.#last = count;
  }
}
