// What limits a verdict. A session only ever adds caveats, so those of several sessions merge by union. A caveat about
// what *no* run did is there from the start, and names the observations that lift it.

import { memo } from "./support/memo.ts";

/** In a text, this stands for a list of subjects. It names the first line of each, and at most `NAMED`. */
export const SUBJECTS = "{subjects}";
const NAMED = 5;

export const caveatKinds = ["bound", "blind-spot", "guess", "cut", "doubt", "seen"] as const;

export interface Caveat {
  /** Stays the same when the text is reworded. */
  readonly id: string;
  /** Tells apart the caveats of one ID, as by the operation that each is about. */
  readonly subject?: string;
  /**
   * - `bound`: a limit under which a `holds` is true.
   * - `blind-spot`: what a `holds` can still miss. docs/verdicts.md explains each.
   * - `guess`: what the runs had to assume. What would hold has only `passed`.
   * - `cut`: why some runs ended early. No search is exhaustive.
   * - `doubt`: why the runs may have missed behaviour. Nothing holds or has passed.
   * - `seen`: an observation, which matters only to the `given` and `unless` of other caveats.
   */
  readonly kind: (typeof caveatKinds)[number];
  /** A clause for a bound or a blind spot, and sentences for the rest. `SUBJECTS` stands for those of all with its ID. */
  readonly text: string;
  /** The line that settles it, for the user's suite. */
  readonly paste?: string;
  /** It bears only on the properties that have this topic in `needs`. By default it bears on all. */
  readonly about?: string;
  /** It does not bear on the properties that have this topic in `needs`. */
  readonly spares?: string;
  /** It stands only beside a caveat of each of these IDs. Their texts follow its own. */
  readonly given?: readonly string[];
  /** It is lifted by a caveat of any of these IDs. */
  readonly unless?: readonly string[];
  /**
   * A higher rank is told first, and replaces a lower one with the same ID and subject. Default 0.
   * Of a program's blind spots, only those with a rank or a `paste` are printed.
   */
  readonly rank?: number;
}

type Details = Omit<Caveat, "id" | "kind" | "text">;
type Maker = (id: string, text: string, details?: Details) => Caveat;

const maker =
  (kind: Caveat["kind"]): Maker =>
  (id, text, details) => ({ id, kind, text, ...details });

export const bound = maker("bound");
export const blindSpot = maker("blind-spot");
export const guess = maker("guess");
export const doubt = maker("doubt");
export const seen = (id: string): Caveat => ({ id, kind: "seen", text: "" });

/** The caveats whose condition is true, for a list that is written as `condition && caveat`. */
export const applicable = (caveats: readonly (Caveat | false | undefined | "")[]): Caveat[] =>
  caveats.filter((caveat) => typeof caveat === "object");

const keyOf = ({ id, subject }: Caveat): string => (subject === undefined ? id : `${id}\n${subject}`);

/** A set of caveats. Of two with the same ID, subject and rank, it keeps the first. */
export class Caveats {
  readonly #byKey = new Map<string, Caveat>();

  add(caveat: Caveat): void {
    const key = keyOf(caveat);
    const known = this.#byKey.get(key);
    if (known === undefined || (caveat.rank ?? 0) > (known.rank ?? 0)) this.#byKey.set(key, caveat);
  }

  has(id: string): boolean {
    return this.#byKey.has(id);
  }

  /** The order does not depend on that of the runs. */
  list(): Caveat[] {
    return [...this.#byKey]
      .sort(([a, one], [b, other]) => (other.rank ?? 0) - (one.rank ?? 0) || (a < b ? -1 : 1))
      .map(([, caveat]) => caveat);
  }
}

export function union(...lists: readonly (readonly Caveat[])[]): Caveat[] {
  const all = new Caveats();
  for (const list of lists) for (const caveat of list) all.add(caveat);
  return all.list();
}

/** The caveats that stand and bear on a property with these `needs`. Each text is whole, as the user is to read it. */
export function standing(caveats: readonly Caveat[], needs: readonly string[] = []): Caveat[] {
  const raised = new Set(caveats.map(({ id }) => id));
  const unlifted = caveats.filter(({ unless }) => !unless?.some((id) => raised.has(id)));
  const subjects = new Map<string, string>();
  const subjectsOf = (id: string): string => {
    const all = [
      ...new Set(unlifted.flatMap((other) => (other.id === id ? (other.subject?.split("\n")[0] ?? []) : []))),
    ];
    const named = all
      .sort(new Intl.Collator("en", { numeric: true }).compare)
      .slice(0, NAMED)
      .join(", ");
    return all.length > NAMED ? `${named} and ${all.length - NAMED} more` : named;
  };
  const first = new Map(unlifted.toReversed().map((caveat) => [caveat.id, caveat]));
  return unlifted.flatMap((caveat) => {
    const { kind, about, spares, given = [], text, paste } = caveat;
    const bears = (!about || needs.includes(about)) && !(spares && needs.includes(spares));
    if (kind === "seen" || !bears || !given.every((id) => first.has(id))) return [];
    const own = text.replace(SUBJECTS, () => memo(subjects, caveat.id, () => subjectsOf(caveat.id)));
    const advice = paste && kind !== "blind-spot" && `To settle it, add: ${paste}`;
    const sentences = [own, ...given.map((id) => first.get(id)?.text), advice];
    return { ...caveat, text: sentences.filter(Boolean).join(" ") };
  });
}

/** Why no property can hold or pass, if a caveat says so. */
export function doubtIn(caveats: readonly Caveat[]): string | undefined {
  return standing(caveats).find(({ kind, spares }) => kind === "doubt" && spares === undefined)?.text;
}
