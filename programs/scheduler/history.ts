import { type Step, stepLabel } from "../../checker/step.ts";

/** Past this many points, what is remembered is dropped and gathered anew. */
const MAX_POINTS = 100_000;
const MAX_MEASUREMENTS = 3;

/** What a session knows of the point that one schedule leads to. */
export class Visit {
  /** The microtasks of the step that led here, once two executions agree. A library's first run often has more. */
  microtasks: number | undefined;
  #measured = -1;
  #measurements = 0;
  #steps: readonly Step[] | undefined;
  #trail = "";
  next: Map<Step, Visit> | undefined;

  measure(count: number): void {
    if (this.microtasks !== undefined) return;
    if (count === this.#measured || ++this.#measurements === MAX_MEASUREMENTS) this.microtasks = count;
    this.#measured = count;
  }

  /** Says how this arrival differs from the first one, if it does. */
  compare(steps: readonly Step[], trail: string): string | undefined {
    if (this.#steps === undefined) {
      this.#steps = steps;
      this.#trail = trail;
    }
    const first = this.#steps;
    if (trail !== this.#trail) return `its last step once did ${told(this.#trail)}, and then ${told(trail)}`;
    if (first.length === steps.length && first.every((step, index) => step === steps[index])) return undefined;
    return `what could come next was once ${listed(first)}, and then ${listed(steps)}`;
  }
}

function told(trail: string): string {
  return trail === "" ? "nothing" : `[${trail.slice(2, 300)}]`;
}

function listed(steps: readonly Step[]): string {
  const plain = steps.filter(({ name }) => name.interrupted === undefined).slice(0, 8);
  return `[${plain.map(({ name }) => stepLabel(name)).join("; ")}]`;
}

/** The tree of the schedules run so far. It catches a program that behaves differently on the same schedule. */
export class History {
  #root = new Visit();
  #size = 0;

  start(): Visit {
    if (this.#size > MAX_POINTS) {
      this.#root = new Visit();
      this.#size = 0;
    }
    return this.#root;
  }

  after(visit: Visit, step: Step): Visit {
    visit.next ??= new Map();
    let next = visit.next.get(step);
    if (next === undefined) {
      next = new Visit();
      visit.next.set(step, next);
      this.#size += 1;
    }
    return next;
  }
}
