import { fileURLToPath } from "node:url";
import pg from "pg";
import { always, type World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** A workflow with one step, which keeps a row for the run and one for the step. */
async function workflow({ call, signal }: World, closesSteps: boolean): Promise<void> {
  const db = new pg.Client("postgres://db.example/workflows");
  await db.connect();
  await db.query("insert into runs values ('running'); insert into steps values ('running')");
  const state = await call("export", { signal }).then(
    () => "done",
    () => (signal.aborted ? "cancelled" : "failed"),
  );
  if (state !== "cancelled" || closesSteps) await db.query("update steps set state = $1", [state]);
  await db.query("update runs set state = $1", [state]);
  await db.end();
}

/** A cancel closes the run's row, and its step's row stays "running". */
export default fieldCase({
  name: "step-left-running",
  report: "Appsilon/mediforce#912",
  property: always(
    "nothing-left-running",
    ({ ledger, tables }) => !ledger.ended || !tables.steps?.some(({ state }) => state === "running"),
  ),
  options: {
    postgres: { setup: fileURLToPath(new URL("step-left-running.sql", import.meta.url)) },
    records: { tables: ["runs", "steps"] },
  },
  faulty: (world) => workflow(world, false),
  repaired: (world) => workflow(world, true),
});
