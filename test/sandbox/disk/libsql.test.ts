import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { program, properties } from "stopcheck";
import { describe, expect, test } from "vitest";
import { endings, plainRun, proof } from "../../programs/support.ts";
import { folder } from "../../runner/support.ts";

const require = createRequire(import.meta.url);

describe("libsql", () => {
  const open = (...args) => new (require("libsql"))(...args);
  const shop = (file) => {
    const db = open(file);
    db.exec("CREATE TABLE IF NOT EXISTS orders (id, note BLOB)");
    return db;
  };
  const add = (db, id) => db.prepare("INSERT INTO orders VALUES (?, ?)").run([id, Buffer.from([id % 256])]);

  test("what is committed survives a crash, and never reaches the real disk", async () => {
    const base = folder();
    const system = program({ cancel: false, crash: 1 }, async (world) => {
      const db = shop(join(base, "shop.db"));
      add(db, 1);
      db.exec("BEGIN");
      add(db, 2);
      await world.pause("work");
      db.exec("COMMIT");
      world.mark(String(db.prepare("SELECT count(*) AS n FROM orders").get().n));
    });
    expect(await endings(system)).toEqual(["2", "3"]);
    expect(readdirSync(base)).toEqual([]);
  });

  test("a query gives all its rows, however many batches they take", async () => {
    const system = program({ cancel: false }, async (world) => {
      const sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) SELECT i FROM n";
      for (const count of [1, 100, 250]) world.mark(String(open(":memory:").prepare(sql).all(count).at(-1).i));
    });
    expect((await plainRun(system)).marks).toEqual(["1", "100", "250"]);
  });

  test("an insert after the stop is a dispatch", async () => {
    const file = join(folder(), "shop.db");
    const system = program({}, async (world) => {
      const db = shop(file);
      await world.pause("work");
      add(db, 1);
    });
    const result = await proof(system, properties["no-dispatch-after-cancel"]);
    expect(result.verdict).toBe("violated");
  });

  test("a statement that reads the real clock withholds the proof", async () => {
    const system = program({ cancel: false }, async () => {
      shop(":memory:").exec("INSERT INTO orders VALUES (unixepoch(), NULL)");
    });
    const result = await proof(system, properties["no-duplicate-effects"]);
    expect(result.verdict).toBe("passed");
    expect(JSON.stringify(result)).toContain("libSQL gives it the real one");
  });

  test("a replica of a remote database is native code that needs a listing", async () => {
    const file = join(folder(), "replica.db");
    const system = program({ cancel: false }, async () => void open(file, { syncUrl: "not a URL" }));
    await expect(plainRun(system)).rejects.toThrow('addons: ["libsql"]');
  });
});
