// One end of a connection in memory. It is Node's own `net.Socket`, with a stand-in for the native handle.
import type { Socket } from "node:net";
import { constants } from "node:os";
import type { Parent } from "../../process/parent.ts";

/** Where the doings of an end go. */
export interface Far {
  data(bytes: Buffer): void;
  /** It will send no more. */
  end(): void;
  /** It will neither send nor receive any more. */
  close(): void;
}

export function socketError(code: "ECONNRESET" | "ECONNREFUSED" | "EADDRINUSE", syscall: string): Error {
  return Object.assign(new Error(`${syscall} ${code}`), { code, errno: -constants.errno[code], syscall });
}

/** The members that a native handle has, whether it is a server's or a socket's. */
export function handleAt(port: number, hold: { hasRef: boolean }): object {
  return {
    getsockname: (into: object) => void Object.assign(into, { address: "127.0.0.1", family: "IPv4", port }),
    ref: () => Object.assign(hold, { hasRef: true }),
    unref: () => Object.assign(hold, { hasRef: false }),
  };
}

const ends = new WeakMap<object, End>();

export const endOf = (socket: unknown): End | undefined => ends.get(Object(socket));

export class End {
  far: Far = { data() {}, end() {}, close() {} };
  /** Runs the code that hears what arrives. */
  hear = (action: () => void): void => action();
  hasRef = true;
  isClosed = false;
  readonly parent: Parent;
  readonly #ports: readonly [own: number, far: number];
  #socket: Socket;

  constructor(parent: Parent, socket: Socket, ports: readonly [own: number, far: number]) {
    this.parent = parent;
    this.#ports = ports;
    this.#socket = this.bind(socket);
    parent.keepAlive(() => this.hasRef && !this.isClosed);
  }

  /** From now on, what arrives goes to this socket. */
  bind(socket: Socket): Socket {
    const [own, far] = this.#ports;
    const close = (done?: () => void): void => {
      this.close();
      // The socket's error comes in the next tick, and must be ahead of its `close`.
      if (done) process.nextTick(() => process.nextTick(done));
    };
    const write = (chunks: readonly { chunk: string | Buffer; encoding: BufferEncoding }[], done: () => void): void => {
      const bytes = chunks.map(({ chunk, encoding }) =>
        typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk,
      );
      const whole = Buffer.concat(bytes);
      Reflect.get(socket, "_unrefTimer").call(socket);
      handle.bytesWritten += whole.length;
      if (whole.length > 0 && this.#isOpen) this.far.data(whole);
      done();
    };
    const handle = {
      ...handleAt(own, this),
      getpeername: Reflect.get(handleAt(far, this), "getsockname"),
      ...{ close, readStart: () => 0, readStop: () => 0, bytesRead: 0, bytesWritten: 0 },
    };
    ends.set(socket, this);
    this.#socket = socket;
    return Object.assign(socket, {
      _handle: handle,
      _read() {},
      _write: (chunk: Buffer, encoding: BufferEncoding, done: () => void) => write([{ chunk, encoding }], done),
      _writev: write,
      _final: (done: () => void) => {
        if (this.#isOpen) this.far.end();
        done();
      },
      resetAndDestroy: () => socket.destroy(),
    });
  }

  get #isOpen(): boolean {
    return !this.isClosed && this.parent.alive;
  }

  /** `null` is the end of the data. */
  receive(bytes: Uint8Array | null): void {
    const socket = this.#socket;
    if (this.isClosed) return;
    this.parent.inside(() => {
      Reflect.get(socket, "_unrefTimer").call(socket);
      this.hear(() => socket.push(bytes && Buffer.from(bytes)));
      if (bytes === null) socket.read(0);
    });
  }

  reset(): void {
    if (!this.isClosed) this.parent.inside(() => this.#socket.destroy(socketError("ECONNRESET", "read")));
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.far.close();
  }

  /** Node frees the native parser of an HTTP connection only as it closes, and a dead program hears of nothing. */
  release(): void {
    const { parser } = this.#socket as { parser?: { remove(): void; close(): void } | null };
    Object.assign(this.#socket, { parser: null });
    parser?.remove();
    parser?.close();
  }
}
