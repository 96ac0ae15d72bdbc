// A module that calls `process.on("SIGTERM", …)` as it loads does so in each run, and the listener would keep that run
// in memory. So the listeners that the user's code has added are removed before the next. A package's are its own.
import { callingFile, here } from "./call-sites.ts";
import { currentOwner } from "./owner.ts";
import { beforeEachRun } from "./resets.ts";

type Listener = (...args: unknown[]) => void;

const emitter: NodeJS.EventEmitter = process;
const added: [event: string | symbol, listener: Listener][] = [];
let watching = false;

export function watchProcessListeners(): void {
  if (watching) return;
  watching = true;
  emitter.on("newListener", (event: string | symbol, listener: Listener) => {
    const owner = currentOwner();
    if (!owner || callingFile(emitter.on).includes("node_modules")) return;
    added.push([event, listener]);
    if (event === "beforeExit")
      owner.guess(
        `The program listens for "beforeExit"${here()}, which has no effect here. Call the listener at the end of the program's function.`,
      );
  });
  beforeEachRun(() => {
    for (const [event, listener] of added.splice(0)) emitter.removeListener(event, listener);
  });
}
