import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { nodeFlags, nodeWords } from "../node-flags.ts";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const bin = join(root, "dist/cli/bin.js");

/** A folder with these files, removed when the test ends. It has no package.json and no node_modules. */
export function folder(files = {}) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "stopcheck-")));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), text);
  }
  return path;
}

export function start(cwd, file, args, env = {}) {
  const { PATH, TEST_SEED } = process.env;
  const child = spawn(file, args, { cwd, stdio: ["ignore", "pipe", "pipe"], env: { PATH, TEST_SEED, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  return { child, done: new Promise((resolve) => child.on("close", (code) => resolve({ code, ...output }))) };
}

export const node = (cwd, args, env = {}) => start(cwd, process.execPath, [...nodeFlags, ...args], env);

export const cli = (cwd, ...args) => node(cwd, [bin, ...args]).done;

/** Runs a command line in a real shell, with `stopcheck` on its path. */
export const paste = (cwd, line, { shell = "bash", env = {} } = {}) =>
  start(cwd, shell, ["-c", `stopcheck() { "$NODE" ${nodeWords} "$BIN" "$@"; }; ${line}`], {
    NODE: process.execPath,
    BIN: bin,
    ...env,
  }).done;

/** bash, and the strictly POSIX dash wherever it is installed, as it is on Debian, Ubuntu and macOS. */
export const shells = ["bash", ...(existsSync("/bin/dash") ? ["/bin/dash"] : [])];

/** The text of a suite file. `system` and `list` are expressions. */
export const suiteFile = (name, system, list, extra = "") => `
import { agentModel, always, eventually, policies, program, properties, sometimes, statecharts, suite } from "stopcheck";
${extra}
export default suite({ name: ${JSON.stringify(name)}, system: ${system}, properties: [${list}] });
`;

export const localModel = (policy) => `agentModel({ policy: policies.${policy}, provider: "local" })`;
export const honest = 'properties["honest-status"]';
