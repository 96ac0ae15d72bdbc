// What a driver sends: a start-up message, which is answered at once, and then batches of messages.
import type { Client } from "../protocol.ts";
import { int32, message, split, strings, typeOf } from "./engine/wire.ts";

const [CANCEL, SSL, GSS] = [80877102, 80877103, 80877104];
const MAX_START_UP = 10_000;

export function isPostgres(first: Buffer): boolean {
  if (first.length < 8 || first.readUInt32BE(0) > MAX_START_UP) return false;
  return first.readUInt16BE(4) === 3 || [CANCEL, SSL, GSS].includes(first.readUInt32BE(4));
}

/** Messages up to one that asks for an answer. */
export interface Batch {
  /** One character for each byte. */
  readonly bytes: string;
  /** What it executes, or else prepares. */
  readonly sql: string;
  readonly values: readonly string[];
  /** False if it only prepares or describes. */
  readonly executes: boolean;
}

interface Listener {
  /** The connection's number, and the server's version. */
  started(parameters: Readonly<Record<string, string>>): { readonly number: number; readonly version: string };
  batch(batch: Batch): void;
  terminated(): void;
  /** The connection was made only to cancel the statement of the one with this number. */
  cancels(number: number): void;
}

export class ClientReader {
  readonly #client: Client;
  readonly #listener: Listener;
  /** The SQL of each prepared statement, and that of each portal with its parameters. */
  readonly #statements = new Map<string, string>();
  readonly #portals = new Map<string, readonly [string, string]>();
  #rest: Buffer = Buffer.alloc(0);
  #hasStarted = false;
  #messages: Buffer[] = [];
  #lastSql = "";

  constructor(client: Client, listener: Listener) {
    this.#client = client;
    this.#listener = listener;
  }

  read(bytes: Buffer): void {
    this.#rest = Buffer.concat([this.#rest, bytes]);
    while (!this.#hasStarted) {
      const length = this.#rest.length < 8 ? Number.POSITIVE_INFINITY : Math.max(8, this.#rest.readInt32BE(0));
      if (this.#rest.length < length) return;
      const first = this.#rest.subarray(0, length);
      this.#rest = this.#rest.subarray(length);
      const code = first.readUInt32BE(4);
      this.#hasStarted = code !== SSL && code !== GSS;
      if (!this.#hasStarted) this.#client.write(Buffer.from(code === SSL ? "S" : "N"));
      else if (code === CANCEL) this.#listener.cancels(first.length < 12 ? 0 : first.readInt32BE(8));
      else this.#greet(first);
    }
    const { messages, rest } = split(this.#rest);
    this.#rest = rest;
    for (const each of messages) {
      if (typeOf(each) === "X") this.#listener.terminated();
      else this.#messages.push(each);
      if ("QSHFcf".includes(typeOf(each))) this.#listener.batch(this.#batchOf(this.#messages.splice(0)));
    }
  }

  #greet(first: Buffer): void {
    const { texts } = strings(first.subarray(0, -1), Number.POSITIVE_INFINITY, 8);
    const pairs = texts.flatMap((name, index) => (index % 2 === 0 ? [[name, texts[index + 1] ?? ""]] : []));
    const { number, version } = this.#listener.started(Object.fromEntries(pairs));
    const reported = Object.entries({
      server_version: version,
      server_encoding: "UTF8",
      client_encoding: "UTF8",
      DateStyle: "ISO, MDY",
      TimeZone: "UTC",
      integer_datetimes: "on",
      standard_conforming_strings: "on",
      default_transaction_read_only: "off",
      in_hot_standby: "off",
    }).map((pair) => message("S", ...pair));
    const ready = [message("K", int32(number), int32(0)), message("Z", Buffer.from("I"))];
    this.#client.write(Buffer.concat([message("R", int32(0)), ...reported, ...ready]));
  }

  #batchOf(messages: readonly Buffer[]): Batch {
    const executed: (readonly [sql: string, values: string])[] = [];
    for (const each of messages) {
      const type = typeOf(each);
      const { texts, rest } = strings(each, type === "P" || type === "B" ? 2 : Number(type === "Q" || type === "E"));
      const [first = "", second = ""] = texts;
      if (type === "P") this.#statements.set(first, second);
      if (type === "B") this.#portals.set(first, [this.#statements.get(second) ?? "", rest.toString("latin1")]);
      if (type === "P" || type === "Q") this.#lastSql = type === "P" ? second : first;
      if (type === "E") executed.push(this.#portals.get(first) ?? ["", ""]);
      else if ("QFdcf".includes(type)) executed.push([type === "d" ? "" : this.#lastSql, rest.toString("latin1")]);
    }
    return {
      bytes: Buffer.concat(messages).toString("latin1"),
      sql: executed.flatMap(([sql]) => sql || []).join("; ") || this.#lastSql,
      values: executed.map(([, values]) => values),
      executes: executed.length > 0,
    };
  }
}
