// Notes where the user's own code, and not a library, did something whose trace would otherwise be lost.
import { ownCaller, THROUGH_NODE } from "./call-sites.ts";

/** An endless chain of promises would otherwise take half a minute to be noticed. */
const MAX_NOTES = 50_000;

let traced: Set<string> | undefined;
let notes = 0;

/** The places at which the user's code made a promise or a UUID, or read a clock, while `work` ran. It is slow. */
export async function tracePlaces<T>(work: () => Promise<T>): Promise<[result: T, places: Set<string>]> {
  const places = new Set<string>();
  // This leaves the stack of whoever asked for the check, which is the user's code too.
  await undefined;
  traced = places;
  notes = 0;
  try {
    return [await work(), places];
  } finally {
    traced = undefined;
  }
}

export function notePlace(): void {
  // Most promises are made deep in Node's streams, so a shallow look first would be wasted.
  const place = traced && notes++ < MAX_NOTES && ownCaller("through Node", THROUGH_NODE);
  if (place) traced?.add(place);
}

export const fileOf = (place: string): string => place.replace(/:\d+:\d+$/, "");
