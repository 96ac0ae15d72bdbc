// Which of the user's lines the runs of one session have reached, and what follows from those that none has.
import { relative, sep } from "node:path";
import { blindSpot, type Caveat, guess, SUBJECTS, seen } from "../../checker/caveat.ts";
import type { Lines } from "../../checker/scene.ts";
import { groupBy } from "../../checker/support/group.ts";
import { memo } from "../../checker/support/memo.ts";
import { ANY_GROUPING } from "../../models/caveats.ts";
import type { MissingField } from "../../sandbox/modules/missing-fields.ts";
import { loops, type Probed, type Site, sites } from "../../sandbox/modules/probes.ts";
import { MADE_UP, MADE_UP_END } from "../route.ts";

const HIDDEN = `No run reached ${SUBJECTS}, and a made-up answer may be hiding that code. Give the real body with the responses or route option, or the real output with commands. If a setting turns it off, turn that on.`;

const UNREACHED = `the code at ${SUBJECTS}, which no run reached`;

const ONE_ROUND = `No run went twice round the loop at ${SUBJECTS}, which may retry on an answer that was never made up. Give that answer with a route's respond, or with commands.`;

const MISSING = `The program depends on a field that a made-up body lacks: ${SUBJECTS}. Give the real body with the responses or route option. For a failure, only a route's respond gives it.`;

interface Place {
  readonly file: string;
  readonly line: number;
  /** Its first line is FILE:LINE. It is the same on every machine. */
  readonly name: string;
}

const places = new WeakMap<object, Place>();

function placeOf(site: Pick<Site, "position">): Place {
  return memo(places, site, () => {
    const { file: path, line, column } = site.position();
    const file = relative(".", path).split(sep).join("/");
    return { file, line, name: `${file}:${line}\n${column}` };
  });
}

export class Reach implements Probed {
  readonly hits = new Set<number>();
  readonly missing = new Map<string, MissingField>();
  /** `isMeasured`: whether any of the program's code has probes. */
  caveats(isMeasured: boolean): Caveat[] {
    const fields = [...this.missing.values()].map((field) => {
      const { file, line } = placeOf(field);
      return guess("missing-field", MISSING, { subject: `${JSON.stringify(field.name)} at ${file}:${line}` });
    });
    return [...fields, ...this.#ofLines(isMeasured)];
  }

  /** The guesses stand only if some run has read a body that was made up. */
  #ofLines(isMeasured: boolean): Caveat[] {
    const given = [MADE_UP];
    if (!isMeasured) return [blindSpot("unmeasured-lines", "finding code that a made-up answer hides", { given })];
    const lines = this.#entered().flatMap(({ name, isReached }) => {
      if (isReached) return seen(`reached ${name}`);
      const details = { subject: name, unless: [`reached ${name}`] };
      return [
        guess("made-up-answer", HIDDEN, { ...details, given }),
        blindSpot("unreached", UNREACHED, { ...details, rank: Number.MAX_SAFE_INTEGER }),
      ];
    });
    const retries = this.#entered(loops).map(({ name, isReached }) => {
      const details = { subject: name, given: [MADE_UP_END], unless: [`repeated ${name}`], spares: ANY_GROUPING };
      return isReached ? seen(`repeated ${name}`) : guess("hidden-retry", ONE_ROUND, details);
    });
    return [...lines, ...retries];
  }

  lines(): Lines[] {
    const byFile = [...groupBy(this.#entered(), ({ file }) => file)].sort(([a], [b]) => (a < b ? -1 : 1));
    return byFile.map(([file, own]) => {
      const lines = [...new Set(own.map(({ line }) => line))].sort((a, b) => a - b);
      const missed = new Set(own.flatMap(({ line, isReached }) => (isReached ? [] : line)));
      return {
        file,
        reached: lines.filter((line) => !missed.has(line)),
        unreached: lines.filter((line) => missed.has(line)),
      };
    });
  }

  #entered(all = sites): (Place & { readonly isReached: boolean })[] {
    const { hits } = this;
    const entered = all.filter(({ entries }) => entries.some((probe) => hits.has(probe)));
    return entered.map((site) => ({ ...placeOf(site), isReached: hits.has(site.probe) }));
  }
}
