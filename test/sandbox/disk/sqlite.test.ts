import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { program } from "../../../programs/program.ts";
import { endings, plainRun } from "../../programs/support.ts";
import { folder } from "../../runner/support.ts";
import { contents } from "./operations.ts";
import { engines } from "./sqlite-drivers.ts";

const require = createRequire(import.meta.url);
const calm = { cancel: false };

describe.each(engines)("%s", (_, available, load, readOnly) => {
  const open = (...args) => new (load())(...args);
  const count = (db) => String(db.prepare("SELECT count(*) AS n FROM orders").get().n);
  const ADD = "INSERT INTO orders VALUES (2)";

  /** Makes a folder with `shop.db` the working directory, and fails the test if anything in it is changed or left behind. */
  function enter(journal = "DELETE") {
    const [home, base, temporary] = [process.cwd(), folder(), folder()];
    process.chdir(base);
    const db = open("shop.db");
    db.exec(`PRAGMA journal_mode = ${journal}; CREATE TABLE orders (id); INSERT INTO orders VALUES (1)`);
    const before = contents(base, true);
    vi.stubEnv("TMPDIR", temporary);
    onTestFinished(() => {
      process.chdir(home);
      expect([contents(base, true), readdirSync(temporary)]).toEqual([before, []]);
      db.close();
    });
    expect(tmpdir()).toBe(temporary);
    return db;
  }
  const marksOf = async (body, options = {}) =>
    (await plainRun(program({ ...calm, ...options }, async (world) => world.mark(String(await body(world)))))).marks;

  describe.runIf(available)("in a run", () => {
    test.each(["DELETE", "WAL"])(
      "what is committed survives a crash, and is gone in the next run: %s",
      async (journal) => {
        enter(journal);
        const system = program({ ...calm, crash: 1 }, async (world) => {
          const db = open("shop.db");
          db.exec(`${ADD}; BEGIN; ${ADD}`);
          await world.pause("work");
          db.exec("COMMIT");
          world.mark(count(open("./shop.db")));
        });
        expect(await endings(system)).toEqual(["3", "4"]);
      },
    );

    test("a database is a file of the run", async () => {
      enter();
      const marks = await marksOf(
        () => {
          const db = open("shop.db");
          db.exec(ADD);
          copyFileSync("shop.db", "copy.db");
          db.close();
          rmSync("shop.db");
          open("new.db").exec("CREATE TABLE a (b)");
          expect(() => open("shop.db", readOnly)).toThrow("unable to open");
          expect(() => open("none/shop.db")).toThrow(/unable to open|does not exist/);
          return [count(open("copy.db")), count(open("given.db", readOnly)), readdirSync(".")];
        },
        { files: { "given.db": readFileSync("shop.db") } },
      );
      expect(marks).toEqual(["2,1,copy.db,given.db,new.db"]);
    });

    test("so is one that SQL names", async () => {
      enter();
      const marks = await marksOf(() => {
        const db = open(":memory:");
        db.exec(`SELECT 'attach'; /* ; */ attach database 'shop.db' as shop; ${ADD}`);
        db.prepare("VACUUM shop INTO 'it''s.db'").run();
        return count(open("it's.db"));
      });
      expect(marks).toEqual(["2"]);
      await expect(marksOf(() => open(":memory:").prepare("ATTACH ? AS shop"))).rejects.toThrow("not plain text");
      await expect(marksOf(() => open(":memory:").exec("VACUUM INTO 'a' || '.db'"))).rejects.toThrow("not plain text");
    });

    test("and a backup", async () => {
      enter();
      await marksOf(() => {
        const db = open("shop.db");
        return db.backup?.("backup.db") ?? require("node:sqlite").backup(db, "backup.db");
      });
      expect(existsSync("backup.db")).toBe(false);
    });

    test("a connection or a statement from outside it is refused, unless it has no file", async () => {
      const db = enter();
      const [statement, inMemory] = [db.prepare(ADD), open(":memory:")];
      for (const use of [() => db.exec(ADD), () => statement.run()])
        await expect(marksOf(use)).rejects.toThrow(/SQLite file that was opened outside this run.*world.import/);
      expect(await marksOf(() => inMemory.prepare("SELECT 1 AS n").get().n)).toEqual(["1"]);
      expect(count(db)).toBe("1");
    });

    test("an extension is native code", async () => {
      await expect(marksOf(() => open(":memory:").loadExtension("/none/vec.so"))).rejects.toThrow('addons: ["vec.so"]');
    });
  });
});
