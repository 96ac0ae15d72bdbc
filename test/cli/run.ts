import { Readable } from "node:stream";
import { vi } from "vitest";
import { bin } from "../runner/support.ts";

let calls = 0;

/** Returns a function that removes the listeners that have been added since. */
function keepListeners(emitter, event) {
  const before = emitter.listeners(event);
  return () => {
    for (const listener of emitter.listeners(event)) if (!before.includes(listener)) emitter.off(event, listener);
  };
}

/**
 * Runs the built command line in a folder, within this process, which saves loading it again. Use `cli` of
 * runner/support.ts for signals, pipes and what the checked code prints, and to load a file again that has changed.
 */
export async function stopcheck(cwd: string, args: string[], input = "", variables = {}) {
  const { argv } = process;
  const env = { ...process.env };
  const home = process.cwd();
  const output = { stdout: "", stderr: "" };
  const removers = [
    ...["uncaughtException", "beforeExit"].map((event) => keepListeners(process, event)),
    ...[process.stdout, process.stderr].map((stream) => keepListeners(stream, "error")),
  ];
  const spies = Object.keys(output).map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text, done) => {
      output[name] += text;
      done?.();
      return true;
    }),
  );
  spies.push(vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from(input)])));
  const exited = new Promise((resolve) => spies.push(vi.spyOn(process, "exit").mockImplementation(resolve)));
  // As in `cli`, printed commands and colours do not depend on what started the tests.
  for (const name of ["npm_config_user_agent", "npm_execpath", "FORCE_COLOR", "GITHUB_ACTIONS"])
    delete process.env[name];
  Object.assign(process.env, variables);
  process.chdir(cwd);
  process.argv = [process.execPath, bin, ...args];
  try {
    await import(`${bin}?call=${++calls}`);
    return { code: (await exited) ?? 0, ...output };
  } finally {
    Object.assign(process, { argv, exitCode: undefined });
    for (const name of Object.keys(variables)) delete process.env[name];
    Object.assign(process.env, env);
    process.chdir(home);
    for (const spy of spies) spy.mockRestore();
    for (const remove of removers) remove();
  }
}
