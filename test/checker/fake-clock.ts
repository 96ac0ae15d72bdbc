import { afterEach, beforeEach } from "vitest";
import { clock } from "../../checker/search/deadline.ts";

export const reason = "The search used up its share of the time limit of 100 seconds.";

/** Gives each test of the file a clock for time limits that starts at 0, and moves only when the test sets `time`. */
export function fakeClock() {
  const { now } = clock;
  const fake = { time: 0 };
  beforeEach(() => {
    fake.time = 0;
    clock.now = () => fake.time;
  });
  afterEach(() => {
    clock.now = now;
  });
  return fake;
}
