/** A copy with room for the index. It is about twice as long as that, so that growing takes constant time on average. */
export function withRoomFor(items: Int32Array, index: number): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(2 * index + 32);
  larger.set(items);
  return larger;
}

/** A list of 32-bit numbers outside the JavaScript heap. */
export class IntList {
  length = 0;
  items = new Int32Array(0);

  push(value: number): void {
    if (this.length === this.items.length) this.items = withRoomFor(this.items, this.length);
    this.items[this.length++] = value;
  }
}
