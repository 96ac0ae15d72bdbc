import { createHash } from "node:crypto";
import { asHost } from "../../process/owner.ts";
import type { Secrets } from "../../process/secrets.ts";
import type { HttpRequest } from "../../route.ts";

const LONGEST_ID = 100;

const digest = (text: string): string => asHost(() => createHash("sha256").update(text).digest("hex").slice(0, 12));

function shortened(target: string, body: string): string {
  const id = `${target}${body && ` ${body}`}`;
  return id.length <= LONGEST_ID && !/\p{Cc}/u.test(id) ? id : `${target.slice(0, LONGEST_ID)} #${digest(id)}`;
}

/** Makes the IDs of the operations that the `route` option does not name, for one session. */
export class OperationIds {
  readonly #secrets: Secrets;
  /** By the ID with nothing hidden, which saved files of the first release have, and programs may report on. */
  readonly #current = new Map<string, string>();

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  /**
   * The method, URL and body, and never the key, which would hide the duplicates that a fresh key causes. An ID goes into
   * step names, so the query is a digest, and the values of variables and headers are left out.
   */
  of({ method, url, body, headers }: HttpRequest): string {
    const plain = shortened(`${method} ${url.href}`, body);
    let id = this.#current.get(plain);
    if (id !== undefined) return id;
    const secrets = this.#secrets;
    const query = url.search + url.hash;
    const target = `${method} ${url.origin}${url.pathname}`;
    const [shown, shownBody] = [secrets.hide(target, [headers]), secrets.hide(body, [headers])];
    // Two requests that differ only in a hidden header's value are still two operations.
    const hidesHeader = shown + shownBody !== secrets.hideVariables(target) + secrets.hideVariables(body);
    const hidden = query + (hidesHeader ? target + body : "");
    id = shortened(`${shown}${hidden && `?…${digest(secrets.hideVariables(hidden))}`}`, shownBody);
    this.#current.set(plain, id);
    return id;
  }

  current(id: string): string {
    return this.#current.get(id) ?? id;
  }
}
