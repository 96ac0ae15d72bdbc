// `stops-promptly` takes a timer that begins after the cancel for something that the run waits on, such as a grace
// period. It may be only a watchdog, beside a back-off from before the cancel. No state shows which, but what the run
// does when each timer fires does.
import { type Caveat, doubt, seen } from "../../checker/caveat.ts";
import type { Timer } from "../environment/clock.ts";
import type { Environment } from "../environment/state.ts";
import { isYield, openWaits, originOf } from "../environment/waiting.ts";
import type { ProcessRequest, Wake } from "../seam.ts";

/** A timer that fires after the cancel, while an old timer is still set and every new wait of the run is a timer. */
interface Firing {
  readonly delay: number;
  readonly isOld: boolean;
  /** The delays of the timers that began after the cancel. */
  readonly excuses: readonly number[];
}

function firingOf(environment: Environment, id: number): Firing | undefined {
  const { ledger, clock, facts } = environment;
  if (facts.atCancel === undefined || ledger.ended) return undefined;
  const { timer: newest } = facts.atCancel;
  const isNew = (timer: Timer): boolean => timer.id > newest;
  const own = clock.timers.filter((timer) => originOf(environment, { timer: timer.id })?.run === undefined);
  const fired = own.find((timer) => timer.id === id);
  if (fired?.delay === undefined || own.every(isNew)) return undefined;
  const excuses = own.filter(isNew).map(({ delay = 0 }) => delay);
  if (isNew(fired)) return { delay: fired.delay, isOld: false, excuses };
  const yields = clock.immediates.length > 0 || clock.timers.some(isYield);
  const busy = openWaits(environment).some(({ kind, afterCancel, run }) => afterCancel && !run && kind !== "timer");
  return yields || busy || excuses.length === 0 ? undefined : { delay: fired.delay, isOld: true, excuses };
}

/** Whether the request shows that the run was waiting for the timer. An interval only sets the same timer again. */
function movesOn(request: ProcessRequest, { delay }: Firing): boolean {
  if (request.type === "start-timer") return request.delay !== delay;
  if (request.type === "record") return request.fact.type === "end" || request.fact.type === "commit";
  return "ways" in request || request.type === "withdraw";
}

/** Finds an old timer that a cancelled run waits out behind newer ones, none of which moves any run on. */
export class Watchdogs {
  #firing: Firing | undefined;

  /** The process is about to hear these wakes. */
  sawWakes([wake]: readonly Wake[], before: Environment): void {
    // A choice is made within a step.
    if (wake?.type === "choice") return;
    this.#firing = wake?.type === "timer" ? firingOf(before, wake.timer) : undefined;
  }

  /** What the request shows, if anything. */
  caveatOf(request: ProcessRequest): Caveat | undefined {
    const firing = this.#firing;
    if (firing === undefined || !movesOn(request, firing)) return undefined;
    const { isOld, delay, excuses } = firing;
    const awaited = (ms: number): string => `awaited timer ${ms}`;
    const text = `After the cancel, the run waits out a timer of ${delay} ms from before it. Its only newer wait is a timer of ${excuses[0]} ms, which never moves it on sooner and may be only a watchdog. Give the older timer the signal.`;
    const details = { about: "awaited timers", subject: `${delay} ${excuses}`, unless: excuses.map(awaited) };
    return isOld ? doubt("watchdog", text, details) : seen(awaited(delay));
  }
}
