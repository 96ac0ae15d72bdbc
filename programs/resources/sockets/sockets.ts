// Sockets and servers as a resource. They are all in memory, and none has TLS.
import { Socket } from "node:net";
import { basename } from "node:path";
import { type Address, readArguments } from "../../../sandbox/network/addresses.ts";
import type { ProgramSettings } from "../../options.ts";
import type { Attachment, Port, Resource } from "../port.ts";
import { Connection, type Setting } from "./connection.ts";
import { DriverTimers } from "./driver-timers.ts";
import { End, endOf, type Far, socketError } from "./end.ts";
import { connectOutside } from "./outside.ts";
import { acceptOn, isListening, type Listener, Servers } from "./servers.ts";

const FIRST_CLIENT_PORT = 32_768;

const SECURE = { encrypted: true, authorized: true, alpnProtocol: false, getPeerCertificate: () => ({}) };

class Sockets implements Setting {
  readonly port: Port;
  readonly mayBeCut: boolean;
  readonly servers: Servers;
  readonly timers: DriverTimers;
  isStopping = false;
  readonly #ends: End[] = [];
  readonly #connections: Connection[] = [];

  constructor(port: Port, settings: ProgramSettings) {
    this.port = port;
    this.mayBeCut = settings.drop > 0;
    this.servers = new Servers(port);
    this.timers = new DriverTimers(port);
  }

  connect(socket: Socket, args: readonly unknown[]): void {
    const [address, callback] = readArguments<Address>(args);
    const fail = (error: Error): void => process.nextTick(() => socket.destroy(error));
    if (socket.destroyed) Reflect.get(socket, "_undestroy").call(socket);
    if (callback) socket.once("connect", callback);
    const isServed = this.servers.serves(address);
    const listener = isServed ? this.servers.pick(address) : undefined;
    const ports = [FIRST_CLIENT_PORT + this.#ends.length, Number(address.port ?? 0)] as const;
    const end = this.#add(new End(this.port.parent(), socket, ports));
    Object.assign(socket, { connecting: true });
    if (isServed && !listener) fail(socketError("ECONNREFUSED", "connect"));
    else if (listener) {
      const name = `${address.path ? basename(address.path) : listener.key}, connection ${this.#connections.length + 1}`;
      this.#connections.push(new Connection(this, name, end, (far) => this.#accept(listener, ports[0], far)));
    } else {
      this.timers.isWatching = true;
      connectOutside(this.port, address, end, fail, () => this.timers.sawClose());
    }
    process.nextTick(() => {
      if (socket.destroyed) return;
      Object.assign(socket, { connecting: false });
      socket.emit("connect");
      socket.emit("ready");
    });
  }

  connectSecurely(args: readonly unknown[]): Socket {
    const [options, callback] = readArguments<Address & { socket?: Socket; timeout?: number }>(args);
    const socket = Object.assign(new Socket(), SECURE);
    const secured = (): boolean => socket.emit("secureConnect");
    const end = endOf(options.socket);
    if (callback) socket.once("secureConnect", callback);
    if (options.timeout) socket.setTimeout(options.timeout);
    if (end) process.nextTick(secured);
    else this.connect(socket, [options, secured]);
    return end?.bind(socket) ?? socket;
  }

  afterStep(): void {
    for (const end of this.#ends) if (!end.parent.alive) end.close();
    for (const connection of this.#connections) connection.sync();
    this.timers.afterStep();
  }

  #accept(listener: Listener, clientPort: number, far: Far): End | undefined {
    const { server, parent, port } = listener;
    let end: End | undefined;
    const adopt = (socket: Socket): void => {
      end = this.#add(new End(parent, socket, [port, clientPort]));
      end.far = far;
    };
    if (isListening(listener)) parent.inside(() => acceptOn(server, adopt));
    return end;
  }

  #add(end: End): End {
    this.#ends.push(end);
    this.port.process.onDeath(() => end.release());
    return end;
  }
}

function attach(port: Port, settings: ProgramSettings): Attachment {
  const sockets = new Sockets(port, settings);
  const { servers, timers } = sockets;
  return {
    services: {
      sockets: {
        connect: (socket, args) => port.use("socket", "connect", () => sockets.connect(socket, args)),
        connectSecurely: (args) => port.use("socket", "connect", () => sockets.connectSecurely(args)) ?? new Socket(),
        listen: (server, args) => port.use("socket", "listen", () => servers.listen(server, args)),
        serves: (address) => servers.serves(address),
      },
    },
    beforeWake(wake) {
      sockets.isStopping = wake.type === "cancel";
      timers.beforeWake(wake);
    },
    beforeRequest: (request) => timers.beforeRequest(request),
    afterStep: () => sockets.afterStep(),
  };
}

export const sockets: Resource = { open: (settings) => (port) => attach(port, settings) };
