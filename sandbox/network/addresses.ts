import { resolve } from "node:path";

/** Where a server listens, or where a socket connects to. */
export interface Address {
  readonly host?: string | undefined;
  readonly port?: number | string | undefined;
  /** That of a Unix socket. */
  readonly path?: string | undefined;
}

export const isLoopback = (host = "localhost"): boolean =>
  /^\[?(127\.[\d.]+|0\.0\.0\.0|::1?|::ffff:7f[\da-f:]+|(.+\.)?localhost\.?)\]?$/i.test(host);

/** Equal for the addresses at which one server would be reached. Undefined for another machine. */
export function keyOf({ host, port, path }: Address): string | undefined {
  if (path) return resolve(path);
  return isLoopback(host || undefined) ? `port ${Number(port)}` : undefined;
}

export const addressOf = ({ hostname, port, protocol }: URL): Address => ({
  host: hostname.replace(/^\[|\]$/g, ""),
  port: port || (/s:$/.test(protocol) && protocol !== "ws:" ? 443 : 80),
});

/** The arguments of `connect` or `listen`, in any of their forms. */
export function readArguments<Options extends Address>(given: readonly unknown[]): [Options, (() => void) | undefined] {
  const args = given.flat();
  const [first, second] = args;
  const isPath = typeof first === "string" && !/^\d+$/.test(first);
  const byPosition = isPath
    ? { path: first }
    : { port: Object(first) === first ? undefined : first, host: typeof second === "string" ? second : undefined };
  const options = Object.assign({}, byPosition, ...args.filter((arg) => typeof arg === "object"));
  return [options, args.find((arg) => typeof arg === "function") as (() => void) | undefined];
}
