// The yardstick of the exhaustive searches. Needs `spin` and `gcc` on the PATH.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { path } from "./built.ts";
import type { Measurement } from "./two-phase-case.ts";

export type Measure = () => Measurement & { readonly transitions?: number };

/** The same, timed as a whole process. */
export function fromOutside(measure: Measure): Measure {
  return () => {
    const start = performance.now();
    return { ...measure(), seconds: (performance.now() - start) / 1000 };
  };
}

/** SPIN's verifier for TwoPhase with this many resource managers. */
export function spin(count: number): Measure {
  const cwd = mkdtempSync(join(tmpdir(), "stopcheck-spin-"));
  process.on("exit", () => rmSync(cwd, { recursive: true, force: true }));
  try {
    execFileSync("spin", [`-DN=${count}`, "-a", path("two-phase.pml")], { cwd });
    execFileSync("gcc", ["-O2", "-DSAFETY", "-DNOREDUCE", "-w", "-o", "pan", "pan.c"], { cwd });
  } catch (error) {
    if (Object(error).code !== "ENOENT") throw error;
    console.error("This benchmark needs spin and gcc. On Debian: apt-get install spin gcc");
    process.exit(1);
  }
  return () => {
    const output = execFileSync("./pan", { cwd, encoding: "utf8" });
    const figure = (pattern: RegExp): number => Number(pattern.exec(output)?.[1]);
    return {
      seconds: figure(/elapsed time (\S+)/),
      states: figure(/(\S+) states, stored/),
      transitions: figure(/(\S+) transitions/),
      megabytes: figure(/(\S+)\s+total actual memory/),
    };
  };
}
