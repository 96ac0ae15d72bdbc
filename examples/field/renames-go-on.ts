import { readdir, rename } from "node:fs/promises";
import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** The model asks for a tool that renames every note in a folder. */
async function tidy({ pause, signal }: World, checksEach: boolean): Promise<void> {
  await pause("the model replies", { signal });
  for (const name of await readdir("vault/inbox")) {
    if (checksEach) signal.throwIfAborted();
    await rename(`vault/inbox/${name}`, `vault/inbox/2024 ${name}`);
  }
}

/** The stop reaches the request to the model, but a batch of renames goes on. */
export default fieldCase({
  name: "renames-go-on",
  report: "allenhutchison/obsidian-gemini#294",
  property: "no-dispatch-after-cancel",
  options: { files: { "vault/inbox/ideas.md": "", "vault/inbox/trip.md": "" } },
  faulty: (world) => tidy(world, false),
  repaired: (world) => tidy(world, true),
});
