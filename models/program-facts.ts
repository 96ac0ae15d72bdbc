// What predicates see of a program, beside its ledger and marks.

/** Something that a program's code has begun. */
interface Begun {
  /** A description, such as "a timer of 500 ms". */
  readonly text: string;
  /** The ID of the operation that it belongs to, if any. */
  readonly call?: string;
  /** The FILE:LINE at which it began. It is known only while a story is told, so read it in `explain` alone. */
  readonly place?: string;
  /** Set with `place` if a library began it for that line. */
  readonly byLibrary?: true;
}

/** Something that a program is waiting for. */
export interface Wait extends Begun {
  /** `promise`: the run has not ended and has no other wait, so it awaits something of its own, such as an approval. */
  readonly kind:
    | "request"
    | "body"
    | "pause"
    | "disk"
    | "command"
    | "statement"
    | "lock"
    | "timer"
    | "message"
    | "promise";
  /** Whether it began after the cancel. For a `promise` that is not known, and this is false. */
  readonly afterCancel: boolean;
  /** The label of the other run that began it, if one did. */
  readonly run?: string;
}

/** Something that a run has left behind at its end. */
export interface Leak extends Begun {
  readonly kind: "listener" | "timer" | "body" | "command" | "transaction";
}

/** A command that a program has started. */
export interface CommandState {
  readonly line: string;
  /** Whether it, or the process that it has left its work to, is still running. */
  readonly alive: boolean;
}

/** A row of a table, by column, with values as the driver gives them. */
export type Row = Readonly<Record<string, unknown>>;

/** A tool call in the history of a request to the model that does not have exactly one result. */
export interface HistoryFault extends Begun {
  /** The ID of the tool call or item, or else its place, such as `messages[1]`. */
  readonly id: string;
}

/** Work that was given to `world.otherRun`. */
export interface OtherRun {
  readonly label: string;
  /** `aborted`: it ended because of the cancel. `stuck`: it has not ended, and nothing more has to happen. */
  readonly state: "running" | "resolved" | "rejected" | "aborted" | "stuck";
  /** The FILE:LINE at which it began. It is known only while a story is told. */
  readonly place?: string;
}
