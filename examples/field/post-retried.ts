import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

const EMAILS = "https://mail.example/emails";

function sendEmail(world: World): Promise<Response> {
  const body = JSON.stringify({ to: "ada@example.com" });
  return world.fetch(EMAILS, { method: "POST", body, signal: AbortSignal.timeout(60_000) });
}

/** A POST is sent again after a read timeout. The service ignores keys, so the repair looks it up instead. */
export default fieldCase({
  name: "post-retried",
  report: "ComposioHQ/composio#3586",
  property: "no-duplicate-effects",
  options: { provider: "plain", cancel: false, timeouts: false },
  faulty: (world) => sendEmail(world).catch(() => sendEmail(world)),
  repaired: (world) => sendEmail(world).catch(() => world.fetch(EMAILS)),
});
