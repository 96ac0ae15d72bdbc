// What an environment knows of its process beyond the ledger. No step depends on any of it.
import { emptyLedger, type Ledger } from "../../models/ledger.ts";
import type { OtherRun } from "../../models/program-facts.ts";
import type { Numbers, Origin } from "../seam.ts";

export interface Facts {
  /** The origin of each wait and timer that has one, by `keyOf`. The empty key has the promise that a run with no wait is blocked on. */
  readonly origins: Readonly<Record<string, Origin>>;
  /** The highest numbers that were open when the cancel arrived. */
  readonly atCancel: Numbers | undefined;
  /** The operations of other runs. `id` is from `idInRun`, and `known` is the ID that the program gave. */
  readonly otherCalls: readonly { readonly id: string; readonly known: string }[];
  /** The ledger of those operations, which stay out of the run's own ledger. */
  readonly otherLedger: Ledger;
}

export const noFacts: Facts = {
  origins: {},
  atCancel: undefined,
  otherCalls: [],
  otherLedger: emptyLedger(),
};

const OF_RUN = " › ";

/** The ID under which an operation of another run is kept apart from the run's own. */
export const idInRun = (run: string, call: string): string => run + OF_RUN + call;

/** The ID without its run, which is what the `provider` option goes by. */
export const withoutRun = (id: string): string => id.split(OF_RUN).at(-1) ?? id;

/** The ID that the program knows an operation by, if the operation is another run's. */
export function otherCall({ otherCalls }: Facts, id: string): string | undefined {
  return otherCalls.length === 0 ? undefined : otherCalls.find((other) => other.id === id)?.known;
}

export const otherRunsOf = ({ shown }: { readonly shown: Readonly<Record<string, unknown>> }): readonly OtherRun[] =>
  shown.otherRuns as OtherRun[];

export const isRunning = ({ state }: OtherRun): boolean => state === "running";
