/** How a step is written in reports and saved files. Further fields tell apart steps with the same actor and action. */
export interface StepName {
  readonly actor: string;
  readonly action: string;
  readonly [detail: string]: string;
}

/** One thing that can happen next. The steps enabled at one point all have different names. */
export interface Step {
  readonly name: StepName;
  /** `stepId(name)`. */
  readonly id: string;
  /** Swarm testing switches steps off by kind. */
  readonly kind: string;
  /** Priority schedules rank threads; steps of one thread share a rank. */
  readonly thread: string;
  /** Weak fairness: a run may not leave this group enabled for ever without taking a step of it. Unset: never forced. */
  readonly fair: string | undefined;
  /** The step's share in a random choice. Variants of one step can split a weight of 1 among them. */
  readonly weight: number;
  /** Leads nowhere that other steps do not, so only liveness needs to take it. */
  readonly idle: boolean;
}

export interface StepTraits {
  readonly kind?: string;
  readonly thread?: string;
  /** `true` makes the step a fairness group of its own. */
  readonly fair?: boolean | string;
  readonly weight?: number;
}

/** The steps of one run. From index `loop` on they repeat for ever; at `steps.length`, nothing more need happen. */
export interface Path {
  readonly steps: readonly StepName[];
  readonly loop?: number;
}

/** Equal for equal names, whatever the order of their fields. */
export function stepId(name: StepName): string {
  return JSON.stringify(Object.entries(name).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function createStep(name: StepName, traits: StepTraits = {}): Step {
  const id = stepId(name);
  const { kind = name.action, thread = id, fair = false, weight = 1 } = traits;
  return { name, id, kind, thread, fair: fair === true ? id : fair || undefined, weight, idle: false };
}

/** A step's name on one line, such as `provider commit (call call-1)`. */
export function stepLabel({ actor, action, ...details }: StepName): string {
  const rest = Object.entries(details).map(([field, value]) => `${field} ${value}`);
  return rest.length === 0 ? `${actor} ${action}` : `${actor} ${action} (${rest.join(", ")})`;
}

/** Tells apart steps that would have the same name, by numbering them from the second on. */
export class Numbering {
  readonly #uses = new Map<string, number>();

  unique(name: StepName): StepName {
    const id = stepId(name);
    const count = (this.#uses.get(id) ?? 0) + 1;
    this.#uses.set(id, count);
    return count === 1 ? name : { ...name, number: String(count) };
  }
}
