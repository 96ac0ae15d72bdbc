import { join } from "node:path";

/** For each process of Node that a test runs in or starts. */
export const nodeFlags = [
  // Few tests run long enough to repay V8's optimising compiler, and its threads would take time from the other tests.
  process.version.startsWith("v20.") ? "--interrupt-budget=1000000" : "--invocation-count-for-turbofan=30000",
  "--single-threaded-gc",
  `--require=${join(import.meta.dirname, "seeds.cjs")}`,
];

/** The same, for a shell. */
export const nodeWords = nodeFlags.map((flag) => `'${flag}'`).join(" ");
