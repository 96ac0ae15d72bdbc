import { relative, sep } from "node:path";
import { ownCaller } from "./call-sites.ts";

/** More than these would bury the error that they may explain. */
const MAX_NAMED = 5;

/** What one execution looked for, and would have found outside a run. */
export class Withheld {
  /** The latest comes last. Each has whether the user's own code read it. */
  readonly #variables = new Map<string, boolean>();
  #file: string | undefined;

  variable(name: string): void {
    const own = this.#variables.get(name) || ownCaller() !== undefined;
    this.#variables.delete(name);
    this.#variables.set(name, own);
  }

  file(path: string): void {
    this.#file = relative(".", path).split(sep).join("/");
  }

  /** Sentences to follow the message of an error. They hold no value. */
  get advice(): string {
    const names = [...this.#variables]
      .sort(([, a], [, b]) => Number(a) - Number(b))
      .slice(-MAX_NAMED)
      .map(([name]) => name)
      .reverse();
    const fields = names.map((name) => `${/^[A-Z_]\w*$/i.test(name) ? name : JSON.stringify(name)}: "placeholder"`);
    const [is, it] = names.length === 1 ? ["is", "it"] : ["are", "them"];
    return [
      names.length > 0 &&
        ` Before that it read ${names.join(", ")}, which ${is} set outside the run and not within it. If it needs ${it}, add the option env: { ${fields.join(", ")} }.`,
      this.#file &&
        ` It looked for ${this.#file}, which a run does not get from the real disk. If it needs that, add the option files: { ${JSON.stringify(this.#file)}: "NAME=placeholder" }.`,
    ]
      .filter(Boolean)
      .join("");
  }
}
