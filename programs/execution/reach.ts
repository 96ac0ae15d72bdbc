// Which of the user's lines the runs of one session have reached, and what follows from those that none has.
import { relative, sep } from "node:path";
import { blindSpot, type Caveat, guess, SUBJECTS, seen } from "../../checker/caveat.ts";
import type { Lines } from "../../checker/scene.ts";
import { groupBy } from "../../checker/support/group.ts";
import { memo } from "../../checker/support/memo.ts";
import { type Site, sites } from "../../sandbox/modules/probes.ts";
import { MADE_UP } from "../route.ts";

const HIDDEN = `No run reached ${SUBJECTS}, and a made-up answer may be hiding that code. Give the real body with the responses or route option, or the real output with commands.`;

interface Place {
  readonly file: string;
  readonly line: number;
  /** Its first line is FILE:LINE. It is the same on every machine. */
  readonly name: string;
}

const places = new WeakMap<Site, Place>();

function placeOf(site: Site): Place {
  return memo(places, site, () => {
    const { file: path, line, column } = site.position();
    const file = relative(".", path).split(sep).join("/");
    return { file, line, name: `${file}:${line}\n${column}` };
  });
}

export class Reach {
  readonly hits = new Set<number>();
  readonly #isMeasured: () => boolean;

  constructor(isMeasured: () => boolean) {
    this.#isMeasured = isMeasured;
  }

  /** They stand only if some run has read a body that was made up. */
  caveats(): Caveat[] {
    const given = [MADE_UP];
    if (!this.#isMeasured())
      return [blindSpot("unmeasured-lines", "finding code that a made-up answer hides", { given })];
    return this.#entered().map(({ name, isReached }) =>
      isReached
        ? seen(`reached ${name}`)
        : guess("made-up-answer", HIDDEN, { subject: name, given, unless: [`reached ${name}`] }),
    );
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

  #entered(): (Place & { readonly isReached: boolean })[] {
    const { hits } = this;
    const entered = sites.filter(({ entries }) => entries.some((probe) => hits.has(probe)));
    return entered.map((site) => ({ ...placeOf(site), isReached: hits.has(site.probe) }));
  }
}
