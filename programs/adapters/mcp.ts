import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { InputError } from "../../checker/errors.ts";
import { brief, knownKeys } from "../../checker/validate.ts";
import type { World } from "../world.ts";
import { requireWorld } from "./guards.ts";
import { type TrackOptions, tracker } from "./tracking.ts";

export { type Operation, type TrackCallOptions, type TrackOptions, trackCall } from "./tracking.ts";

/** How messages travel between client and server. */
export interface TransportOptions {
  /**
   * `true`: in order and never lost, as over stdio. By default they can overtake each other, as over HTTP, and the
   * program's `drop` and `duplicate` apply to them.
   */
  readonly ordered?: boolean;
}

/** Setting up a connection changes nothing, so it takes no steps. */
const SETUP = ["initialize", "notifications/initialized", "tools/list"];

function labelOf(message: JSONRPCMessage): string {
  if (!("method" in message)) return `the ${"error" in message ? "error" : "result"} of request ${message.id}`;
  if (!("id" in message)) return message.method;
  return `request ${message.id} (${[message.method, message.params?.name ?? []].flat().join(" ")})`;
}

type Carry = (label: string, deliver: () => void) => void;

function inOrder(world: World, lane: string): Carry {
  let last = Promise.resolve();
  return (label, deliver) => {
    last = last.then(() => world.pause(label, { lane, text: `receives ${label}` })).then(deliver);
  };
}

class End implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  peer: End | undefined;
  readonly #carry: Carry;
  readonly #setupRequests = new Set<unknown>();
  /** What arrived before `start`. */
  #waiting: JSONRPCMessage[] | undefined = [];
  #closed = false;

  constructor(carry: Carry) {
    this.#carry = carry;
  }

  async start(): Promise<void> {
    const waiting = this.#waiting ?? [];
    this.#waiting = undefined;
    for (const message of waiting) this.#receive(message);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const { peer } = this;
    if (this.#closed || peer === undefined) throw new Error("Not connected");
    const wire = JSON.stringify(message);
    const deliver = (): void => peer.#receive(JSON.parse(wire));
    const setup = "method" in message ? SETUP.includes(message.method) : peer.#setupRequests.delete(message.id);
    if (setup && "method" in message && "id" in message) this.#setupRequests.add(message.id);
    if (setup) deliver();
    else this.#carry(labelOf(message), deliver);
  }

  /** The other end learns of it in a step, and what was already sent can still arrive there. */
  async close(): Promise<void> {
    const { peer } = this;
    if (peer && !peer.#closed && !this.#closed) this.#carry("close", () => peer.#shut());
    this.#shut();
  }

  #shut(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.onclose?.();
  }

  #receive(message: JSONRPCMessage): void {
    if (this.#waiting) this.#waiting.push(message);
    else if (!this.#closed) this.onmessage?.(message);
  }
}

/** The two ends of an MCP connection, on which each delivery is a step. */
export function transportPair(world: World, options: TransportOptions = {}): { client: Transport; server: Transport } {
  requireWorld("transportPair", world);
  knownKeys("transport option", options, ["ordered"]);
  const { ordered = false } = options;
  if (typeof ordered !== "boolean") throw new InputError(`ordered must be true or false, not ${brief(ordered)}.`);
  const towards = (receiver: string, lane: string): End =>
    new End(ordered ? inOrder(world, lane) : (label, deliver) => world.send(`${label} to the ${receiver}`, deliver));
  const [client, server] = [towards("server", "server"), towards("client", "agent")];
  client.peer = server;
  server.peer = client;
  return { client, server };
}

/**
 * The server's end, with the tools of whatever server connects to it in the ledger: the arrival of a `tools/call` is a
 * dispatch, and the answer waits for the receipt. The tools' own code still runs.
 */
export function trackTools(world: World, server: Transport, options: TrackOptions = {}): Transport {
  const track = tracker(world, options);
  if (typeof server?.send !== "function") {
    throw new InputError(`trackTools() takes the server's end of transportPair(), not ${brief(server)}.`);
  }
  const receipts = new Map<unknown, Promise<unknown>>();
  const tracked: Transport = {
    start: () => server.start(),
    close: () => server.close(),
    async send(message, sending) {
      const error = "method" in message ? undefined : await receipts.get(message.id);
      if (!(error instanceof Error && "result" in message)) return server.send(message, sending);
      const result = { isError: true, content: [{ type: "text", text: error.message }] };
      return server.send({ ...message, result }, sending);
    },
  };
  server.onclose = () => tracked.onclose?.();
  server.onmessage = (message, extra) => {
    if ("method" in message && "id" in message && message.method === "tools/call") {
      const { name, arguments: input } = message.params ?? {};
      const receipt = track({ tool: String(name), input, signal: undefined, start: () => undefined });
      receipts.set(
        message.id,
        receipt.catch((error) => error),
      );
    }
    tracked.onmessage?.(message, extra);
  };
  return tracked;
}
