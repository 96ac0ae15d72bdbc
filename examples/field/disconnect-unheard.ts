import { createServer } from "node:http";
import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

async function turn({ call }: World, signal: AbortSignal): Promise<void> {
  for (const tool of ["search", "send-email"]) await call(tool, { signal });
}

/** A chat server, and a user who may close the tab. */
async function chat(world: World, hearsDisconnect: boolean): Promise<void> {
  createServer((_, response) => {
    const gone = new AbortController();
    if (hearsDisconnect) response.on("close", () => gone.abort());
    turn(world, gone.signal).then(
      () => response.end(),
      () => response.writeHead(500).end(),
    );
  }).listen(3000);
  await fetch("http://localhost:3000/chat", { method: "POST", signal: world.signal });
}

/** The client disconnects, and the server goes on calling tools. */
export default fieldCase({
  name: "disconnect-unheard",
  report: "gagan114662/openbot#111",
  property: "no-dispatch-after-cancel",
  options: {},
  faulty: (world) => chat(world, false),
  repaired: (world) => chat(world, true),
});
