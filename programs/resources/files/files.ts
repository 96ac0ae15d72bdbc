// The run's disk as a resource. The sandbox keeps the files. This makes steps of its asynchronous calls, puts its changes
// in the ledger and the view, and decides what a crash leaves of the last write.
import { resolve } from "node:path";
import { bound } from "../../../checker/caveat.ts";
import { memo } from "../../../checker/support/memo.ts";
import { givenFiles } from "../../../sandbox/disk/given.ts";
import type { Change, KnownFile, RunFiles, Write } from "../../../sandbox/owner.ts";
import type { ProgramSettings } from "../../options.ts";
import { ON_DISK, type ProcessRequest } from "../../seam.ts";
import type { Attachment, Port, Resource } from "../port.ts";
import { Paths, withoutGenerated } from "./paths.ts";
import { type ShownFile, shownFile, snapshotOf } from "./snapshot.ts";

/** The label of the choice at a crash. It is part of a step's name, as are its values. */
export const LAST_WRITE = "the last write";
/** The share of its bytes that each value leaves. */
const LEFT = { "is whole": 1, "is cut in half": 0.5, "is cut to nothing": 0 };

function recorded(port: Port, call: string): Write {
  let continues = false;
  let deferred: { readonly afterCancel: boolean } | undefined;
  const dispatch = (): void => {
    port.record({ type: "dispatch", call, kind: "file", statusless: true, hasEffect: true, continues });
    port.tell(`${continues ? "goes on" : "begins"} to ${call}`, "agent", { subject: call, role: "attempt" });
    [continues, deferred] = [true, undefined];
  };
  return {
    dispatch,
    defer() {
      deferred = { afterCancel: port.process.cancel.isInLedger };
    },
    commit(times) {
      // A call that was made before the cancel must not be recorded as one after it.
      if (deferred && deferred.afterCancel === port.process.cancel.isInLedger) dispatch();
      port.record({ type: "commit", call, effect: true, times });
    },
  };
}

function dispatchesEffect(request: ProcessRequest): boolean {
  if (request.type !== "record") return request.type === "dispatch" && request.effect !== false;
  return request.fact.type === "dispatch" && (request.fact.hasEffect ?? !request.fact.statusless);
}

/** By name in the `files` option. */
function shownAsGiven(settings: ProgramSettings, paths: Paths): Map<string, ShownFile> {
  return new Map(givenFiles(settings).map(({ name, path, content }) => [name, shownFile(paths.key(path), content)]));
}

function attach(port: Port, paths: Paths, given: ReadonlyMap<string, ShownFile>): Attachment {
  // A package outlives the execution, and may keep a queue that waits for a call. So a call that is cut off is still finished.
  const unfinished = new Set<() => void>();
  let crashedInCall = false;

  const later = (label: string, path: string, story: string, then: () => void): void => {
    unfinished.add(then);
    if (port.process.closed) return;
    // A logger's steps, in every order with the rest of the run, would leave no proof possible.
    const quick = paths.isRecord(resolve(path));
    if (quick) port.caveat(bound("quick-records", "a call on a record that is overtaken counts as a fault"));
    const way = { step: { actor: "disk", action: "resume", label }, fair: true, kind: ON_DISK, quick };
    const take = (): void => {
      unfinished.delete(then);
      then();
    };
    port.offer({ ways: [way], awaited: { kind: "disk", text: `the disk's ${label}` } }, take, {
      // A path may have random parts, so it is in the story, and in no step's name.
      story: () => ({ texts: [port.withoutValues(story)] }),
    });
  };

  const names = new Map<string, string>();
  const nameOf = (path: string): string =>
    memo(names, path, () => paths.name(path, (text) => port.withoutValues(text)));

  const begin = (change: Change): Write | undefined => {
    const path = change.paths.map((each) => resolve(each)).find((each) => !paths.isRecord(each));
    return path === undefined || port.process.closed ? undefined : recorded(port, `${change.verb} ${nameOf(path)}`);
  };

  const shown = new Map<KnownFile, ShownFile>();
  const show = (file: KnownFile): ShownFile => {
    const key = paths.key(file.path);
    // A package may number its temporary files across runs, which must not make two runs differ.
    return given.get(file.given ?? "") ?? shownFile(key, file.content, file.byPackage ? withoutGenerated(key) : key);
  };
  let disk: RunFiles | undefined;
  /** The last write that has been committed, and the last that a dispatch or a crash has followed. */
  let [latest, safe, beforeStep]: RunFiles["cutLastWrite"][] = [];
  /** Whether the run has ended in the step under way. */
  let hasEnded = false;

  const changed = (files: RunFiles): void => {
    if (port.process.closed) return;
    [disk, latest] = [files, files.cutLastWrite];
    port.show("files", snapshotOf(files.list().map((file) => memo(shown, file, () => show(file)))));
  };

  const crash = (): void => {
    crashedInCall ||= unfinished.size > 0;
    const cut = disk?.cutLastWrite;
    if (disk === undefined || cut === undefined || cut === safe) return;
    safe = cut;
    const share = Object.values(LEFT)[port.choose(LAST_WRITE, Object.keys(LEFT))] ?? 1;
    if (share === 1) return;
    cut(share);
    changed(disk);
  };

  return {
    services: { disk: { later, begin, changed }, unfinished },
    beforeRequest(request) {
      if (dispatchesEffect(request)) safe = latest;
      hasEnded ||= request.type === "record" && request.fact.type === "end";
    },
    afterStep() {
      if (hasEnded && latest && latest !== beforeStep && latest !== safe)
        port.process.submit({ type: "allow-late-crash" });
      hasEnded = false;
    },
    beforeWake({ type }) {
      beforeStep = latest;
      if (type === "crash") crash();
    },
    whyStuck: () =>
      crashedInCall
        ? "is left waiting after a crash has cut off a call on the disk, perhaps by a package that keeps a queue and is not loaded again"
        : undefined,
  };
}

export const files: Resource = {
  shows: (settings) => ({ files: snapshotOf([...shownAsGiven(settings, new Paths(settings)).values()]) }),
  open(settings) {
    const paths = new Paths(settings);
    const given = shownAsGiven(settings, paths);
    return (port) => attach(port, paths, given);
  },
};
