// In a test, and in the processes that it starts, the seeds that `pickSeed` draws follow from `TEST_SEED`.
const crypto = require("node:crypto");

const { randomInt } = crypto;
let [seed, draws] = [undefined, 0];

crypto.randomInt = (...args) => {
  if (!new Error().stack.includes("pickSeed")) return randomInt(...args);
  if (seed !== process.env.TEST_SEED) [seed, draws] = [process.env.TEST_SEED, 0];
  return crypto.createHash("sha256").update(`${seed} ${draws++}`).digest().readUIntBE(0, 6) % args[0];
};
require("node:module").syncBuiltinESMExports();
