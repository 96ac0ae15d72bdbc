// `spawnSync`, and so `execSync` and `execFileSync`. The parent stands still, so the whole command is within its step.
import { constants } from "node:os";
import { seen } from "../../../checker/caveat.ts";
import type { CommandResult } from "../../command-options.ts";
import { costOf } from "../../fault-levels.ts";
import type { ProgramSettings } from "../../options.ts";
import { MADE_UP } from "../../route.ts";
import type { Port } from "../port.ts";
import type { ReadCommand, SpawnOptions } from "./command-line.ts";
import { signalName } from "./process-table.ts";
import { type Behaviour, FAILURE } from "./simulated.ts";

type Outcome = Pick<CommandResult, "stdout" | "stderr" | "code"> & { readonly signal?: string };

/** What the native function returns. An outcome with a signal has timed out. */
export function syncResult({ stdio }: SpawnOptions, { stdout = "", stderr = "", code, signal }: Outcome): object {
  const output = (stdio as { type: string }[]).map(({ type }, fd) =>
    fd > 0 && type === "pipe" ? Buffer.from([stdout, stderr][fd - 1] ?? "") : null,
  );
  return { ...(signal && { error: -constants.errno.ETIMEDOUT }), status: code ?? null, signal: signal ?? null, output };
}

/** Returns how it ends. `leaveRunning` is called for work that outlives its shell, with the signal of a timeout. */
export function runSync(
  port: Port,
  settings: ProgramSettings,
  command: ReadCommand & Pick<SpawnOptions, "timeout" | "killSignal">,
  behaviour: Behaviour,
  leaveRunning: (signal?: string) => void,
): Outcome {
  const { name, underShell, background, timeout = 0, killSignal = 0 } = command;
  if (background === "redirected") {
    leaveRunning();
    return { code: 0 };
  }
  const moments = behaviour.effect ? [" before its effect", " after its effect"] : [""];
  const timeouts = timeout > 0 ? (underShell ? [""] : moments).map((moment) => `times out${moment}`) : [];
  const values = ["succeeds", ...moments.map((moment) => `fails${moment}`), ...timeouts];
  const cost = costOf(settings, "error");
  const value = values[cost ? port.choose(name, values, cost) : 0] as string;
  const signal = timeouts.includes(value) ? signalName(killSignal) || "SIGTERM" : undefined;
  if (value !== "succeeds") port.faults.sawBadAnswer(true);
  else if (behaviour.isMadeUp) port.caveat(seen(MADE_UP));
  if (signal && underShell) leaveRunning(signal);
  else if (behaviour.effect && !value.endsWith(moments[0] as string)) {
    port.commit(name);
    port.tell(`${JSON.stringify(name)} takes effect`, "command");
  }
  return value === "succeeds" ? behaviour : signal ? { signal } : FAILURE;
}
