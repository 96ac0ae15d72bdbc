// A built-in property judges each call alone and ignores its name. So a run is cut into one small timeline a call,
// and the verdicts on a timeline are remembered by its shape. A large trace has few shapes.

import type { Property } from "../../properties/define.ts";
import type { Evidence } from "./evidence.ts";
import { explore, verdictOf } from "./search.ts";
import { type Placed, precedes, type Timeline } from "./timeline.ts";

/** Longer timelines are not remembered. With several chains, an event's predecessors must fit in a bit mask. */
const MAX_LENGTH = { oneChain: 1000, several: 40 };
const MAX_BRANCHES = 100_000;

/** One bit for each property. */
export interface Verdicts {
  readonly violated: number;
  readonly inconclusive: number;
}

interface Branch {
  readonly next: Map<number, Branch>;
  verdicts?: Verdicts;
}

/** For each call, its events with the run's cancel and end. A run with no calls gives just those. */
export function timelinesByCall({ events, skew }: Timeline): Timeline[] {
  const shared: Placed[] = [];
  const ofCall = new Map<string, Placed[]>();
  for (const placed of events) {
    const { call } = placed.event;
    if (call === "") {
      shared.push(placed);
      for (const own of ofCall.values()) own.push(placed);
    } else if (!ofCall.get(call)?.push(placed)) ofCall.set(call, [...shared, placed]);
  }
  const timelines: Timeline[] = [];
  for (const own of ofCall.values()) timelines.push({ events: own, skew });
  return timelines.length > 0 ? timelines : [{ events: shared, skew }];
}

const isOneChain = ({ events }: Timeline): boolean => events[0]?.strand === events.at(-1)?.strand;

/** All that `explore` can learn from one event: its deed, whether it begins a chain or may be a copy, what precedes it. */
function token(placed: Placed, previous: Placed | undefined, timeline: Timeline): number {
  const { events, skew } = timeline;
  let earlier = 0;
  if (!isOneChain(timeline)) {
    for (const other of events) {
      earlier = earlier * 2 + Number(other.strand !== placed.strand && precedes(other, placed, skew));
    }
  }
  const flags = Number(placed.strand !== previous?.strand) * 2 + Number(placed.copyOf !== undefined);
  return (earlier * 256 + placed.event.deed.code) * 4 + flags;
}

export class ShapeCache {
  private root: Branch = { next: new Map() };
  private branches = 0;
  private readonly builtins: readonly Property[];

  constructor(builtins: readonly Property[]) {
    this.builtins = builtins;
  }

  /** The verdicts on the timeline of one call. */
  verdicts(timeline: Timeline, evidence: Evidence): Verdicts {
    if (timeline.events.length > MAX_LENGTH[isOneChain(timeline) ? "oneChain" : "several"])
      return this.decide(timeline, evidence);
    if (this.branches > MAX_BRANCHES) [this.root, this.branches] = [{ next: new Map() }, 0];
    const { complete, ended, agentLog } = evidence;
    let branch = this.follow(this.root, Number(complete) * 4 + Number(ended) * 2 + Number(agentLog));
    let previous: Placed | undefined;
    for (const placed of timeline.events) {
      branch = this.follow(branch, token(placed, previous, timeline));
      previous = placed;
    }
    branch.verdicts ??= this.decide(timeline, evidence);
    return branch.verdicts;
  }

  private follow(from: Branch, key: number): Branch {
    let branch = from.next.get(key);
    if (branch === undefined) {
      branch = { next: new Map() };
      from.next.set(key, branch);
      this.branches++;
    }
    return branch;
  }

  private decide(timeline: Timeline, evidence: Evidence): Verdicts {
    const masks = { passed: 0, violated: 0, inconclusive: 0 };
    for (const [bit, property] of this.builtins.entries()) {
      masks[verdictOf(explore(timeline, evidence, property), property)] |= 1 << bit;
    }
    return masks;
  }
}
