import { spawn } from "node:child_process";
import { once } from "node:events";
import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** Starts an agent through a launcher, and kills what it started at the stop. */
async function launch({ signal }: World, killsGroup: boolean): Promise<void> {
  signal.throwIfAborted();
  const launcher = spawn("sh", ["-c", "cd agent && ./serve"], { stdio: "ignore", detached: killsGroup });
  const stop = (): boolean => (killsGroup ? process.kill(-Number(launcher.pid), "SIGKILL") : launcher.kill("SIGKILL"));
  signal.addEventListener("abort", stop);
  await once(launcher, "exit");
  signal.removeEventListener("abort", stop);
}

/** The stop kills a launcher, and the program that it launched lives on. */
export default fieldCase({
  name: "launcher-killed",
  report: "agentclientprotocol/rust-sdk#249",
  property: "no-orphans",
  options: {},
  faulty: (world) => launch(world, false),
  repaired: (world) => launch(world, true),
});
