// The parent's ends of a command's pipes.
import { Duplex } from "node:stream";
import type { Parent } from "../../process/parent.ts";

/** Stands for a socket. */
export class Pipe extends Duplex {
  hasRef = true;

  ref(): this {
    this.hasRef = true;
    return this;
  }

  unref(): this {
    this.hasRef = false;
    return this;
  }

  override _read(): void {}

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
    destroy(error, done): void {
      if (!this.writableFinished) take(null);
      done(error);
    },
  } as ConstructorParameters<typeof Duplex>[0]);
}

export const readablePipe = (): Pipe => new Pipe({ writable: false } as ConstructorParameters<typeof Duplex>[0]);

export class Pipes {
  /** By descriptor. */
  readonly streams: readonly (Pipe | null)[];
  /** Gets what the parent writes to the command's standard input. */
  onInput: (chunk: Buffer | null) => void = () => {};
  readonly #parent: Parent;
  #isClosed = false;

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
    if (this.#isClosed || !this.#parent.alive) return [];
    return this.streams.slice(1).filter((stream): stream is Pipe => stream?.destroyed === false);
  }

  /** Output that nobody takes is thrown away. */
  print(fd: number, bytes: string | Uint8Array): void {
    const stream = this.streams[fd];
    if (stream && this.open.includes(stream)) this.#parent.inside(() => stream.push(Buffer.from(bytes)));
  }

  close(): void {
    const { open } = this;
    this.#isClosed = true;
    for (const stream of open) this.#parent.inside(() => stream.push(null));
  }
}
