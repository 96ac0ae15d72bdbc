// The distinct causes of a built-in property's violation in a program. A cause is a kind of subject and a place.
import { doubtIn } from "../../checker/caveat.ts";
import { about } from "../../checker/complaints.ts";
import { effortOf } from "../../checker/gather.ts";
import type { Complaint } from "../../checker/property.ts";
import { type Replay, replay } from "../../checker/replay.ts";
import type { Scene } from "../../checker/scene.ts";
import type { Pacer } from "../../checker/search/budget.ts";
import { type Lead, sampleLeads } from "../../checker/search/leads.ts";
import { likeliest } from "../../checker/search/schedules.ts";
import { shrink } from "../../checker/search/shrink.ts";
import type { Path, StepName } from "../../checker/step.ts";
import { groupBy } from "../../checker/support/group.ts";
import type { Session } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import type { Property } from "../../properties/define.ts";
import { kindOf } from "../../properties/subjects.ts";

const MAX_CAUSES = 5;
/** The random runs that all the properties share. A planner that is behind gets more. */
const RUNS = 125;
/** The leads of one property that are narrated, which is slow. */
const MAX_LEADS = 15;

/** The line that last sent a request for the operation. */
function sentAt(id: string, scenes: readonly Scene[]): string | undefined {
  const clauses = scenes.flatMap((scene) => scene.clauses ?? []);
  return clauses.findLast(({ role, subject }) => role === "attempt" && subject === id)?.place;
}

/** The counterexamples of one property. Each shows a cause that those before it do not. */
export class Causes {
  /** Those after the first. */
  readonly others: Replay[] = [];
  readonly #known = new Set<string>();

  constructor(
    readonly property: Property,
    first: Replay,
  ) {
    for (const cause of this.#fresh(first).values()) this.#known.add(cause);
  }

  get isFull(): boolean {
    return this.others.length + 1 >= MAX_CAUSES;
  }

  /** Keeps a run if it shows a new cause. */
  add(played: Replay): boolean {
    const fresh = this.#fresh(played);
    if (fresh.size === 0 || this.isFull) return false;
    for (const cause of fresh.values()) this.#known.add(cause);
    this.others.push(played);
    return true;
  }

  /** Adds a shrunk counterexample, if the lead shows a new cause. `tell` replays a path of `session`. */
  async follow(lead: Lead, session: Session<View>, pacer: Pacer, tell: Tell): Promise<void> {
    const fresh = this.#fresh(await tell(this.property, lead.subjects, lead));
    if (fresh.size === 0) return;
    const subjects = [...new Set([...fresh.keys()].map(({ subject }) => subject))];
    const property = about(this.property, subjects);
    const shortest = await likeliest(session, property, lead, { effort: effortOf(session), pacer });
    if (this.add(await tell(this.property, subjects, shortest))) return;
    // The shortest run has the same subject at a known line. So shrink again, and look at the line of each attempt.
    const keeps = async (path: Path): Promise<boolean> =>
      this.#fresh(await tell(this.property, subjects, path)).size > 0;
    this.add(await tell(this.property, subjects, (await shrink(session, property, lead, pacer, keeps)).path));
  }

  /** The complaints of a run that are of a new cause, each with that cause. */
  #fresh({ complaints = [], scenes }: Replay): Map<Complaint, string> {
    const causes = complaints.map((complaint): [Complaint, string] => {
      const place = complaint.place ?? sentAt(complaint.subject, scenes);
      return [complaint, `${kindOf(complaint, scenes)}\n${place}`];
    });
    return new Map(causes.filter(([, cause]) => !this.#known.has(cause)));
  }
}

type Tell = (property: Property, subjects: readonly string[], path: Path) => Promise<Replay>;

export interface CauseSearch {
  /** That of the check's own sampling, so that most runs are remembered and need no execution. */
  readonly seed: number;
  /** The user's limit on random runs. */
  readonly runs: number | undefined;
  readonly pacer: Pacer;
  /** For a `forAll`: the step that names the value whose system is searched. */
  readonly value: StepName | undefined;
}

/** Spends a small budget on looking for further causes. */
export async function searchCauses(opened: Session<View>, all: readonly Causes[], search: CauseSearch): Promise<void> {
  const { seed, runs, pacer, value } = search;
  const member = opened.family?.find(value);
  const session = typeof member === "object" ? member.open() : opened;
  if (pacer.stopped || doubtIn(session.caveats())) return;
  const tell: Tell = async (property, subjects, { steps }) => {
    const played = await replay(opened, about(property, subjects), { steps: value ? [value, ...steps] : steps });
    return { ...played, subjects };
  };
  const options = {
    seed,
    runs: runs ?? RUNS,
    mayGoOn: runs === undefined,
    maxSteps: effortOf(session).maxSteps,
    pacer,
  };
  try {
    const properties = all.map(({ property }) => property);
    for (const [index, leads] of (await sampleLeads(session, properties, kindOf, options)).entries()) {
      const causes = all[index] as Causes;
      // Each kind has a turn before any has a second.
      const kinds = groupBy(leads, ({ kind }) => kind);
      const turn = (lead: Lead): number => kinds.get(lead.kind)?.indexOf(lead) ?? 0;
      for (const lead of leads.toSorted((a, b) => turn(a) - turn(b)).slice(0, MAX_LEADS)) {
        if (pacer.due) await pacer.pause();
        if (causes.isFull || pacer.stopped || session.objection?.(causes.property, lead)) break;
        await causes.follow(lead, session, pacer, tell);
      }
    }
  } finally {
    session.close?.();
  }
}
