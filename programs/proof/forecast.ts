// Estimates how much of a level is left, and what makes it large.
import { groupBy } from "../../checker/support/group.ts";
import { faults } from "../../models/agent/options.ts";
import type { ProgramSettings } from "../options.ts";
import { type Queue, type Task, waitingIn } from "./agenda.ts";
import { type Branch, type Hearing, optionOf } from "./branch.ts";
import type { StateSets } from "./state-sets.ts";

/** A queue shows how the search branches once this many of its tasks have been taken. */
const ENOUGH = 30;
/** The waiting tasks that are looked at to find the option that costs most. */
const LOOKED_AT = 400;

const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

/**
 * The schedules that are left of a level. A run is taken to have some number of places at which it can depart, so that
 * the runs with d departures grow as a binomial coefficient does. That number is fitted to the latest queue.
 */
export function schedulesLeft(queues: readonly Queue[], level: number): number {
  const known = queues.filter((queue) => queue.level <= level && queue.taken > 0);
  const latest = known.findLast(({ taken }) => taken >= ENOUGH) ?? known.at(-1);
  const places = latest ? (latest.added / latest.taken) * (latest.departures + 1) + latest.departures : 0;
  const sizeAt = (departures: number): number =>
    departures >= places ? 1 : 1 + ((places - departures) / (departures + 1)) * sizeAt(departures + 1);
  const own = queues.filter((queue) => queue.level === level);
  return Math.min(Number.MAX_SAFE_INTEGER, sum(own.map((queue) => waitingIn(queue) * sizeAt(queue.departures))));
}

export const waitingAt = (queues: readonly Queue[], level: number): number =>
  sum(queues.filter((queue) => queue.level === level).map(waitingIn));

/** The options without which a task would not exist. */
function optionsBehind(task: Task, sets: StateSets, settings: ProgramSettings): Set<string> {
  const options = new Set<string>(task.interrupting ? ["microtasks"] : []);
  const note = (branch: Branch, hearing: Hearing | undefined, isLast: boolean): void => {
    if (branch.kind !== "plain") options.add("microtasks");
    if (typeof hearing !== "string") return;
    const option = optionOf(sets, branch.set, hearing);
    const { move, environment } =
      option.sources.find(({ waking }) => waking.environment.faults === option.faults)?.waking ?? {};
    if (move?.type === "choice" && move.index > 0 && settings.model === "any") options.add("model");
    if (!isLast || environment === undefined) return;
    const spent = faults.filter((name) => environment.left[name] < settings[name]);
    const way =
      move?.type === "offered"
        ? option.sources[0]?.member.state.place.environment.waits.find(({ wait }) => wait === move.wait)?.ways[move.way]
        : undefined;
    if (way?.fault === "error" || way?.fault === "decline") return void options.add(way.fault);
    for (const name of spent) options.add(name);
    if (environment.faults > sum(spent.map((name) => settings[name] - environment.left[name]))) options.add("timeouts");
  };
  note(task.branch, task.hearing, true);
  for (let { via } = task.branch; via; via = via.parent.via) note(via.parent, via.hearing, false);
  return options;
}

/** The option that most of a level's waiting tasks come from. */
export function costliestOption(queues: readonly Queue[], level: number, sets: StateSets): string | undefined {
  const waiting = queues.flatMap((queue) => (queue.level === level ? queue.entries.slice(queue.taken) : []));
  const gap = Math.ceil(waiting.length / LOOKED_AT);
  const { settings } = sets.states.rules;
  const blamed = waiting.flatMap(({ task }, index) =>
    index % gap === 0 ? [...optionsBehind(task, sets, settings)] : [],
  );
  // Every task of a later level has a fault, so an option that multiplies all the levels counts double.
  const weight = ([name, { length }]: [string, string[]]): number =>
    length * (["model", "microtasks"].includes(name) ? 2 : 1);
  return [...groupBy(blamed, (name) => name)].sort((a, b) => weight(b) - weight(a))[0]?.[0];
}
