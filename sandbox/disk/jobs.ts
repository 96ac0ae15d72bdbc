// From Node 26 on, some asynchronous file calls are one native job: an object that is constructed and then run.
import { constants } from "node:fs";
import type { Seal } from "../owner.ts";
import { replace } from "../substitute.ts";
import { onDisk, pathText, sealOfCaller } from "./access.ts";
import { bytesOf, type Files, nativeCalls, withOpen } from "./calls.ts";
import { writeTo } from "./descriptors.ts";
import { settleLater } from "./timing.ts";
import { Writing } from "./writes.ts";

interface Job {
  ondone(error: unknown, result?: unknown, fd?: number): void;
  run(...args: unknown[]): unknown;
}

/** What each does with the arguments of its constructor. */
export const JOBS: Readonly<Record<string, (files: Files, ...args: never[]) => unknown>> = {
  ReadFileJob: (files, path: string, flags = constants.O_RDONLY) =>
    withOpen(files, path, [flags], (fd) => files.descriptors.readRest(fd)),
  WriteFileJob: (files, path: string, flags: number, mode: number, data: ArrayBufferView) =>
    withOpen(files, path, [flags, mode], (fd) => void files.descriptors.write(fd, bytesOf(data))),
  CpDirJob: (files, ...args) => nativeCalls.cpSyncCopyDir?.run(files, ...args),
};

function start(seal: Seal, name: string, job: Job, [first, ...rest]: readonly unknown[]): void {
  const path = pathText(first as string);
  const args = [path, ...rest] as never[];
  const changes = name !== "ReadFileJob";
  const run = (): unknown =>
    onDisk(seal, { syscall: "open", paths: [path], changes }, (files) => JOBS[name]?.(files, ...args));
  const change = name === "CpDirJob" ? writeTo(pathText(rest[0] as string), 0) : writeTo(path, Number(rest[0]));
  const doing = changes ? new Writing(seal, change).later(run) : undefined;
  settleLater(
    seal,
    { name: "open", path, does: changes ? "changes" : "reads" },
    () => (doing ? doing(run) : run()),
    (error, result) => (result === undefined ? job.ondone(error) : job.ondone(error, result, -1)),
  );
}

export function interceptJob(binding: Record<string, unknown>, name: string): void {
  const Real = binding[name] as new (...args: unknown[]) => Job;
  const construct = (_: unknown, args: unknown[]): Job => {
    const seal = sealOfCaller();
    const job: Job = seal ? { ondone() {}, run: () => start(seal, name, job, args) } : new Real(...args);
    return job;
  };
  replace(binding, name, new Proxy(Real, { construct }));
  // The callback forms took the real class at start-up. Of its arguments, only the path comes by here.
  const { run }: Job = Real.prototype;
  replace(Real.prototype, "run", function (this: Job, ...args: unknown[]): unknown {
    const seal = sealOfCaller();
    if (seal === undefined) return run.apply(this, args);
    if (name === "ReadFileJob") return start(seal, name, this, args);
    return seal.owner.refuse(
      "wrote a file through a copy of fs.writeFile that was taken before stopcheck loaded",
      "Import stopcheck first, or load that code with world.import.",
    );
  });
}
