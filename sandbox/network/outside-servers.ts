// A server that listens in this thread, outside the run, never gets the run's requests: the simulated provider answers
// them. Its handlers would go unchecked while everything holds.
import { hostname, networkInterfaces } from "node:os";
import { resolve } from "node:path";
import { InputError } from "../../checker/support/errors.ts";
import { memo } from "../../checker/support/memo.ts";
import { here } from "../call-sites.ts";
import { asHost } from "../owner.ts";
import { isLoopback } from "./addresses.ts";

interface Handle {
  readonly type: string;
  /** For a pipe, its path. */
  readonly localEndpoint?: { readonly port: number } | string | null;
  readonly remoteEndpoint?: unknown;
}

/** Node's report has every socket, also one that is unref'd or older than stopcheck. It takes about 10 ms. */
function listeners(): Handle[] {
  const report: NodeJS.ProcessReport & { excludeNetwork?: boolean } = process.report;
  const { excludeNetwork = false } = report;
  // Otherwise it looks up the name of each address.
  report.excludeNetwork = true;
  const { libuv } = report.getReport() as { libuv: Handle[] };
  report.excludeNetwork = excludeNetwork;
  return libuv.filter(({ type, remoteEndpoint }) => ["tcp", "pipe"].includes(type) && !remoteEndpoint);
}

function isThisMachine(host: string): boolean {
  const addresses = Object.values(networkInterfaces()).flatMap((each = []) => each.map(({ address }) => address));
  return isLoopback(host) || [hostname().toLowerCase(), ...addresses].includes(host);
}

/** The address in words if a server of this thread listens there, and otherwise empty. */
function takenAddress(target: URL | string): string {
  if (typeof target === "string") {
    const isThere = ({ localEndpoint: path }: Handle): boolean =>
      typeof path === "string" && resolve(path) === resolve(target);
    return listeners().some(isThere) ? `the socket ${target}` : "";
  }
  const port = Number(target.port || (target.protocol === "https:" ? 443 : 80));
  const isThere = ({ localEndpoint }: Handle): boolean => Object(localEndpoint).port === port;
  return isThisMachine(target.hostname.replace(/^\[|\]$/g, "")) && listeners().some(isThere) ? `port ${port}` : "";
}

/** For one session. */
export class OutsideServers {
  readonly #taken = new Map<string, string>();

  /** Throws if a server of this thread listens at this URL, or at this path of a socket. */
  refuse(target: URL | string): void {
    const key = typeof target === "string" ? target : target.origin;
    const address = memo(this.#taken, key, () => asHost(() => takenAddress(target)));
    if (address === "") return;
    throw new InputError(
      `The program sent a request${here()} to ${address}, where a server listens outside the run. A run's requests never reach it, so its code would not be checked. Start that server within the program's function, as with world.start.`,
    );
  }
}
