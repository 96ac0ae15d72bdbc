// Takes the requests of `node:http` and `node:https` to the world, whatever their agent. Node's own client writes each
// to a socket in memory, and Node's own server reads it there, so the protocol is the real one.
//
// It departs from Node in that there is no TLS, proxy or pool: the request's own agent is not used.
import { ClientRequest, createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { connect as connectSocket, type TcpNetConnectOpts } from "node:net";
import { Duplex } from "node:stream";
import { asHost, currentOwner, type Owner } from "../owner.ts";
import type { Restore } from "../substitute.ts";
import { bodyText } from "./body-text.ts";

/** One end of a connection in memory, with the members of a `net.Socket` that HTTP clients use. */
class MemorySocket extends Duplex {
  readonly connecting = false;
  peer: MemorySocket | undefined;
  timeout: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  override _read(): void {}

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    if (this.peer) this.peer.#timer?.refresh();
    this.peer?.push(chunk);
    done();
  }

  override _final(done: () => void): void {
    this.peer?.push(null);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    clearTimeout(this.#timer);
    this.emit("destroyed");
    done(error);
  }

  setTimeout(ms: number, listener?: () => void): this {
    clearTimeout(this.#timer);
    this.timeout = ms;
    this.#timer = ms > 0 && !this.destroyed ? setTimeout(() => this.emit("timeout"), ms).unref() : undefined;
    return listener ? this[ms > 0 ? "once" : "off"]("timeout", listener) : this;
  }
}
for (const name of ["setNoDelay", "setKeepAlive", "ref", "unref"]) {
  Reflect.set(MemorySocket.prototype, name, function (this: MemorySocket): MemorySocket {
    return this;
  });
}

interface Connection {
  readonly owner: Owner;
  readonly origin: string;
  readonly client: MemorySocket;
  readonly signal: AbortSignal;
}

const connections = new WeakMap<object, Connection>();
/** These belong to one connection, and not to the request. */
const HOP_HEADERS = ["connection", "keep-alive", "transfer-encoding", "expect"];
let server: Server | undefined;

function createMemoryServer(): Server {
  const refuseUpgrade = ({ socket, method }: IncomingMessage): void => {
    const { owner, client } = connections.get(socket) as Connection;
    client.destroy(owner.refuseProtocol(method === "CONNECT" ? "a tunnel through a proxy" : "a WebSocket"));
  };
  return createServer({ requireHostHeader: false, maxHeaderSize: 2 ** 20 }, (request, response) => {
    const chunks: Buffer[] = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => void serve(request, Buffer.concat(chunks), response));
  })
    .on("upgrade", refuseUpgrade)
    .on("connect", refuseUpgrade);
}

async function serve(request: IncomingMessage, body: Buffer, response: ServerResponse): Promise<void> {
  const { owner, origin, client, signal } = connections.get(request.socket) as Connection;
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(request.headersDistinct))
    if (!HOP_HEADERS.includes(name)) for (const value of values) headers.append(name, value);
  const { method = "GET", url = "/" } = request;
  try {
    // A request to a proxy has the whole URL as its path.
    const target = url.startsWith("/") ? origin + url : url;
    const answer = await owner.intercepts.http.send(
      { method, url: new URL(target), headers, body: bodyText(body, headers) },
      signal,
    );
    response.sendDate = false;
    response.writeHead(answer.status, answer.statusText, [...answer.headers].flat());
    response.flushHeaders();
    const reader = answer.body?.getReader();
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read())
      response.write(chunk.value);
    response.end();
  } catch (error) {
    if (client.destroyed) return;
    // Node's client reports the end of a connection as ECONNRESET by itself.
    const emitted = owner.intercepts.http.socketError(error);
    if (emitted) client.destroy(emitted);
    else request.socket.end();
  }
}

function connect(
  owner: Owner,
  request: ClientRequest,
  { host, port, socketPath }: { host: string; port: number; socketPath?: string },
  agentTimeout: number | undefined,
): void {
  const address = { host, port, path: socketPath };
  if (owner.intercepts.sockets.serves(address)) {
    request.onSocket(connectSocket({ ...address, timeout: Object(request).timeout } as TcpNetConnectOpts));
    return;
  }
  if (socketPath) owner.intercepts.http.refuseTakenSocket(socketPath);
  const [client, served] = [new MemorySocket({ allowHalfOpen: false }), new MemorySocket()];
  const controller = new AbortController();
  [client.peer, served.peer] = [served, client];
  connections.set(served, {
    owner,
    client,
    signal: controller.signal,
    origin: `${request.protocol}//${host.includes(":") ? `[${host}]` : host}:${port}`,
  });
  const forget = owner.onDeath(() => {
    // Node frees a connection's parsers only when it closes. The dead program must not hear of that.
    const { res } = request as { res?: IncomingMessage };
    for (const emitter of [request, res]) emitter?.removeAllListeners().on("error", () => {});
    client.destroy();
  });
  // Until the whole response has arrived, it is the world's body that is open.
  owner.leaks.watch({ kind: "body", text: "a response of node:http that was not read to its end" }, () => {
    const { res } = request as { res?: IncomingMessage };
    return res?.complete === true && !res.readableEnded && !res.destroyed;
  });
  client.once("destroyed", () => {
    forget();
    controller.abort();
    served.destroy();
  });
  request.once("socket", () => {
    // A real agent does this. With no listener the timer could do nothing, and would only add schedules.
    const { timeout = agentTimeout } = request as { timeout?: number };
    if (timeout && request.listenerCount("timeout") + client.listenerCount("timeout") > 1) client.setTimeout(timeout);
  });
  // Here the stack still shows where the request was made.
  if (request.hasHeader("upgrade")) owner.refuseProtocol("a WebSocket");
  server ??= asHost(createMemoryServer);
  server.emit("connection", served);
  request.onSocket(client as never);
}

/**
 * Every request assigns `this.agent` as it is constructed, and then hands itself to that agent. So a setter catches them
 * all, also those made through a reference to `request` that was taken long ago.
 */
export function interceptNodeHttp(): Restore {
  Object.defineProperty(ClientRequest.prototype, "agent", {
    configurable: true,
    set(
      this: ClientRequest,
      given: { protocol?: string; defaultPort?: number; options?: { timeout?: number } } | undefined,
    ) {
      const owner = currentOwner();
      const addRequest = (request: ClientRequest, target: { host: string; port: number }): void =>
        owner && connect(owner, request, target, given?.options?.timeout);
      const { protocol, defaultPort, options } = given ?? {};
      const value = owner
        ? { protocol, defaultPort, options: { timeout: options?.timeout }, maxSockets: Infinity, addRequest }
        : given;
      Object.defineProperty(this, "agent", { value, writable: true, enumerable: true, configurable: true });
    },
  });
  return () => void Reflect.deleteProperty(ClientRequest.prototype, "agent");
}
