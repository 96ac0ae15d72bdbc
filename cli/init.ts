import { lstatSync } from "node:fs";
import type { Command } from "commander";
import { InputError } from "../checker/errors.ts";
import { writeText } from "../checker/files.ts";
import { pasteable } from "../runner/package-manager.ts";
import { print } from "./output.ts";

const FILE = "agent.check.ts";

const template = `import { agentModel, always, policies, properties, sometimes, suite } from "stopcheck";

export default suite({
  name: "agent",

  // An agent makes two tool calls, and a cancel may arrive at any moment.
  // Try policies.optimistic, or retry: "fresh-key". "stopcheck list" shows the choices.
  system: agentModel({ policy: policies.reconciling, provider: "idempotent", retry: "same-key", drop: 1 }),

  properties: [
    properties["honest-status"],
    properties["no-duplicate-effects"],
    properties["no-effect-after-cancel"],
    // An invariant of your own is one expression.
    always("at-most-two-attempts", ({ ledger }) => ledger.calls.every((call) => call.dispatches <= 2)),
    // This shows that the others are not true merely because nothing happens.
    sometimes("all-calls-complete", ({ ledger }) => ledger.calls.every((call) => call.status === "completed")),
  ],

  // A known violation: a request that is already on its way can commit after the cancel.
  expect: { "no-effect-after-cancel": "violated" },
});
`;

export function register(program: Command): void {
  program
    .command("init")
    .description(`Writes a first suite to ${FILE}. It never replaces a file.`)
    .action(() => {
      if (lstatSync(FILE, { throwIfNoEntry: false }))
        throw new InputError(`${FILE} already exists, and was left as it is.`);
      writeText(FILE, template);
      print(`Wrote ${FILE}. Check it with: ${pasteable("stopcheck check")}\n`);
    });
}
