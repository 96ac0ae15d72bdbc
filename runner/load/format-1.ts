// Migrates the steps of counterexample format 1, and of the JSON reports of its time. They differ from today's in three ways.
//
// - An HTTP operation's ID had the request's values in it, or else only a digest of them, so it cannot be rewritten by
//   itself. The steps are followed on the suite, and each old ID is matched with an operation of the same method, host and
//   path, in the order of their first use. If that does not lead to the violation, the other matches are tried.
//   An MCP tool call's ID had its whole input, and is matched by its digest.
// - A call on the disk was no step, and ended before anything else happened.
// - A random number from `crypto` was no choice, nor was what a crash leaves of a write. Each gets the first of its values.
//
// In format 2, an upload's ID once had a digest of its size and not of its content. So an ID of that format is matched
// in the same way with one that differs only in its digest.

import { runErrorOf } from "../../checker/run-error.ts";
import { type Path, type Step, type StepName, startingWith, stepId } from "../../checker/step.ts";
import { digest } from "../../checker/support/digest.ts";
import type { Scheduler, Session } from "../../checker/system.ts";
import { LAST_WRITE } from "../../programs/resources/files/files.ts";
import { LONGEST_NAME } from "../../programs/resources/http/ids.ts";
import { ON_DISK } from "../../programs/seam.ts";
import { READ_OR_CHANGE } from "../../sandbox/disk/timing.ts";

const MAX_MATCHINGS = 50;
/** Format 1 cut the method and the URL at this length. */
const LONGEST_TARGET = 100;
/** An ID up to the end of its path. One of another run begins with that run's label. */
const TARGET = /^(.* › )?(\S+ [^\s?]+)/;
/** Format 1 put `$NAME` in place of a variable's value, and `[name]` in place of a header's. */
const HIDDEN = /\$\w+|\[[\w-]+\]/;

const literally = (text: string): string => text.replace(/[^\w\s]/g, "\\$&");

function couldBe(oldId: string, id: string): boolean {
  const [[, oldRun, oldTarget] = [], [, run, target] = []] = [oldId, id].map((each) => TARGET.exec(each) ?? []);
  if (oldTarget === undefined || target === undefined || oldRun !== run) return false;
  const [method = "", ...segments] = oldTarget.split(/[ /]/);
  const patterns = segments.map((segment, index) => {
    if (HIDDEN.test(segment) || (oldTarget.length >= LONGEST_TARGET && index === segments.length - 1)) return ".*";
    return segment.length > LONGEST_NAME && index > 2 ? "~\\w+" : literally(segment);
  });
  return new RegExp(`^${HIDDEN.test(method) ? "\\S+" : literally(method)} ${patterns.join("/")}$`).test(target);
}

const DIGEST = /#\w{12}$/;

const differsInDigest = (oldId: string, id: string): boolean =>
  TARGET.test(id) && DIGEST.test(id) && id.replace(DIGEST, "") === oldId.replace(DIGEST, "");

/** Today's digest is of the text that format 1 showed if it was short, and digested if it was long. */
function isSurely(oldId: string, id: string): boolean {
  const own = oldId.replace(/^.* › /, "");
  return id === oldId || id.endsWith(DIGEST.exec(own)?.[0] ?? `#${digest(own)}`);
}

const NEW_CHOICES = [READ_OR_CHANGE, LAST_WRITE, "randomInt", "random bytes"];

const isNew = ({ kind, name }: Step): boolean =>
  (kind === ON_DISK || (name.action === "choose" && NEW_CHOICES.includes(name.label ?? ""))) && !name.interrupted;

/** One decision between operations that an old ID could be. */
interface Fork {
  taken: number;
  readonly count: number;
}

/** Follows the old steps as far as they go, with the decisions in `forks`, to which it adds any new ones. */
async function follow<V>(session: Session<V>, old: Path, forks: Fork[], hasOldIds: boolean): Promise<Path> {
  const steps: StepName[] = [];
  const ids = new Map<string, string>();
  const renamed = (name: StepName, call = ids.get(name.call ?? "")): StepName => (call ? { ...name, call } : name);
  let [next, depth, loop] = [0, 0, old.loop];
  const match = (name: StepName, enabled: readonly Step[]): void => {
    const { call } = name;
    if (call === undefined || ids.has(call)) return;
    const free = enabled.flatMap(({ id, name: { call: other } }) =>
      other !== undefined && id === stepId(renamed(name, other)) && ![...ids.values()].includes(other) ? other : [],
    );
    const sure = free.filter((id) => (hasOldIds ? isSurely(call, id) : id === call));
    const likely = sure.length > 0 ? sure : free.filter((id) => (hasOldIds ? couldBe : differsInDigest)(call, id));
    forks[depth] ??= { taken: 0, count: likely.length };
    ids.set(call, likely[forks[depth++]?.taken ?? 0] ?? call);
  };
  const scheduler: Scheduler<V> = (point) => {
    const name = old.steps[next];
    let step = point.steps.find(isNew);
    if (step && loop !== undefined && next <= (old.loop ?? 0)) loop += 1;
    if (step === undefined && name !== undefined) {
      match(name, point.steps);
      step = point.steps.find(({ id }) => id === stepId(renamed(name)));
      if (step) next += 1;
    }
    if (step) steps.push(step.name);
    return step;
  };
  await runErrorOf(() => session.run(scheduler, { replays: old.steps })).finally(() => session.close?.());
  return {
    steps: [...steps, ...old.steps.slice(next).map((name) => renamed(name))],
    ...(loop !== undefined && { loop }),
  };
}

/**
 * The session in the world of format 1. There the model kept nothing and ran no job in the background, its embeddings
 * were the provider's, and no vendor had rules of its own for a history. No redirect was followed, and a retry could be
 * known by its resemblance.
 */
export function asFormat1<V>(session: Session<V>): Session<V> {
  const { family } = session;
  if (family === undefined)
    return { ...session, run: (scheduler, options) => session.run(scheduler, { ...options, asFormat1: true }) };
  const find: typeof family.find = (step) => {
    const member = family.find(step);
    return typeof member === "string" ? member : { ...member, open: () => asFormat1(member.open()) };
  };
  return { ...session, family: { ...family, find } };
}

/** Each way to read the old steps, the likeliest first. Only format 1 `hasOldIds`. */
export async function* readings<V>(session: Session<V>, old: Path, hasOldIds: boolean): AsyncGenerator<Path> {
  if (session.family) {
    const [first, ...steps] = old.steps;
    const member = session.family.find(first);
    if (typeof member === "string") return;
    const rest = { steps, ...(old.loop !== undefined && { loop: old.loop - 1 }) };
    for await (const path of readings(member.open(), rest, hasOldIds)) yield startingWith(member.step, path);
    return;
  }
  // Only the steps of programs have changed.
  if (session.prove === undefined) return;
  const forks: Fork[] = [];
  for (let tried = 0; tried < MAX_MATCHINGS; tried++) {
    yield await follow(session, old, forks, hasOldIds);
    forks.length = forks.findLastIndex(({ taken, count }) => taken + 1 < count) + 1;
    const last = forks.at(-1);
    if (last === undefined) return;
    last.taken += 1;
  }
}
