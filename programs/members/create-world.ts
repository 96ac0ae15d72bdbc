import { oneOf } from "../../checker/validate.ts";
import type { World } from "../world.ts";
import { choose, dispatch, effect, io, onCallback, pause, report, send } from "./actions.ts";
import { guard, type Host, never } from "./host.ts";
import { ask, call, fetchFrom } from "./requests.ts";

const SIGNAL = Symbol("signal");

interface Signalling {
  readonly [SIGNAL]: () => AbortSignal;
}

/** Shared by all worlds: a getter of its own would give each a hidden class of its own, which is slow. */
const lazySignal: PropertyDescriptor = {
  enumerable: true,
  get(this: Signalling): AbortSignal {
    return this[SIGNAL]();
  },
};

/** A world for one life of the program. A signal is costly, so it is made on demand. */
export function createWorld(host: Host, signal: () => AbortSignal): World {
  const world: Omit<World, "signal"> & Signalling = {
    [SIGNAL]: signal,
    durable: host.durable,
    call: (id, options = {}) => guard(host, "call", id, () => call(host, id, options)) ?? never(),
    lookup: (id, options = {}) =>
      ask(host, "lookup", id, options, (answer) =>
        answer === "found" ? host.client.operation(id).receipt : undefined,
      ),
    fence: (id, options = {}) =>
      ask(host, "fence", id, options, (answer) =>
        oneOf("answer", answer, ["fenced", "too-late", "acknowledged", "unsupported"]),
      ),
    compensate: (id, options = {}) =>
      ask(host, "compensate", id, options, (answer) => (answer === "undone" ? "compensated" : "compensation-failed")),
    report: (id, status) => guard(host, "report", id, () => report(host, id, status)),
    effect: (id) => guard(host, "effect", id, () => effect(host, id)),
    dispatch: (id) => guard(host, "dispatch", id, () => dispatch(host, id)),
    mark: (name) => guard(host, "mark", name, () => host.client.stage.mark(name)),
    pause: (label, options = {}) => guard(host, "pause", label, () => pause(host, label, options)) ?? never(),
    io: (label, work) => guard(host, "io", label, () => io(host, label, work)) ?? never(),
    choose: (label, values) => {
      const index = guard(host, "choose", label, () => choose(host, label, values));
      return values[index ?? 0] as (typeof values)[number];
    },
    send: (label, deliver) => guard(host, "send", label, () => send(host, label, deliver)),
    onCallback: (handler) => guard(host, "onCallback", "handler", () => onCallback(host, handler)),
    fetch: (input, init) => fetchFrom(host, input, init ?? {}),
  };
  return Object.defineProperty(world, "signal", lazySignal) as Signalling & World;
}
