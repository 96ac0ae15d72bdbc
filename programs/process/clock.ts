import { ownCaller } from "../../sandbox/call-sites.ts";
import { fileOf, notePlace } from "../../sandbox/own-code.ts";
import { EPOCH } from "../../sandbox/time/clocks.ts";
import { START } from "../seam.ts";
import type { ProcessCore, Supervisor } from "./supervisor.ts";

/** The clocks of one process. They read what the environment says, and it learns who has looked at them. */
export class Clock {
  /** Milliseconds since the run began. */
  now = 0;
  /** The date at which it began. */
  epoch = EPOCH;
  readonly #process: ProcessCore;
  readonly #supervisor: Supervisor;
  #reader: "library" | "user" | undefined;

  constructor(process: ProcessCore, supervisor: Supervisor) {
    this.#process = process;
    this.#supervisor = supervisor;
  }

  elapsed(): number {
    return this.#read(this.#reader === "user" || ownCaller() !== undefined);
  }

  date(): number {
    const place = ownCaller();
    if (place) this.#process.application.readsDate(fileOf(place));
    return Math.floor(this.epoch + this.#read(place !== undefined));
  }

  #read(byUser: boolean): number {
    this.#supervisor.readClock(this.now);
    const reader = this.#reader === "user" || byUser ? "user" : "library";
    if (reader !== this.#reader) {
      this.#reader = reader;
      this.#process.submit({ type: "read-clock", own: reader === "user" });
      if (reader === "user") this.#process.submit({ type: "inspect", wait: START });
    }
    notePlace();
    return this.now;
  }
}
