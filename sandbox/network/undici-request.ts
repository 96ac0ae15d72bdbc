// Takes one request of an undici client to the world, and tells its handler what comes back.
import { stringify } from "node:querystring";
import { type Duplex, Readable } from "node:stream";
import { doubt } from "../../checker/caveat.ts";
import type { Owner } from "../owner.ts";
import { bodyText, formText, isForm } from "./body-text.ts";
import { askOwnServer, isOwnServer } from "./own-servers.ts";

const UNWATCHED_BODY = doubt(
  "unwatched-body",
  "The program uses the undici package, a dispatcher of its own, or a fetch that it took before stopcheck loaded, so it is not known whether it reads its responses. Use the global fetch with no dispatcher, or load that code with world.import.",
  { about: "watched bodies" },
);

export interface DispatchOptions {
  readonly path: string;
  readonly query?: Record<string, string>;
  readonly method: string;
  readonly headers?: object | null;
  readonly body?: unknown;
  readonly upgrade?: string | null;
}

/**
 * undici's handlers have one of two sets of methods: the first up to its version 7, and the second from there on. Those
 * of the first return false to pause the response.
 */
export interface Handler {
  onConnect?(abort: (reason?: unknown) => void): void;
  onHeaders?(status: number, headers: Buffer[], resume: () => void, statusText: string): unknown;
  onData?(chunk: Buffer): unknown;
  onComplete?(trailers: Buffer[]): void;
  onError?(error: unknown): void;
  onUpgrade?(status: number, headers: Buffer[], socket: Duplex): void;
  onRequestUpgrade?(controller: object, status: number, headers: object, socket: Duplex): void;
  onRequestStart?(controller: object, context: object): void;
  onResponseStart?(controller: object, status: number, headers: object, statusText: string): void;
  onResponseData?(controller: object, chunk: Buffer): void;
  onResponseEnd?(controller: object, trailers: object): void;
  onResponseError?(controller: object, error: unknown): void;
}

/** They are an object, pairs, or a flat list of names and values. A value may be a list, or undefined. */
function headersOf({ headers }: DispatchOptions): Headers {
  const given = Object(headers);
  const list: unknown[] = Symbol.iterator in given ? [...given] : Object.entries(given);
  const flat = typeof list[0] === "string" ? list : list.flat();
  const result = new Headers();
  for (let index = 0; index < flat.length; index += 2) {
    for (const value of [flat[index + 1]].flat())
      if (value !== undefined) result.append(String(flat[index]), String(value ?? ""));
  }
  return result;
}

/** A request to a proxy has the whole URL as its path. */
function urlOf(origin: string, { path, query }: DispatchOptions): URL {
  const search = stringify(query);
  return new URL((path.startsWith("/") ? origin + path : path) + (search && `?${search}`));
}

function bytesOf(body: unknown): Promise<ArrayBuffer> {
  const isList = typeof body === "object" && Symbol.iterator in Object(body) && !ArrayBuffer.isView(body);
  const source = isForm(body) ? formText(body) : isList ? Readable.from(body as Iterable<unknown>) : body;
  return new Response(source as BodyInit).arrayBuffer();
}

type Head = Pick<Response, "status" | "statusText" | "headers">;

const rawOf = (headers: Headers): Buffer[] => [...headers].flat().map((text) => Buffer.from(text));

const lengthMismatch = (): Error =>
  Object.assign(new Error("Request body length does not match content-length header"), {
    name: "RequestContentLengthMismatchError",
    code: "UND_ERR_REQ_CONTENT_LENGTH_MISMATCH",
  });

/** It is also what the handler gets to abort and pause the request with. */
export class UndiciRequest {
  rawHeaders: Buffer[] = [];
  paused = false;
  readonly #aborter = new AbortController();
  readonly #handler: Handler;
  readonly #isOlder: boolean;
  readonly #ended: () => void;
  #hasEnded = false;
  #isUploading = false;
  #body: unknown;
  #resume: (() => void) | undefined;

  /** `ended` is called once the handler has been told the last of it. */
  constructor(handler: Handler, ended: () => void) {
    this.#handler = handler;
    this.#isOlder = handler.onRequestStart === undefined;
    this.#ended = ended;
  }

  get aborted(): boolean {
    return this.#aborter.signal.aborted;
  }

  get reason(): unknown {
    return this.#aborter.signal.reason;
  }

  abort(reason?: unknown): void {
    this.#aborter.abort(reason);
    this.resume();
    // The source of an upload may never end.
    if (this.#isUploading) this.#fail(this.reason);
  }

  pause(): void {
    this.paused = !this.aborted;
  }

  resume(): void {
    this.paused = false;
    this.#resume?.();
  }

  async send(owner: Owner, origin: string, options: DispatchOptions): Promise<void> {
    const handler = this.#handler;
    const { signal } = this.#aborter;
    const { method, body: source } = options;
    this.#body = source;
    // `fetch` records a timing for each request, and starts a timer in whichever run fills the buffer.
    performance.clearResourceTimings();
    try {
      const url = urlOf(origin, options);
      const isOwn = isOwnServer(url);
      if (options.upgrade && !isOwn) throw owner.refuseProtocol("a WebSocket");
      if (method === "CONNECT") throw owner.refuseProtocol("a tunnel through a proxy");
      this.#isOlder ? handler.onConnect?.((reason) => this.abort(reason)) : handler.onRequestStart?.(this, {});
      this.#isUploading = Symbol.asyncIterator in Object(source);
      if (this.#isUploading) signal.throwIfAborted();
      const headers = headersOf(options);
      const bytes = Buffer.from(await bytesOf(source));
      if (isOwn) {
        this.#isUploading = false;
        if (options.upgrade) headers.set("upgrade", options.upgrade);
        if (options.upgrade) headers.set("connection", "upgrade");
        const response = await askOwnServer(url, method, headers, bytes, signal);
        return response.socket
          ? this.#upgrade(response, response.socket)
          : await this.#read(response, response.message[Symbol.asyncIterator]());
      }
      const request = { method, url, headers, body: bodyText(bytes, headers) };
      const send = (): Promise<Response> => owner.intercepts.http.send(request, signal);
      if (this.#isUploading && bytes.length !== Number(headers.get("content-length") ?? bytes.length)) {
        // A retry of `fetch` finds its body used up. undici notices only when it has sent the request with none.
        if (bytes.length === 0) send().catch(() => {});
        return this.abort(lengthMismatch());
      }
      this.#isUploading = false;
      const response = await send();
      if (response.body) owner.caveat(UNWATCHED_BODY);
      const reader = response.body?.getReader();
      await this.#read(response, reader && { next: () => reader.read() as Promise<IteratorResult<Uint8Array>> });
    } catch (error) {
      // `fetch` puts its own TypeError around what a dispatcher reports.
      this.#fail(error instanceof TypeError && !this.aborted ? (error.cause ?? error) : error);
    }
  }

  async #read(head: Head, body: AsyncIterator<Uint8Array> | undefined): Promise<void> {
    const handler = this.#handler;
    this.#start(head);
    for (;;) {
      if (this.paused) await this.#resumed();
      const chunk = await body?.next();
      this.#aborter.signal.throwIfAborted();
      if (chunk === undefined || chunk.done) break;
      if (!this.#isOlder) handler.onResponseData?.(this, Buffer.from(chunk.value));
      else if (handler.onData?.(Buffer.from(chunk.value)) === false) this.pause();
    }
    this.#isOlder ? handler.onComplete?.([]) : handler.onResponseEnd?.(this, {});
    this.#hasEnded = true;
    this.#ended();
  }

  #upgrade({ status, headers }: Head, socket: Duplex): void {
    this.rawHeaders = rawOf(headers);
    if (this.#isOlder) this.#handler.onUpgrade?.(status, this.rawHeaders, socket);
    else this.#handler.onRequestUpgrade?.(this, status, Object.fromEntries(headers), socket);
    this.#hasEnded = true;
    this.#ended();
  }

  #start({ status, statusText, headers }: Head): void {
    const handler = this.#handler;
    this.rawHeaders = rawOf(headers);
    if (!this.#isOlder) handler.onResponseStart?.(this, status, Object.fromEntries(headers), statusText);
    else if (handler.onHeaders?.(status, this.rawHeaders, () => this.resume(), statusText) === false) this.pause();
  }

  #resumed(): Promise<void> {
    return new Promise((resolve) => {
      this.#resume = resolve;
    });
  }

  #fail(error: unknown): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    if (this.#isUploading && this.#body instanceof Readable) this.#body.destroy();
    this.#isOlder ? this.#handler.onError?.(error) : this.#handler.onResponseError?.(this, error);
    this.#ended();
  }
}
