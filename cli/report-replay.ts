import { dirname } from "node:path";
import { messageOf } from "../checker/errors.ts";
import { replay } from "../checker/replay.ts";
import type { Session } from "../checker/system.ts";
import type { View } from "../models/view.ts";
import { builtinSuites } from "../properties/builtin.ts";
import type { Suite } from "../properties/suite.ts";
import { replayCommand } from "../report/command.ts";
import type { Entry } from "../report/dossier.ts";
import { type Exhibit, storyOf } from "../report/exhibit.ts";
import type { SavedInput } from "../report/inputs.ts";
import type { Example, Result, Source } from "../report/results.ts";
import { byName, openSuite } from "../runner/open.ts";
import { rebase } from "../runner/paths.ts";

/** A run as an input gives it. */
export interface Claim extends Pick<Exhibit, "suite" | "property" | "role" | "command"> {
  readonly source: Source | undefined;
  readonly example: Example;
}

export interface Retold {
  readonly exhibit: Exhibit;
  readonly outcome: "violates" | "fixed" | "changed" | "unloadable";
  readonly suite?: Suite;
}

/** The run in the input's own words: lanes and steps, with no messages and no states. */
export function asRecorded({ source: _, example, ...claim }: Claim, warning?: string): Exhibit {
  const { steps, loop, explanation } = example;
  const blank = { hops: [], active: [], data: {} };
  const scenes = storyOf(example).map((line) => ({ ...line, ...blank }));
  const order = (lane: string): number => (["agent", "tool", "provider"].indexOf(lane) + 4) % 4;
  const lanes = [...new Set(scenes.map(({ lane }) => lane))].sort((a, b) => order(a) - order(b));
  return { ...claim, lanes, steps, loop, start: { lane: "", text: "", ...blank }, scenes, explanation, warning };
}

/** Replays runs on their suites as those are today. The last suite stays open, as its runs come one after another. */
export class Reteller {
  private readonly suiteFile: string | undefined;
  private last: { key: string; opened: Promise<{ suite: Suite; session: Session<View> }> } | undefined;

  /** `suiteFile` is tried before the file that a run itself names. */
  constructor(suiteFile?: string) {
    this.suiteFile = suiteFile;
  }

  private open({ suite: name, source }: Claim): Promise<{ suite: Suite; session: Session<View> }> {
    const { suiteFile } = this;
    const key = JSON.stringify([name, source]);
    if (this.last?.key === key) return this.last.opened;
    const own = (): Promise<Suite> => openSuite(name, source);
    const loaded = suiteFile === undefined ? own() : openSuite(name, { suiteFile }).catch(own);
    this.last = { key, opened: loaded.then((suite) => ({ suite, session: suite.system.open() })) };
    return this.last.opened;
  }

  /** Never fails: a run that cannot be replayed to the same end is drawn as recorded, with a warning. */
  async retell(claim: Claim): Promise<Retold> {
    const recorded = (why: string): Exhibit => asRecorded(claim, `Drawn from the recorded steps alone. ${why}`);
    try {
      const { suite, session } = await this.open(claim);
      const property = byName("property", claim.property, suite.properties);
      const { outcome, changedAt, path, start, scenes, explanation } = await replay(session, property, claim.example);
      if (outcome === "violates") {
        const drawing = { lanes: session.display.lanes, start, scenes, machines: session.display.machines() };
        const role = property.kind === "sometimes" ? "witness" : claim.role;
        return {
          outcome,
          suite,
          exhibit: { ...asRecorded(claim), ...drawing, role, steps: path.steps, loop: path.loop, explanation },
        };
      }
      const why = outcome === "fixed" ? "they no longer end the same way" : `step ${changedAt} is no longer possible`;
      return { outcome, suite, exhibit: recorded(`The suite has changed: ${why}.`) };
    } catch (error) {
      return { outcome: "unloadable", exhibit: recorded(messageOf(error)) };
    }
  }
}

/** A saved file as a result. One that no longer violates is `inconclusive`: only a new check can say more. */
export async function savedEntry({ file, saved, story, explanation }: SavedInput, reteller: Reteller): Promise<Entry> {
  const { suite: name, property, seed, search, steps, loop } = saved;
  const source = rebase(saved, dirname(file), ".");
  const [example, command] = [{ file, steps, loop, story, explanation }, replayCommand(file)];
  const { exhibit, outcome, suite } = await reteller.retell({
    suite: name,
    property,
    role: "violation",
    command,
    source,
    example,
  });
  const declared = source.model ? builtinSuites.find((builtin) => builtin.name === name) : suite;
  const reasons = {
    violates: undefined,
    unloadable: "It was violated when it was saved, and could not be replayed.",
    fixed: "The saved steps no longer violate it. Check the suite again.",
    changed: "The saved steps no longer fit the suite. Check it again.",
  };
  const stale = outcome === "fixed" || outcome === "changed";
  const told = { ...example, story: exhibit.scenes, explanation: exhibit.explanation };
  const result: Result = {
    suite: name,
    property,
    kind: loop === undefined ? "always" : "eventually",
    verdict: stale ? "inconclusive" : exhibit.role === "witness" ? "holds" : "violated",
    expected: declared?.expect?.[property] === "violated" ? "violated" : "holds",
    search,
    seed,
    runs: 0,
    states: 0,
    replayed: true,
    reason: reasons[outcome],
    counterexample: told,
    reproduce: command,
  };
  return { result, exhibit: stale ? { ...exhibit, role: "history" } : exhibit };
}
