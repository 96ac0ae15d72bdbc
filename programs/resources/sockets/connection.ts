// A connection to a server of the run. Each delivery is a step, and brings all that is on its way in one direction.
import { bound } from "../../../checker/caveat.ts";
import type { Way } from "../../seam.ts";
import { shownName } from "../http/ids.ts";
import type { Port } from "../port.ts";
import type { End, Far } from "./end.ts";

/** What is on its way to one end. */
interface Direction {
  readonly lane: "server" | "client";
  chunks: Buffer[];
  /** What follows the chunks. */
  last: "end" | "reset" | undefined;
  hasEnded: boolean;
  withdraw: (() => void) | undefined;
}

export interface Setting {
  readonly port: Port;
  /** Whether the suite has a budget for `drop`. */
  readonly mayBeCut: boolean;
  /** Whether the step under way is the cancel's. */
  readonly isStopping: boolean;
}

const QUICK = bound(
  "server-answers",
  "what a server of the run sends arrives at once, and each step ahead of it is a fault",
);

const direction = (lane: Direction["lane"]): Direction => ({
  lane,
  chunks: [],
  last: undefined,
  hasEnded: false,
  withdraw: undefined,
});

/** For a story. It has the first line of HTTP, without any value. */
function wordsFor({ chunks, last }: Direction): string {
  const bytes = Buffer.concat(chunks);
  const [, method, path = "", status] =
    /^(?:([A-Z]+) (\/[^\s?]*)\S* HTTP\/1|HTTP\/1\.\d (\d+))/.exec(bytes.toString("latin1", 0, 2000)) ?? [];
  if (method) return `receives ${method} ${path.split("/").map(shownName).join("/")}`;
  if (bytes.length > 0) return `receives ${status ? `the answer ${status}` : `${bytes.length} bytes`}`;
  return last ? "hears that the connection has closed" : "accepts a connection";
}

export class Connection {
  readonly #setting: Setting;
  readonly #name: string;
  readonly #client: End;
  /** Undefined until it has been accepted. */
  #server: End | undefined;
  #accept: ((far: Far) => End | undefined) | undefined;
  readonly #toServer = direction("server");
  readonly #toClient = direction("client");
  /** Set if it carries the stop, until that has been answered. */
  #stopAnswered: (() => void) | undefined;
  /** Set if the ledger gets the cancel at the end of this step. */
  #stopHeard: (() => void) | undefined;
  #isNew = true;

  /** `accept` returns undefined if the server no longer listens. */
  constructor(setting: Setting, name: string, client: End, accept: (far: Far) => End | undefined) {
    this.#setting = setting;
    this.#name = name;
    this.#client = client;
    this.#accept = accept;
    this.#stopAnswered = setting.isStopping ? setting.port.process.cancel.defer() : undefined;
    client.far = this.#sender(this.#toServer);
  }

  /** Brings its offers up to date, once the step is over. */
  sync(): void {
    this.#isNew = false;
    this.#stopHeard?.();
    this.#stopHeard = undefined;
    if (!this.#client.parent.alive && this.#server?.parent.alive !== true) this.#accept = undefined;
    for (const way of [this.#toServer, this.#toClient]) {
      const receiver = this.#receiverOf(way);
      const isAwaited = receiver ? !receiver.isClosed : this.#accept !== undefined;
      const isDue = isAwaited && (receiver === undefined || way.chunks.length > 0 || way.last !== undefined);
      if (isDue) way.withdraw ??= (receiver ?? this.#client).parent.outside(() => this.#offer(way));
      else this.#withdraw(way);
    }
  }

  #receiverOf(way: Direction): End | undefined {
    return way === this.#toServer ? this.#server : this.#client;
  }

  #withdraw(way: Direction): void {
    way.withdraw?.();
    way.withdraw = undefined;
  }

  #sender(way: Direction): Far {
    const end = (): void => {
      if (!way.hasEnded) way.last ??= "end";
      way.hasEnded = true;
      this.#hurry(way);
    };
    return {
      data: (bytes) => {
        const back = way === this.#toServer ? this.#toClient : this.#toServer;
        if (this.#receiverOf(way)?.isClosed) back.last ??= "reset";
        else way.chunks.push(bytes);
        this.#hurry(way);
      },
      end,
      close: () => {
        // A server that got this request with the news of its end would get it after the cancel. Another run has it first.
        if (way === this.#toServer && this.#setting.isStopping && !this.#isNew) this.#accept = undefined;
        end();
      },
    };
  }

  /** What the cancel sends or closes reaches the server within its step, unless the ledger waits for the answer. */
  #hurry(way: Direction): void {
    if (way !== this.#toServer || !this.#setting.isStopping || this.#stopAnswered) return;
    // The server cannot be blamed for what it does on an older message. Another run delivers that ahead of the stop.
    if (way.withdraw && this.#server) this.#stopHeard ??= this.#setting.port.process.cancel.defer();
    this.#client.parent.outside(() => process.nextTick(() => this.#deliver(way)));
  }

  #offer(way: Direction): () => void {
    const { port, mayBeCut } = this.#setting;
    const step = { actor: way.lane, action: "receive", connection: this.#name };
    const quick = way === this.#toClient || undefined;
    const cut: Way = { step: { ...step, action: "lose" }, fault: "drop", heard: true };
    if (quick) port.caveat(QUICK);
    return port.offer(
      { ways: [{ step, fair: true, quick }, ...(mayBeCut ? [cut] : [])], brief: true },
      ({ fault }) => {
        way.withdraw = undefined;
        if (fault) port.tell("the connection is cut");
        else port.tell(wordsFor(way), way.lane);
        fault ? this.#cut() : this.#deliver(way);
      },
      { story: () => ({ texts: [`reads from ${this.#name}`, `loses what is on its way through ${this.#name}`] }) },
    );
  }

  #deliver(way: Direction): void {
    if (way === this.#toServer && this.#accept) {
      this.#server = this.#accept(this.#sender(this.#toClient));
      this.#accept = undefined;
      if (this.#server === undefined) this.#toClient.last = "reset";
    }
    const receiver = this.#receiverOf(way);
    const { chunks, last } = way;
    Object.assign(way, { chunks: [], last: undefined });
    if (way === this.#toClient && chunks.length > 0) {
      this.#stopAnswered?.();
      this.#stopAnswered = undefined;
    }
    if (chunks.length > 0) receiver?.receive(Buffer.concat(chunks));
    if (last === "end") receiver?.receive(null);
    else if (last === "reset") receiver?.reset();
  }

  #cut(): void {
    this.#accept = undefined;
    for (const end of [this.#client, this.#server]) end?.reset();
  }
}
