import { createServer } from "node:http";
import { expect, test } from "vitest";
import { programWith } from "../../../programs/program.ts";
import { resources } from "../../../programs/resources/all.ts";
import { Database } from "../../../programs/resources/tables/tables.ts";
import { proof } from "../support.ts";

/** An engine whose one statement runs in a later step. */
const engine = {
  open: (settings) => (port) => {
    const session = new Database(port, settings).connect();
    const insert = () => {
      const statement = session.send("INSERT INTO orders DEFAULT VALUES", []);
      port.offer({ ways: [{ step: { actor: "database", action: "run" }, fair: true }] }, () => {
        session.ran(statement, [{ verb: "insert", table: "orders", rows: 1 }]);
        session.commit();
      });
    };
    return { world: { insert } };
  },
};

test.each([
  ["before", "holds"],
  ["after", "violated"],
])("a statement is dispatched when it is sent: %s a cancel route answers", async (when, expected) => {
  const system = programWith([...resources, engine], { faults: 0 }, async (world) => {
    const server = createServer((_, response) => {
      if (when === "before") world.insert();
      else world.pause("later").then(world.insert);
      response.end();
    }).listen(3000);
    world.stopWith(() => fetch("http://localhost:3000/cancel", { method: "POST" }));
    await world.pause("work");
    await world.idle();
    server.close();
  });
  expect((await proof(system, "no-dispatch-after-cancel")).verdict).toBe(expected);
  expect((await proof(system, "no-effect-after-cancel")).verdict).toBe("violated");
});
