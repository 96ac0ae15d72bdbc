// The servers that listen within one execution.
import { Server as HttpServer, type ServerResponse } from "node:http";
import { type Server, Socket } from "node:net";
import { Server as TlsServer } from "node:tls";
import { guess } from "../../../checker/caveat.ts";
import { type Address, keyOf, readArguments } from "../../../sandbox/network/addresses.ts";
import { internal } from "../../../sandbox/network/internals.ts";
import type { Parent } from "../../process/parent.ts";
import type { Port } from "../port.ts";
import { handleAt, socketError } from "./end.ts";

export interface Listener {
  readonly server: Server;
  readonly parent: Parent;
  readonly key: string;
  readonly port: number;
  isOpen: boolean;
  hasRef: boolean;
}

/** A server that asks for any port gets this one, or the next. */
const FIRST_FREE_PORT = 49_152;

export const isListening = ({ isOpen, parent }: Listener): boolean => isOpen && parent.alive;

/** Node's HTTP servers have two real clocks: one for the Date header, and one that looks for slow clients. */
function stopClocks(server: Server): void {
  if (!(server instanceof HttpServer || server instanceof TlsServer)) return;
  server.once("listening", () => {
    const timer = internal<NodeJS.Timeout>(server, "http.server.connectionsCheckingInterval");
    clearInterval(timer);
  });
  server.prependListener("request", (_: unknown, response: ServerResponse) => {
    response.sendDate = false;
  });
}

/** Hands a new socket to the server. Call it as the server's own code. */
export function acceptOn(server: Server, adopt: (socket: Socket) => void): void {
  const socket = new Socket({ allowHalfOpen: Reflect.get(server, "allowHalfOpen") });
  adopt(Object.assign(socket, { server, _server: server }));
  Reflect.set(server, "_connections", Reflect.get(server, "_connections") + 1);
  server.emit(server instanceof TlsServer ? "secureConnection" : "connection", socket);
}

export class Servers {
  readonly #port: Port;
  readonly #listeners: Listener[] = [];
  /** The addresses of this machine that a request was sent to before any server listened there. */
  readonly #missed = new Set<string>();

  constructor(port: Port) {
    this.#port = port;
  }

  serves(address: Address): boolean {
    const key = keyOf(address);
    const isServed = this.#listeners.some((listener) => listener.key === key);
    if (key !== undefined && !isServed) this.#missed.add(key);
    return isServed;
  }

  /** Main programs that listen at one address are replicas, and the search picks among them. */
  pick(address: Address): Listener | undefined {
    const key = keyOf(address);
    const open = this.#listeners.filter((listener) => listener.key === key && isListening(listener));
    const names = open.map((_, index) => String(index + 1));
    return open[open.length > 1 ? this.#port.choose("replica", names) : 0];
  }

  listen(server: Server, args: readonly unknown[]): void {
    const [{ port: wanted, path, signal }, callback] = readArguments<Address & { signal?: AbortSignal }>(args);
    const port = Number(wanted) || FIRST_FREE_PORT + this.#listeners.length;
    const [key = "", parent] = [keyOf({ port, path }), this.#port.parent()];
    if (callback) server.once("listening", callback);
    if (this.#listeners.some((other) => other.key === key && other.parent.pid === parent.pid && isListening(other))) {
      process.nextTick(() => server.emit("error", socketError("EADDRINUSE", "listen")));
      return;
    }
    const listener: Listener = { server, parent, key, port, isOpen: true, hasRef: !Reflect.get(server, "_unref") };
    const close = (): unknown => Object.assign(listener, { isOpen: false });
    const handle = { ...handleAt(port, listener), close, ...(path && { getsockname: undefined }) };
    this.#listeners.push(listener);
    Object.assign(server, { _handle: handle, _pipeName: path });
    parent.keepAlive(() => listener.isOpen && listener.hasRef);
    signal?.addEventListener("abort", () => server.close(), { once: true });
    stopClocks(server);
    process.nextTick(() => listener.isOpen && server.emit("listening"));
    const text = `A request went to ${path ? "a socket" : key} before the run's server listened there, and was answered as by another service. Start the server in world.setup, and await world.idle() there.`;
    if (this.#missed.has(key)) this.#port.caveat(guess("early-request", text));
  }
}
