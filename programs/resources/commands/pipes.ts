// The parent's ends of a command's pipes.
import { Duplex, type DuplexOptions } from "node:stream";
import type { Parent } from "../../process/parent.ts";

/** Stands for a socket. */
export class Pipe extends Duplex {
  hasRef = true;
  /** While it is set, the `close` event waits in it. */
  held: (() => void)[] | undefined;

  /** A socket emits `close` by itself, so `finished` does not wait for that. */
  constructor(options: DuplexOptions & { readable?: boolean; writable?: boolean }) {
    super({ ...options, emitClose: false });
  }

  ref(): this {
    this.hasRef = true;
    return this;
  }

  unref(): this {
    this.hasRef = false;
    return this;
  }

  override _read(): void {}

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    const close = (): void => process.nextTick(() => this.emit("close"));
    if (!this.writableFinished) this._final?.(() => {});
    done(error);
    if (this.held) this.held.push(close);
    else close();
  }

  /** Whether some code takes what arrives. */
  get isRead(): boolean {
    return !this.destroyed && this.listenerCount("data") + this.listenerCount("readable") > 0;
  }
}

/** A pipe that is written to. `null` is the end of its data. */
export function writablePipe(take: (chunk: Buffer | null) => void, readable = false): Pipe {
  return new Pipe({
    readable,
    allowHalfOpen: false,
    write(chunk, _, done): void {
      take(chunk);
      done();
    },
    final(done): void {
      take(null);
      done();
    },
  });
}

export const readablePipe = (): Pipe => new Pipe({ writable: false });

export class Pipes {
  /** By descriptor. */
  readonly streams: readonly (Pipe | null)[];
  /** Gets what the parent writes to the command's standard input. */
  onInput: (chunk: Buffer | null) => void = () => {};
  readonly #parent: Parent;
  #hasEnded = false;
  readonly #closings: (() => void)[] = [];

  constructor(parent: Parent, arePiped: readonly boolean[]) {
    this.#parent = parent;
    this.streams = arePiped.map((isPiped, fd) => {
      if (!isPiped) return null;
      if (fd === 0) return writablePipe((chunk) => this.onInput(chunk));
      return fd <= 2 ? readablePipe() : writablePipe(() => {}, true);
    });
  }

  /** The pipes of output that neither side has closed. */
  get open(): Pipe[] {
    if (this.#hasEnded || !this.#parent.alive) return [];
    return this.streams.slice(1).filter((stream): stream is Pipe => stream?.destroyed === false);
  }

  /** Output that nobody takes is thrown away. */
  print(fd: number, bytes: string | Uint8Array): void {
    const stream = this.streams[fd];
    if (stream && this.open.includes(stream)) this.#parent.inside(() => stream.push(Buffer.from(bytes)));
  }

  /** Whether a pipe has ended and has yet to close. */
  get areClosing(): boolean {
    return this.#closings.length > 0;
  }

  /** The data ends. With `only`, the pipes stay open until `close`, as a socket does for the rest of a turn of the event loop. */
  end(only = false): void {
    const { open } = this;
    this.#hasEnded = true;
    for (const stream of open) {
      stream.held = only ? this.#closings : undefined;
      this.#parent.inside(() => stream.push(null));
    }
  }

  close(): void {
    this.end();
    for (const stream of this.streams) if (stream) stream.held = undefined;
    for (const close of this.#closings.splice(0)) this.#parent.inside(close);
  }
}
