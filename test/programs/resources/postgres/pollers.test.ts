import pg from "pg";
import { expect, test } from "vitest";
import { result } from "../commands/support.ts";
import { options, URL } from "./support.ts";

/** A worker that polls through a pool with its default options. */
const polling = (round) => async (world) => {
  await world.setup(async () => {
    const pool = new pg.Pool({ connectionString: URL });
    await pool.query("select 1");
    setInterval(async () => {
      const client = await pool.connect();
      await round(client).finally(() => client.release());
    }, 1000);
    await world.idle();
  });
};

const transaction = (last) => async (client) => {
  await client.query("begin");
  await client.query(last);
};

test("a poller's transaction is a leak only if its round leaves it open", async () => {
  expect((await result("no-leaks", polling(transaction("commit")), options())).verdict).toBe("holds");
  expect((await result("no-leaks", polling(transaction("select 1")), options())).verdict).toBe("violated");
});
