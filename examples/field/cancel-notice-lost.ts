import { setTimeout as sleep } from "node:timers/promises";
import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

interface Job {
  /** Stored in the database. */
  cancelledInRow: boolean;
  /** Kept in the worker's memory. */
  noticeHeard: boolean;
}

/** The run ends when the job does, or five seconds after the job was cancelled. */
async function runJob(world: World, shouldStop: (job: Job) => boolean): Promise<void> {
  world.signal.throwIfAborted();
  const job: Job = { cancelledInRow: false, noticeHeard: false };
  const worker = sleep(60_000).then(() => shouldStop(job) || world.effect("publish-report"));
  const cancelled = new Promise((resolve) => world.signal.addEventListener("abort", resolve)).then(() => {
    job.cancelledInRow = true;
    world.send("cancel notice", () => {
      job.noticeHeard = true;
    });
    return sleep(5000);
  });
  await Promise.race([worker, cancelled]);
}

/** The worker relies on a notice that can be lost. The repair also reads the job's row as it commits. */
export default fieldCase({
  name: "cancel-notice-lost",
  report: "riverqueue/river#1358",
  property: "no-orphans",
  // With no early timers, a notice that is not lost comes within the five seconds.
  options: { drop: 1, timeouts: 0 },
  faulty: (world) => runJob(world, (job) => job.noticeHeard),
  repaired: (world) => runJob(world, (job) => job.noticeHeard || job.cancelledInRow),
});
