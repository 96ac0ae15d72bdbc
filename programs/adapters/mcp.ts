import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { InputError } from "../../checker/errors.ts";
import { brief, knownKeys } from "../../checker/validate.ts";
import type { World } from "../world/world.ts";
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

type Channel = (label: string, deliver: () => void) => void;

function inOrder(world: World, lane: string): Channel {
  let last = Promise.resolve();
  return (label, deliver) => {
    last = last.then(() => world.pause(label, { lane, text: `receives ${label}` })).then(deliver);
  };
}

class Endpoint implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  peer: Endpoint | undefined;
  readonly #channel: Channel;
  readonly #setupRequests = new Set<unknown>();
  /** The messages that arrived before `start()`. Undefined once it has been called. */
  #waiting: JSONRPCMessage[] | undefined = [];
  #closed = false;

  constructor(channel: Channel) {
    this.#channel = channel;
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
    else this.#channel(labelOf(message), deliver);
  }

  /** The other end closes in a later step. Until then, messages that were already sent can still reach it. */
  async close(): Promise<void> {
    const { peer } = this;
    if (peer && !peer.#closed && !this.#closed) this.#channel("close", () => peer.#shut());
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

/**
 * The two ends of an MCP connection. Each message arrives in a step of its own, except those of the handshake
 * and `tools/list`.
 * @example
 * const ends = transportPair(world);
 * await server.connect(ends.server);
 * await client.connect(ends.client);
 */
export function transportPair(world: World, options: TransportOptions = {}): { client: Transport; server: Transport } {
  requireWorld("transportPair", world);
  knownKeys("transport option", options, ["ordered"]);
  const { ordered = false } = options;
  if (typeof ordered !== "boolean") throw new InputError(`ordered must be true or false, not ${brief(ordered)}.`);
  const towards = (receiver: string, lane: string): Endpoint =>
    new Endpoint(
      ordered ? inOrder(world, lane) : (label, deliver) => world.send(`${label} to the ${receiver}`, deliver),
    );
  const [client, server] = [towards("server", "server"), towards("client", "agent")];
  client.peer = server;
  server.peer = client;
  return { client, server };
}

/**
 * Wraps the server's end of a `transportPair`, to record each tool call in the ledger. The tools' own code still runs.
 * The arrival of a `tools/call` counts as a dispatch, and the answer is held until the provider's receipt arrives.
 * @example
 * await server.connect(trackTools(world, ends.server));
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
