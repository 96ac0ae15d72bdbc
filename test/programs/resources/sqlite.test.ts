import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { program } from "../../../programs/program.ts";
import { always } from "../../../properties/define.ts";
import { programProperties } from "../../../properties/programs/all.ts";
import { loadSuites } from "../../../runner/load/load.ts";
import { folder } from "../../runner/support.ts";
import { engines } from "../../sandbox/disk/sqlite-drivers.ts";
import { endings, finding, plainRun, proof, replayed } from "../support.ts";

const require = createRequire(import.meta.url);
const calm = { cancel: false };
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, item TEXT);
  CREATE TABLE IF NOT EXISTS runs (name TEXT PRIMARY KEY, state TEXT)`;
const ADD = "INSERT INTO orders (item) VALUES ('tea')";

describe.each(engines)("%s", (name, available, load) => {
  const open = (file = "shop.db") => {
    const db = new (load())(file);
    db.exec(SCHEMA);
    return db;
  };
  const system = (body, options = {}) => program(options, (world) => body(open(), world));
  const run = (body, options) => plainRun(system(body, { ...calm, ...options }));
  const verdict = async (property, body, options) => (await proof(system(body, options), property)).verdict;
  const ledgerOf = ({ ledger }) => ledger.calls.map((call) => `${call.id} ${call.dispatches} ${call.effects}`);

  describe.runIf(available)("properties", () => {
    test("a change is a dispatch, unless it is to a record or changes nothing", async () => {
      const late = (sql) => async (db, world) => {
        db.exec(`${ADD}; INSERT INTO runs VALUES ('a', 'running')`);
        await world.pause("think");
        db.exec(sql);
      };
      const verdicts = [];
      for (const [sql, records] of [
        ["UPDATE runs SET state = 'done'", {}],
        ["UPDATE runs SET state = 'done'", { tables: ["runs"] }],
        ["UPDATE runs SET state = 'done' WHERE name = 'b'", {}],
      ]) {
        const body = (db, world) => !world.signal.aborted && late(sql)(db, world);
        verdicts.push(await verdict("no-dispatch-after-cancel", body, { records }));
      }
      expect(verdicts).toEqual(["violated", "holds", "holds"]);
      expect(ledgerOf(await run((db) => db.exec(ADD), { records: { files: ["*.db"] } }))).toEqual([]);
    });

    test("its commit is the effect", async () => {
      const body = (onCancel) => async (db, world) => {
        db.exec(`BEGIN; ${ADD}`);
        await world.pause("think");
        db.exec(world.signal.aborted ? onCancel : "COMMIT");
      };
      expect(await verdict("no-effect-after-cancel", body("COMMIT"))).toBe("violated");
      expect(await verdict("no-effect-after-cancel", body("ROLLBACK"))).toBe("holds");
    });

    test("a write that comes after the end is an orphan", async () => {
      const body = (waits) => (db, world) => {
        const saved = world.pause("save").then(() => db.exec(ADD));
        return waits && saved;
      };
      expect([await verdict("no-orphans", body(false)), await verdict("no-orphans", body(true))]).toEqual([
        "violated",
        "holds",
      ]);
    });

    test.each([
      ["INSERT INTO orders (item) VALUES (?)", "violated"],
      ["INSERT OR IGNORE INTO orders VALUES (1, ?)", "holds"],
      ["REPLACE INTO runs VALUES (?, random())", "holds"],
      ["INSERT INTO runs VALUES (?, 1) ON CONFLICT DO UPDATE SET state = state + 1", "holds"],
    ])("after a crash, %s: no-duplicate-effects is %s", async (sql, expected) => {
      const body = async (db, world) => {
        db.prepare(sql).run("tea");
        await world.pause("think");
      };
      expect(await verdict("no-duplicate-effects", body, { ...calm, crash: 1 })).toBe(expected);
    });

    test("other parameters make no duplicate, and nor does an insert that a crash has rolled back", async () => {
      const body = async (db, world) => {
        db.exec("BEGIN");
        for (const item of ["tea", "jam"]) db.prepare("INSERT INTO orders (item) VALUES (?)").run(item);
        await world.pause("think");
        db.exec("COMMIT");
      };
      expect(await verdict("no-duplicate-effects", body, { ...calm, crash: 1 })).toBe("holds");
    });

    test("an open transaction is a leak", async () => {
      const body = (onCancel) => async (db, world) => {
        db.exec("BEGIN");
        await world.pause("think");
        if (world.signal.aborted) onCancel(db);
        else db.exec("COMMIT");
      };
      const verdicts = [];
      for (const onCancel of [() => {}, (db) => db.exec("ROLLBACK"), (db) => db.close()])
        verdicts.push(await verdict(programProperties["no-leaks"], body(onCancel)));
      expect(verdicts).toEqual(["violated", "holds", "holds"]);
    });

    test("status reads the rows, and the story tells each statement without its values", async () => {
      const status = ({ tables }) => ({ refund: tables.runs[0]?.state });
      const refunding = (onAbort) =>
        system(
          async (db, world) => {
            const state = await world.call("refund", { signal: world.signal }).then(
              () => "completed",
              () => onAbort,
            );
            db.prepare("INSERT INTO runs VALUES ('secret', ?)").run(state);
          },
          { status, timeouts: false, records: { tables: ["runs"] } },
        );
      expect((await proof(refunding("unresolved"), "honest-status")).verdict).toBe("holds");
      const { path } = await proof(refunding("failed"), "honest-status");
      const story = JSON.stringify(await replayed(refunding("failed"), "honest-status", path));
      expect(story).toContain("the database runs `INSERT INTO runs VALUES (?, ?)`, which inserts 1 row into runs");
      expect(story).toContain('refund is now \\"failed\\"');
    });
  });

  describe.runIf(available)("changes", () => {
    test.each([
      [
        "a trigger",
        `CREATE TRIGGER log AFTER INSERT ON orders BEGIN INSERT INTO runs VALUES (CASE 1 WHEN 1 THEN 'a;' END, 1); END; ${ADD}`,
        ["insert orders 1 1", "insert runs 1 1"],
      ],
      [
        "a cascade",
        `CREATE TABLE parts (id REFERENCES orders ON DELETE CASCADE); ${ADD}; INSERT INTO parts VALUES (1); DELETE FROM orders`,
        ["insert orders 1 1", "insert parts 1 1", "delete orders 1 1", "delete parts 1 1"],
      ],
      [
        "a savepoint",
        `BEGIN; ${ADD}; SAVEPOINT a; INSERT INTO runs VALUES (1, 1); ROLLBACK TO a; COMMIT`,
        ["insert orders 1 1", "insert runs 1 0"],
      ],
      [
        "a conflict that rolls back",
        `BEGIN; ${ADD}; INSERT OR ROLLBACK INTO orders VALUES (1, 1)`,
        ["insert orders 1 0"],
      ],
      ["a statement that fails halfway", "INSERT OR FAIL INTO orders VALUES (1, 1), (1, 2)", ["insert orders 1 1"]],
      ["one that is undone", "INSERT INTO orders VALUES (1, 1), (1, 2)", []],
      [
        "a migration",
        `${ADD}; ALTER TABLE orders ADD note; ALTER TABLE orders RENAME TO old; VACUUM`,
        ["insert orders 1 1"],
      ],
      ["a dropped table", `${ADD}; DROP TABLE orders`, ["insert orders 1 1", "delete orders 1 1"]],
      [
        "a virtual table",
        "CREATE VIRTUAL TABLE notes USING fts5(text); INSERT INTO notes VALUES ('a')",
        ["insert notes 1 1"],
      ],
      ["a temporary table", "CREATE TEMP TABLE notes (text); INSERT INTO notes VALUES ('a')", []],
      [
        "an attached file",
        "ATTACH 'more.db' AS more; CREATE TABLE more.notes (text); INSERT INTO notes VALUES ('a')",
        ["insert notes 1 1"],
      ],
      ["a copy", "VACUUM INTO 'copy.db'", ["write copy.db 1 1"]],
    ])("%s", async (_, sql, expected) => {
      const view = await run((db) => {
        try {
          db.exec(sql);
        } catch (error) {
          expect(error.message).toContain("UNIQUE");
        }
      });
      expect(ledgerOf(view)).toEqual(expected);
    });

    test("a statement that returns rows, however they are read", async () => {
      const view = await run((db) => {
        const statement = db.prepare("INSERT INTO orders (item) VALUES (?) RETURNING id");
        statement.get("a");
        statement.all("b");
        expect([...statement.iterate("c")]).toEqual([{ id: 3 }]);
        for (const _ of statement.iterate("d")) break;
      });
      expect([ledgerOf(view), view.tables.orders.length]).toEqual([["insert orders 4 1"], 4]);
    });

    test("set-up's are in the tables, and not in the ledger", async () => {
      const view = await run(async (db, world) => {
        await world.setup(() => db.exec(`${ADD}; ${ADD}`));
        db.exec(ADD);
      });
      expect([ledgerOf(view), view.tables.orders.length]).toEqual([["insert orders 1 1"], 3]);
    });
  });

  describe.runIf(available)("tables", () => {
    test("has the committed rows of every database, in the order of their keys", async () => {
      const { tables } = await run((db) => {
        db.exec(`INSERT INTO runs VALUES ('b', NULL), ('a', x'01'); BEGIN; ${ADD}`);
        open(":memory:").exec("INSERT INTO runs VALUES ('c', 1); INSERT INTO orders VALUES (9007199254740993, 'tea')");
      });
      expect(tables.runs.map((row) => row.name)).toEqual(["a", "b", "c"]);
      expect([[...tables.runs[0].state], tables.orders]).toEqual([[1], [{ id: 9007199254740993n, item: "tea" }]]);
    });

    test("a crash empties a database in memory", async () => {
      const body = async (_, world) => {
        open(":memory:").exec(ADD);
        await world.pause("think");
      };
      const one = always("one", ({ tables }) => tables.orders.length <= 1);
      expect(await verdict(one, body, { ...calm, crash: 1 })).toBe("holds");
    });

    test("one in memory that outlives the run is opened afresh, or else nothing holds", async () => {
      const lasting = open(":memory:");
      const shared = await proof(
        program(calm, () => lasting.exec(ADD)),
        "no-orphans",
      );
      expect(shared).toMatchObject({ verdict: "passed", reason: expect.stringContaining("opened outside the run") });
      if (name !== "node:sqlite") return;
      const base = folder({
        "a.check.mjs": `import { DatabaseSync } from "node:sqlite"; import { always, program, suite } from "stopcheck";
          const db = new DatabaseSync(":memory:"); db.exec(${JSON.stringify(SCHEMA)});
          export default suite({ name: "a", system: program({}, () => db.exec("${ADD}")),
            properties: [always("one", ({ tables }) => tables.orders.length <= 1)] });`,
      });
      const [{ system, properties }] = await loadSuites(join(base, "a.check.mjs"));
      expect((await proof(system, properties[0])).verdict).toBe("holds");
    });

    test("a table that no run has is an error, and one that some run creates is empty until then", async () => {
      const body = async (db, world) => {
        await world.pause("think");
        if (world.signal.aborted) db.exec("CREATE TABLE stops AS SELECT 1 AS id");
      };
      const empty = (table) => always("empty", ({ tables }) => tables[table].length === 0);
      expect(await verdict(empty("stops"), body)).toBe("violated");
      await expect(verdict(empty("oders"), body)).rejects.toThrow('Unknown table "oders". Did you mean "orders"?');
      const never = always("never", () => false);
      const listing = (table) => finding(system(body, { records: { tables: [table] } }), never);
      expect((await listing("stops")).verdict).toBe("violated");
      await expect(listing("stop")).rejects.toThrow(/records.tables lists.*Did you mean "stops"/);
    });
  });

  describe.runIf(available)("the engine", () => {
    test("has the run's clock and random values", async () => {
      const body = async (db, world) => {
        db.exec(`CREATE TABLE log (a DEFAULT CURRENT_TIMESTAMP, b DEFAULT (unixepoch()), c DEFAULT (strftime('%Y', 'now', '+1 year')),
          d DEFAULT (hex(randomblob(4))), e DEFAULT (random()), f AS (date(a))); CREATE INDEX days ON log (date(a))`);
        await new Promise((resolve) => setTimeout(resolve, 60_000));
        db.exec("INSERT INTO log DEFAULT VALUES");
        world.mark(new Date().toISOString());
      };
      const [{ tables, marks }, again] = [await run(body), await run(body)];
      const date = new Date(marks[0]);
      expect(tables.log).toEqual(again.tables.log);
      expect(tables.log[0]).toMatchObject({
        a: marks[0].slice(0, 19).replace("T", " "),
        b: Math.floor(date / 1000),
        c: String(date.getUTCFullYear() + 1),
        d: expect.stringMatching(/^[\dA-F]{8}$/),
      });
    });

    test("a main program that exits gives up its transaction", async () => {
      const file = join(folder(), "main.mjs");
      writeFileSync(file, `import { open } from "shop"; open().exec("BEGIN; ${ADD}"); process.exit(0);`);
      const body = async (db, world) => {
        await world.start(file).exited;
        db.exec("INSERT INTO runs VALUES (1, 1)");
      };
      const view = await run(body, { modules: { shop: { open } } });
      expect([ledgerOf(view), view.leaks]).toEqual([["insert orders 1 0", "insert runs 1 1"], []]);
    });

    test.each(["DELETE", "WAL"])("a second writer meets the lock at once: %s", async (journal) => {
      const body = async (db, world) => {
        db.exec(`PRAGMA journal_mode = ${journal}`);
        const other = open();
        other.exec("PRAGMA busy_timeout = 2000000000");
        const write = async (connection, label) => {
          await world.pause(label);
          connection.exec("BEGIN");
          await world.pause(`${label} begun`);
          connection.exec(ADD);
          await world.pause(`${label} written`);
          connection.exec("COMMIT");
        };
        const results = await Promise.allSettled([write(db, "a"), write(other, "b")]);
        world.mark(results.find(({ reason }) => reason)?.reason.message ?? "both");
      };
      expect(await endings(system(body, calm))).toEqual(["both", "database is locked"]);
    });
  });

  describe.runIf(available && name.startsWith("better"))("libraries", () => {
    test("its own transactions, bound statements and logger", async () => {
      const log = [];
      const view = await run(() => {
        const db = new (load())("shop.db", { verbose: (sql) => log.push(sql) });
        const add = (item) => db.prepare("INSERT INTO orders (item) VALUES (?)").bind(item).run();
        db.transaction(() => {
          add("tea");
          add("jam");
          expect(db.transaction(() => [add("tea"), JSON.parse("")])).toThrow("JSON");
        })();
      });
      expect([ledgerOf(view), view.tables.orders.length]).toEqual([["insert orders 3 1"], 2]);
      expect(log.filter((sql) => /SELECT|PRAGMA/.test(sql))).toEqual([]);
    });

    test("Kysely", async () => {
      const { Kysely, SqliteDialect } = require("kysely");
      const body = (checks) => async (database, world) => {
        const db = new Kysely({ dialect: new SqliteDialect({ database }) });
        await db.transaction().execute(async (transaction) => {
          await transaction.insertInto("orders").values({ item: "tea" }).returningAll().execute();
          await world.pause("think");
          if (checks) world.signal.throwIfAborted();
        });
      };
      expect(await verdict("no-effect-after-cancel", body(false))).toBe("violated");
      expect(await verdict("no-effect-after-cancel", body(true))).toBe("holds");
    });

    test.runIf(name.endsWith("13"))("Drizzle", async () => {
      const { drizzle } = require("drizzle-orm/better-sqlite3");
      const { sqliteTable, text } = require("drizzle-orm/sqlite-core");
      const runs = sqliteTable("runs", { name: text(), state: text() });
      const view = await run(async (client) => {
        const db = drizzle(client);
        await db.insert(runs).values({ name: "a", state: "running" }).returning();
        db.transaction((transaction) => transaction.update(runs).set({ state: "done" }).run());
      });
      expect(ledgerOf(view)).toEqual(["insert runs 1 1", "update runs 1 1"]);
      expect(view.tables.runs).toEqual([{ name: "a", state: "done" }]);
    });
  });
});
