import { type Step, stepLabel } from "../../checker/step.ts";
import type { ProcessRequest } from "../seam.ts";

/** Past this many nodes, the tree is dropped and gathered anew. */
const MAX_NODES = 100_000;
const MAX_MEASUREMENTS = 3;

/** What a session knows of the point that one schedule leads to. */
export class ScheduleNode {
  /** The microtasks of the step that led here, once two executions agree. A library's first run often has more. */
  microtasks: number | undefined;
  children: Map<Step, ScheduleNode> | undefined;
  #measured = -1;
  #measurements = 0;
  #steps: readonly Step[] | undefined;
  #requests = "";

  measure(count: number): void {
    if (this.microtasks !== undefined) return;
    if (count === this.#measured || ++this.#measurements === MAX_MEASUREMENTS) this.microtasks = count;
    this.#measured = count;
  }

  /** Says how this arrival differs from the first one, if it does. */
  compare(steps: readonly Step[], made: readonly ProcessRequest[]): string | undefined {
    let requests = "";
    for (const request of made) requests += summarise(request);
    if (this.#steps === undefined) {
      this.#steps = steps;
      this.#requests = requests;
    }
    const first = this.#steps;
    if (requests !== this.#requests)
      return `its last step once did ${quoted(this.#requests)}, and then ${quoted(requests)}`;
    if (first.length === steps.length && first.every((step, index) => step === steps[index])) return undefined;
    return `what could come next was once ${listed(first)}, and then ${listed(steps)}`;
  }
}

/** A request that adds to the ledger or the marks, in a few words. Other requests show in the steps that follow. */
function summarise(request: ProcessRequest): string {
  if (request.type === "mark") return `, mark ${request.name}`;
  if ("call" in request) return `, ${request.type === "report" ? request.status : request.type} ${request.call}`;
  return request.type === "end" ? ", end" : "";
}

function quoted(requests: string): string {
  return requests === "" ? "nothing" : `[${requests.slice(2, 300)}]`;
}

function listed(steps: readonly Step[]): string {
  const plain = steps.filter(({ name }) => name.interrupted === undefined).slice(0, 8);
  return `[${plain.map(({ name }) => stepLabel(name)).join("; ")}]`;
}

/** The schedules run so far. It catches a program that behaves differently on the same schedule. */
export class ScheduleTree {
  #root = new ScheduleNode();
  #size = 0;

  root(): ScheduleNode {
    if (this.#size > MAX_NODES) {
      this.#root = new ScheduleNode();
      this.#size = 0;
    }
    return this.#root;
  }

  child(node: ScheduleNode, step: Step): ScheduleNode {
    node.children ??= new Map();
    let child = node.children.get(step);
    if (child === undefined) {
      child = new ScheduleNode();
      node.children.set(step, child);
      this.#size += 1;
    }
    return child;
  }
}
