// Finds the listeners, response bodies and commands that a run has left open.
import { getEventListeners } from "node:events";
import type { Leak } from "../../models/program-facts.ts";
import { asHost } from "../../sandbox/owner.ts";
import type { Context, Contexts } from "./contexts.ts";

let requestListener: string | undefined;

/**
 * A `Request` follows its signal with a listener that Node removes when the request is collected, so it is no leak.
 * Nothing marks that listener, so it is compared with one that is known to be such.
 */
function followsForRequest(listener: { readonly name: string }): boolean {
  if (listener.name !== "abort") return false;
  requestListener ??= asHost(() => {
    const { signal } = new AbortController();
    void new Request("http://localhost", { signal });
    return String(getEventListeners(signal, "abort")[0]);
  });
  return String(listener) === requestListener;
}

/** Node keeps the wrapper of an `onabort` that has been set to null. */
const isCleared = (listener: object): boolean => "handler" in listener && typeof listener.handler !== "function";

interface Watched {
  readonly leak: Leak;
  readonly isOpen: () => boolean;
  readonly context: Context | undefined;
  /** Set if a poller opened it. Its round may simply be under way when the run ends. */
  readonly isInBackground: boolean;
}

/** What one life of a process could leave open. */
export class Leaks {
  /** The cancel's signal, and then those that `AbortSignal.any` has derived from it. */
  signals: AbortSignal[] = [];
  readonly #contexts: Contexts;
  readonly #isInBackground: () => boolean;
  #watched: Watched[] = [];
  /** The listeners that set-up has left. */
  readonly #left = new Set<unknown>();
  #reported = "";
  #addedAt: WeakMap<object, Context | undefined> | undefined;

  constructor(contexts: Contexts, isInBackground: () => boolean) {
    this.#isInBackground = isInBackground;
    this.#contexts = contexts;
  }

  /** Is shown each result of `AbortSignal.any`. */
  watchDerived(signal: AbortSignal, sources: readonly AbortSignal[]): void {
    if (sources.some((source) => this.signals.includes(source))) this.watchSignal(signal);
  }

  watchSignal(signal: AbortSignal): void {
    this.signals.push(signal);
    if (!this.#contexts.narrated) return;
    const value: AbortSignal["addEventListener"] = (...args: Parameters<EventTarget["addEventListener"]>) => {
      this.#addedAt ??= new WeakMap();
      this.#addedAt.set(Object(args[1]), this.#contexts.capture());
      EventTarget.prototype.addEventListener.apply(signal, args);
    };
    Object.defineProperty(signal, "addEventListener", { value, writable: true, configurable: true });
  }

  /** While `isOpen`, this is a leak of a run that has ended. */
  watch(leak: Leak, isOpen: () => boolean): void {
    const context = this.#contexts.capture();
    if (context?.run === undefined)
      this.#watched.push({ leak, isOpen, context, isInBackground: this.#isInBackground() });
  }

  /** Returns a function after whose call nothing that was opened in between is a leak. */
  mark(): () => void {
    const listeners = (): unknown[] => this.signals.flatMap((signal) => getEventListeners(signal, "abort"));
    const [{ length }, before] = [this.#watched, listeners()];
    return () => {
      this.#watched.splice(length);
      for (const listener of listeners()) if (!before.includes(listener)) this.#left.add(listener);
    };
  }

  clear(): void {
    this.signals = [];
    this.#watched = [];
  }

  /** What is open now, if that has changed since the last call. With `isBusy`, some work is still under way. */
  changedList(isBusy: boolean): Leak[] | undefined {
    const leaks: Leak[] = [];
    const add = (leak: Leak, context: Context | undefined): void => {
      leaks.push({ ...leak, ...context?.trail?.origin() });
    };
    for (const [index, signal] of this.signals.entries()) {
      // The cancel's signal holds a derived one only until that aborts.
      if (index > 0 && signal.aborted) continue;
      const text = `a listener on ${index > 0 ? "a signal derived from " : ""}world.signal`;
      for (const listener of getEventListeners(signal, "abort"))
        if (!isCleared(listener) && !this.#left.has(listener) && !followsForRequest(listener))
          add({ kind: "listener", text }, this.#addedAt?.get(listener));
    }
    for (const { leak, isOpen, context, isInBackground } of this.#watched) {
      // The system closes the connections of a main program that has died, but does not end its children.
      const isClosed = context?.main?.alive === false && leak.kind !== "command";
      if (!isClosed && isOpen() && !(isInBackground && isBusy)) add(leak, context);
    }
    const summary = leaks.map(({ text, place }) => text + place).join();
    if (summary === this.#reported) return undefined;
    this.#reported = summary;
    return leaks;
  }
}
