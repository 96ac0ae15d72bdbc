/** What happened to one message in one step. */
export interface Hop {
  /** Lanes. */
  readonly from: string;
  readonly to: string;
  /** Equal for equal messages, so that an arrival can be matched with its sending. */
  readonly label: string;
  /** `instant`: sent and delivered in this step. `copied`: a copy was delivered and the message is still in flight. */
  readonly fate: "sent" | "delivered" | "instant" | "copied" | "lost";
}

/** The active states of one actor, as IDs of the state nodes of `Display.machines()[machine]`. */
export interface ActiveStates {
  readonly actor: string;
  readonly machine: string;
  readonly states: readonly string[];
}

/** Something that a run is waiting for. */
export interface Pending {
  /** A noun phrase, such as "a timer of 500 ms". */
  readonly text: string;
  /** The FILE:LINE at which the wait began. */
  readonly place?: string;
}

/** Text with its place, as every message writes the two. */
export const withPlace = ({ text, place }: Pending): string => (place === undefined ? text : `${text} (at ${place})`);

export function partsOf(place: string): [file: string, line: number] {
  const colon = place.lastIndexOf(":");
  return [place.slice(0, colon), Number(place.slice(colon + 1))];
}

/** The same text with only the file's name in each place, so that it is the same from any working directory. */
export const withoutFolders = (text: string): string => text.replace(/\(at .{0,1000}?([^/]{1,300}?:\d+)\)/g, "(at $1)");

/** How the short form of a story tells a clause. */
export interface Gist {
  /** In place of the clause's text. `%s` stands for the subject. */
  readonly brief?: string;
  /** In place of the clause's lane. */
  readonly who?: string;
  /** The ID of the operation that the clause is about. */
  readonly subject?: string;
  readonly role?: "attempt" | "failure" | "report" | "stop";
  /** Set if it only leads up to a next clause on the same subject or, with no subject, in the same step or at the start. */
  readonly minor?: boolean;
  /** For an attempt with an idempotency key: the key's name. */
  readonly key?: string | undefined;
  /** Texts that the search has made up here, and that stand for any other. */
  readonly madeUp?: readonly string[];
  /** Whether the user's own code has given the subject's latest request a signal. */
  readonly hasSignal?: boolean;
}

/** One thing that happened within a step. */
export interface Clause extends Gist {
  /** Words that follow the lane's name. Empty if only the short form tells it. */
  readonly text: string;
  /** Who acted, if that is not the step's lane. */
  readonly lane?: string | undefined;
  /** FILE:LINE, relative to the working directory. */
  readonly place?: string | undefined;
}

/** One step and the state after it, as plain data for reports. */
export interface Scene {
  /** Who acted: one of `Display.lanes`. */
  readonly lane: string;
  /** What happened, in plain words that follow the lane's name: "opens the door". */
  readonly text: string;
  /** The same piece by piece, if the system tells more than the text. */
  readonly clauses?: readonly Clause[];
  /** The lines of the user's code that had a part in it, each as FILE:LINE, relative to the working directory. */
  readonly places?: readonly string[];
  /** What the system is still waiting for after it. */
  readonly waiting?: readonly Pending[];
  readonly hops: readonly Hop[];
  readonly active: readonly ActiveStates[];
  /** The state's data by name, safe for JSON, such as each actor's state and context. */
  readonly data: Readonly<Record<string, unknown>>;
  /** The same with its sets, maps and big integers kept, if it can have any. JSON cannot hold this. */
  readonly typedData?: Readonly<Record<string, unknown>>;
}

/** What no run reached in one machine. */
export interface Coverage {
  readonly machine: string;
  readonly states: { readonly total: number; readonly unreached: readonly string[] };
  readonly transitions: { readonly total: number; readonly unreached: readonly string[] };
  /** The effectful actions that runs came to, and that were not executed. */
  readonly skippedActions: readonly string[];
}

/** The lines of one file that have a call or an `await` in a function that some run entered. */
export interface Lines {
  readonly file: string;
  readonly reached: readonly number[];
  readonly unreached: readonly number[];
}
