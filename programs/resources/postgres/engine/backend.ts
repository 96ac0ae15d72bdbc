import { DEATH } from "./operations.ts";
import { fieldsOf, message, split, typeOf, valuesOf } from "./wire.ts";

/** An installed Postgres, or PGlite. */
export interface Server {
  /** Whether `connect` always gives the same backend. */
  readonly isShared: boolean;
  /** The path at which SQL can read the text of `setClock`. */
  readonly clockFile: string;
  setClock(text: string): void;
  /** Ends every session, and leaves no table or role that a setup or a program has made. */
  recreate(): Promise<void>;
  /** A session of the superuser. */
  connect(): Promise<Backend>;
}

export class SqlError extends Error {
  readonly fields: Partial<Record<string, string>>;

  constructor(error: Buffer) {
    const fields = fieldsOf(error);
    super(fields.M);
    this.fields = fields;
  }
}

export const isReady = (received: Buffer): boolean => typeOf(received) === "Z";

export const rowsIn = (messages: readonly Buffer[]): (string | null)[][] =>
  messages.filter((each) => typeOf(each) === "D").map(valuesOf);

/** The server's end of one session. */
export class Backend {
  pid = 0;
  /** The messages of the answer under way. */
  received: Buffer[] = [];
  readonly #write: (bytes: Buffer) => void;
  #rest: Buffer = Buffer.alloc(0);
  #hear: ((message: Buffer | undefined) => void) | undefined;
  #hasEnded = false;

  constructor(write: (bytes: Buffer) => void) {
    this.#write = write;
  }

  receive(bytes: Buffer): void {
    const { messages, rest } = split(this.#rest.length === 0 ? bytes : Buffer.concat([this.#rest, bytes]));
    this.#rest = rest;
    for (const each of messages) {
      this.received.push(each);
      this.#hear?.(each);
    }
  }

  ended(): void {
    this.#hasEnded = true;
    this.#hear?.(undefined);
  }

  /** Resolves to the answer, up to the first message that `isLast` accepts. Without that, it waits for the session's end. */
  exchange(bytes: Buffer, isLast?: (message: Buffer) => boolean): Promise<Buffer[]> {
    return new Promise((resolve, reject) => {
      this.#hear = (last) => {
        if (last && !isLast?.(last)) return;
        this.#hear = undefined;
        if (last || !isLast) resolve(this.received.splice(0));
        else reject(new Error(DEATH));
      };
      if (this.#hasEnded) this.#hear(undefined);
      else this.#write(bytes);
    });
  }

  /** Rejects with a `SqlError`. `more` are the messages of a `COPY`. */
  async query(sql: string, ...more: readonly Buffer[]): Promise<Buffer[]> {
    const answer = await this.exchange(Buffer.concat([message("Q", sql), ...more]), isReady);
    const error = answer.find((each) => typeOf(each) === "E");
    if (error) throw new SqlError(error);
    return answer;
  }
}
