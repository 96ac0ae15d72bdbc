import { memo } from "../../checker/support/memo.ts";
import { knownKeys, trueOrFalse } from "../../checker/support/validate.ts";
import type { World } from "../world-interface.ts";
import { requireWorld } from "./guards.ts";

// biome-ignore lint/suspicious/noExplicitAny: each MCP package has its own types for these, and a user has only one.
type Wire = any;

/** A transport that fits `@modelcontextprotocol/sdk`, and `@modelcontextprotocol/server` and `client` too. */
export interface Transport {
  start(): Promise<void>;
  send(message: Wire, options?: Wire): Promise<void>;
  close(): Promise<void>;
  onmessage?: (message: Wire, extra?: Wire) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  sessionId?: string;
  setProtocolVersion?: (version: string) => void;
}

/** A JSON-RPC message. A request has an `id` and a `method`, a notification has no `id`, and an answer no `method`. */
export interface Message {
  readonly id?: string | number;
  readonly method?: string;
  readonly params?: Record<string, unknown>;
  readonly result?: Record<string, unknown>;
  readonly error?: { readonly code: number };
}

/** How messages travel between client and server. */
export interface TransportOptions {
  /**
   * `true`: in order and never lost, as over stdio. By default they can overtake each other, as over HTTP, except
   * those that the server sends for one request. The program's `drop` and `duplicate` then apply to them.
   */
  readonly ordered?: boolean;
}

/** Setting up a connection changes nothing, so it takes no steps. */
const SETUP = ["initialize", "notifications/initialized", "server/discover", "tools/list"];

function labelOf(message: Message): string {
  if (message.method === undefined) return `the ${message.error ? "error" : "result"} of request ${message.id}`;
  if (message.id === undefined) return message.method;
  return `request ${message.id} (${[message.method, message.params?.name ?? []].flat().join(" ")})`;
}

/** The request that a message belongs to. */
interface Related {
  readonly request: unknown;
  readonly isAnswer: boolean;
}

type Channel = (label: string, deliver: () => void, related?: Related) => void;

/**
 * Over HTTP, the server sends all that belongs to one request on one stream. A message of a stream sets out when the one
 * before it has arrived, so a loss takes the rest with it.
 */
function byStream(send: Channel): Channel {
  const streams = new Map<unknown, { readonly messages: (() => void)[]; arrived: number }>();
  return (label, deliver, related) => {
    if (related?.request === undefined) return send(label, deliver);
    const stream = memo(streams, related.request, () => ({ messages: [], arrived: 0 }));
    if (related.isAnswer) streams.delete(related.request);
    const position = stream.messages.length + 1;
    const arrive = (): void => {
      // A copy cannot come after a later message.
      if (stream.arrived > position) return;
      if (stream.arrived < position) stream.messages[position]?.();
      stream.arrived = position;
      deliver();
    };
    stream.messages.push(() => send(label, arrive));
    if (stream.arrived === position - 1) send(label, arrive);
  };
}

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
  #waiting: Message[] | undefined = [];
  #closed = false;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  async start(): Promise<void> {
    const waiting = this.#waiting ?? [];
    this.#waiting = undefined;
    for (const message of waiting) this.#receive(message);
  }

  async send(message: Message, options?: { readonly relatedRequestId?: unknown }): Promise<void> {
    const { peer } = this;
    if (this.#closed || peer === undefined) throw new Error("Not connected");
    const wire = JSON.stringify(message);
    const deliver = (): void => peer.#receive(JSON.parse(wire));
    const setup = message.method ? SETUP.includes(message.method) : peer.#setupRequests.delete(message.id);
    if (setup && message.method && message.id !== undefined) this.#setupRequests.add(message.id);
    const isAnswer = message.method === undefined;
    if (setup) deliver();
    else
      this.#channel(labelOf(message), deliver, {
        request: isAnswer ? message.id : options?.relatedRequestId,
        isAnswer,
      });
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

  #receive(message: Message): void {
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
  trueOrFalse("ordered", ordered);
  const towards =
    (receiver: string): Channel =>
    (label, deliver) =>
      world.send(`${label} to the ${receiver}`, deliver);
  const client = new Endpoint(ordered ? inOrder(world, "server") : towards("server"));
  const server = new Endpoint(ordered ? inOrder(world, "agent") : byStream(towards("client")));
  client.peer = server;
  server.peer = client;
  return { client, server };
}
