import { spawn } from "node:child_process";
import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** Runs an agent's worker until it exits or is told to stop. */
function supervise({ signal }: World, waitsForExit: boolean): Promise<string> {
  signal.throwIfAborted();
  return new Promise((resolve) => {
    const worker = spawn("worker", ["--task", "7"], { stdio: "ignore" });
    let grace: NodeJS.Timeout | undefined;
    const stop = (): void => {
      worker.kill("SIGTERM");
      if (waitsForExit) grace = setTimeout(() => worker.kill("SIGKILL"), 5000);
      else resolve("stopped");
    };
    signal.addEventListener("abort", stop);
    worker.on("exit", () => {
      clearTimeout(grace);
      signal.removeEventListener("abort", stop);
      resolve("exited");
    });
  });
}

/** The stop sends SIGTERM and reports success. Nothing follows if the command goes on. */
export default fieldCase({
  name: "sigterm-and-done",
  report: "paperclipai/paperclip#1403",
  property: "no-orphans",
  options: {},
  faulty: (world) => supervise(world, false),
  repaired: (world) => supervise(world, true),
});
