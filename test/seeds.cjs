// A check with no seed picks one with `randomInt`. In a test, and in the processes that it starts, that follows from `TEST_SEED`.
const crypto = require("node:crypto");

const { randomInt } = crypto;
let [seed, draws] = [undefined, 0];

crypto.randomInt = (...args) => {
  if (args.length > 1) return randomInt(...args);
  if (seed !== process.env.TEST_SEED) [seed, draws] = [process.env.TEST_SEED, 0];
  return crypto.createHash("sha256").update(`${seed} ${draws++}`).digest().readUIntBE(0, 6) % args[0];
};
require("node:module").syncBuiltinESMExports();
