// Takes a request of `fetch` or undici to one of the run's own servers, through Node's client and a socket in memory.
import { type IncomingMessage, request } from "node:http";
import type { Duplex } from "node:stream";
import { currentOwner } from "../owner.ts";
import { addressOf } from "./addresses.ts";

export function isOwnServer(url: string | URL): boolean {
  const parsed = /localhost|\/\/(127|0)\.|\[::/i.test(String(url)) && URL.canParse(url) && new URL(url);
  return parsed && currentOwner()?.intercepts.sockets.serves(addressOf(parsed)) === true;
}

export interface OwnResponse {
  readonly status: number;
  readonly statusText: string;
  readonly headers: Headers;
  readonly message: IncomingMessage;
  /** Set if the server has switched protocols. */
  readonly socket?: Duplex;
}

export function askOwnServer(
  url: URL,
  method: string,
  headers: Headers,
  body: Buffer,
  signal: AbortSignal,
): Promise<OwnResponse> {
  return new Promise((resolve, reject) => {
    const answered = (message: IncomingMessage, socket?: Duplex, rest?: Buffer): void => {
      const { statusCode: status = 0, statusMessage: statusText = "", headersDistinct } = message;
      const pairs = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
        values.map((value): [string, string] => [name, value]),
      );
      if (rest?.length) socket?.unshift(rest);
      resolve({ status, statusText, headers: new Headers(pairs), message, socket });
    };
    const all = { host: url.host, ...Object.fromEntries(headers) };
    request({ ...addressOf(url), path: url.pathname + url.search, method, headers: all, signal })
      .on("response", answered)
      .on("upgrade", answered)
      .on("error", reject)
      .end(body.length > 0 ? body : undefined);
  });
}
