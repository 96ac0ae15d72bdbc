import { beforeEach } from "vitest";

// What a test draws depends on its name alone, and not on the tests that ran before it.
beforeEach(({ task }) => {
  process.env.TEST_SEED = `${process.env.STOPCHECK_TEST_SEED ?? ""} ${task.name}`;
});
