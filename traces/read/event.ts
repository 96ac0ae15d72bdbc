import type { Fact } from "../../models/ledger.ts";
import type { CancelSource, Status } from "../../models/status.ts";

export const eventTypes = ["dispatch", "commit", "undo", "cancel", "status", "end", "complete"] as const;

/** What an event says, apart from its call, time and place. Equal deeds are one object. */
export interface Deed {
  /** A small number that is equal for equal deeds. */
  readonly code: number;
  /** The last two are not in the format. They mark a run whose spans dropped events, or have none of ours. */
  readonly type: (typeof eventTypes)[number] | "loss" | "silence";
  readonly status?: Status;
  readonly source?: CancelSource;
  /** Of a commit. */
  readonly effect?: boolean;
  /** Of an undo. Unset: not recorded. */
  readonly authorized?: boolean;
  /** Of a status. */
  readonly holdsReceipt?: boolean;
  readonly lostTrack?: boolean;
}

/** One file, or one resource's spans in an OTLP file. */
export interface Log {
  readonly file: string;
  /** Times in different spans must be this many milliseconds apart to give an order. 0 outside OTLP. */
  readonly grain: number;
}

/** The texts that few events have. */
export interface Note {
  readonly eventId?: string;
  readonly receipt?: string;
  readonly span?: string;
}

export interface TraceEvent {
  readonly deed: Deed;
  /** Empty for an event about the whole run. */
  readonly call: string;
  /** Epoch milliseconds, or `NO_TIME`. A time with no zone is read as if in UTC. */
  readonly time: number;
  readonly zoneless: boolean;
  readonly log: Log;
  readonly line: number;
  readonly note: Note | undefined;
}

/** Sorts before every time. */
export const NO_TIME = Number.NEGATIVE_INFINITY;

/** Stands for a receipt that a status implies but does not give. */
export const UNNAMED_RECEIPT = "(not recorded)";

export const byProvider = ({ type }: Deed): boolean => type === "commit" || type === "undo" || type === "complete";

/** Whether it shows that the run's logs cannot be relied on. */
export const castsDoubt = ({ type }: Deed): boolean => type === "loss" || type === "silence";

/** Such as `agent.jsonl:12`. */
export function placeOf({ log, line, note }: Pick<TraceEvent, "log" | "line" | "note">): string {
  return `${log.file}:${line}${note?.span === undefined ? "" : `, span ${note.span}`}`;
}

/** What an event adds to the ledger. */
export function factsOf({ deed, call, note }: TraceEvent): Fact[] {
  switch (deed.type) {
    case "cancel":
      return [{ type: "cancel", source: deed.source }];
    case "end":
      return [{ type: "end" }];
    case "dispatch":
      return [{ type: "dispatch", call }];
    case "commit":
      return [{ type: "commit", call, effect: deed.effect !== false }];
    case "undo":
      return [
        { type: deed.authorized === false ? "revoke" : "authorize", call },
        { type: "undo", call },
      ];
    case "status": {
      const facts: Fact[] = [{ type: "status", call, status: deed.status ?? "pending" }];
      if (deed.holdsReceipt) facts.push({ type: "receipt", call, receipt: note?.receipt ?? UNNAMED_RECEIPT });
      if (deed.lostTrack) facts.push({ type: "lost-track", call });
      return facts;
    }
    default:
      return [];
  }
}
