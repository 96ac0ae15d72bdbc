import { IntList } from "./int-list.ts";

/** A directed graph whose nodes are numbered from 0 and given their edges in that order. */
export class Graph {
  readonly #targets = new IntList();
  readonly #ends = new IntList();

  /** An edge from the node being built. */
  link(target: number): void {
    this.#targets.push(target);
  }

  /** The bytes that the next doubling of the edges and the search for cycles will ask for. */
  get reserve(): number {
    return this.#targets.items.byteLength * 2 + this.#ends.length * 20;
  }

  finishNode(): void {
    this.#ends.push(this.#targets.length);
  }

  /**
   * Breadth-first search from all the `isStart` nodes, through finished nodes that are `isOpen`. `order` lists the nodes
   * reached. `from` has the node before each: itself for a start, and -1 if it was not reached.
   */
  spread(
    isStart: (node: number) => boolean,
    isOpen: (node: number) => boolean,
  ): { order: Int32Array; from: Int32Array } {
    const size = this.#ends.length;
    const [targets, ends] = [this.#targets.items, this.#ends.items];
    const from = new Int32Array(size).fill(-1);
    const order = new Int32Array(size);
    let length = 0;
    for (let node = 0; node < size; node++) if (isStart(node)) from[node] = order[length++] = node;
    for (let index = 0; index < length; index++) {
      const node = order[index] as number;
      for (let edge = node === 0 ? 0 : (ends[node - 1] as number); edge < (ends[node] as number); edge++) {
        const target = targets[edge] as number;
        if (target >= size || from[target] !== -1 || !isOpen(target)) continue;
        from[target] = node;
        order[length++] = target;
      }
    }
    return { order: order.subarray(0, length), from };
  }

  /**
   * Calls `visit` with each strongly connected component that has a cycle, among the finished nodes.
   * Tarjan's algorithm, with its own stack, since paths can be millions of nodes long.
   */
  cycles(visit: (nodes: Int32Array) => void): void {
    const size = this.#ends.length;
    const targets = this.#targets.items;
    const ends = this.#ends.items;
    const firstEdge = (node: number): number => (node === 0 ? 0 : (ends[node - 1] as number));
    const order = new Int32Array(size);
    const low = new Int32Array(size);
    const cursor = new Int32Array(size);
    const path = new Int32Array(size);
    const open = new Int32Array(size);
    const DONE = 0x7fffffff;
    let pathLength = 0;
    let openLength = 0;
    let visited = 0;
    const enter = (node: number): void => {
      order[node] = ++visited;
      low[node] = visited;
      cursor[node] = firstEdge(node);
      path[pathLength++] = node;
      open[openLength++] = node;
    };
    const close = (root: number): void => {
      const nodes = open.subarray(open.lastIndexOf(root, openLength - 1), openLength);
      openLength -= nodes.length;
      for (const node of nodes) low[node] = DONE;
      if (nodes.length > 1 || targets.subarray(firstEdge(root), ends[root]).includes(root)) visit(nodes);
    };
    for (let root = 0; pathLength > 0 || root < size; ) {
      if (pathLength === 0) {
        if (order[root] === 0) enter(root);
        root++;
        continue;
      }
      const node = path[pathLength - 1] as number;
      const edge = cursor[node] as number;
      if (edge === ends[node]) {
        pathLength--;
        if (low[node] === order[node]) close(node);
        continue;
      }
      const target = targets[edge] as number;
      // The edge is looked at again when the search returns from its target.
      if (target < size && order[target] === 0) enter(target);
      else {
        if (target < size) low[node] = Math.min(low[node] as number, low[target] as number);
        cursor[node] = edge + 1;
      }
    }
  }
}
