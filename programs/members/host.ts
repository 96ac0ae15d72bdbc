import { InputError } from "../../checker/errors.ts";
import type { Client } from "../provider/client.ts";
import type { HttpService } from "../provider/http.ts";
import type { Offer } from "../scheduler/steps.ts";
import type { Survey } from "../scheduler/survey.ts";
import type { World } from "../world.ts";
import { nonEmpty } from "./arguments.ts";

/** What a world needs of its execution. */
export interface Host {
  readonly client: Client;
  readonly durable: Map<string, unknown>;
  readonly survey: Survey;
  readonly http: HttpService;
  readonly chance: { readonly uuids: ReadonlySet<string> };
  /** The operations that `world.dispatch` has named. */
  readonly announced: Set<string>;
  /** Refuses a call from outside the execution. False once the program is spinning without ever waiting. */
  admit(): boolean;
  /** Ends the check with this error, whatever the program catches. */
  misuse(error: unknown): void;
  choose(offers: readonly Offer[]): void;
  keep(value: unknown): void;
  useLane(lane: string): void;
  /** Adds a clause to the bounds of a proof. */
  note(bound: string): void;
}

/** What a program that has been stopped gets in place of an answer. */
export const never = <T>(): Promise<T> => new Promise(() => {});

/** Runs one member of the world, unless the program has been stopped. Bad arguments end the check. */
export function guard<T>(host: Host, member: keyof World, name: string, action: () => T): T | undefined {
  try {
    if (!host.admit()) return undefined;
    nonEmpty("The first argument", name);
    return action();
  } catch (cause) {
    if (!(cause instanceof InputError)) throw cause;
    const error = new InputError(`In world.${member}(): ${cause.message}`);
    host.misuse(error);
    throw error;
  }
}
