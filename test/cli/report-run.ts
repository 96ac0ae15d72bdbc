import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const bin = fileURLToPath(new URL("../../dist/cli/bin.js", import.meta.url));

/** Runs the built command line in a folder. */
export function stopcheck(cwd: string, args: string[], input = "") {
  return spawnSync(process.execPath, [bin, ...args], { cwd, input, encoding: "utf8", maxBuffer: 2 ** 26 });
}
