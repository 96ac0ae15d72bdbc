/** Few tests run long enough to repay V8's optimising compiler, and its threads would take time from the other tests. */
export const v8Flags = [
  process.version.startsWith("v20.") ? "--interrupt-budget=1000000" : "--invocation-count-for-turbofan=30000",
  "--single-threaded-gc",
];
