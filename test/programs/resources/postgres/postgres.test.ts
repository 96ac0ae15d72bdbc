import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { integer, pgTable } from "drizzle-orm/pg-core";
import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import postgres from "postgres";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { program } from "../../../../programs/program.ts";
import { always } from "../../../../properties/define.ts";
import { programProperties } from "../../../../properties/programs/all.ts";
import { endings, finding, plainRun, proof, replayed } from "../../support.ts";
import { project } from "../commands/support.ts";
import { answer, connect, ledgerOf, options, outcomes, run, server, system, URL } from "./support.ts";

const ADD = "insert into orders (item) values ($1)";
const calm = { cancel: false };

const at = project({
  "migrations/2.sql": `\\restrict key
    select pg_catalog.set_config('search_path', '', false);
    create extension "uuid-ossp" schema public;
    create schema audit;
    create table audit.notes (id uuid default public.uuid_generate_v4(), at timestamptz default CURRENT_TIMESTAMP(3), body text);
    create function public.stamp() returns date language plpgsql as $$ begin return current_date; end $$; -- a; comment
    create function public.one() returns int begin atomic select case when true then 1 end; end;`,
  "migrations/10.sql": "insert into audit.notes (body) values ('current_date; kept');",
  "copy.sql": "create table t (a text);\nCOPY t (a) FROM stdin;\nit's;\n\\.\ninsert into t values ('b');",
  "bad.sql": "create table t (a int);\n\ninsert into t\n  values (nonsense);",
});

describe.each([
  ["an installed server", server],
  ["PGlite", "pglite"],
])("on %s", (_, engine) => {
  beforeEach(({ skip }) => {
    skip(engine === undefined);
    vi.stubEnv("STOPCHECK_POSTGRES", engine);
  });
  const verdict = async (property, body, more) =>
    (await proof(system(body, more), programProperties[property] ?? property)).verdict;

  test("tables are right from the first state, and show only committed rows", async () => {
    const seen = new Set();
    const watch = always(
      "watch",
      ({ tables }) => seen.add(JSON.stringify([tables.accounts[0], tables.orders])).size > 0,
    );
    const body = async (client) => {
      for (const sql of ["begin", "delete from accounts", "rollback"]) await client.query(sql);
      await client.query(ADD, ["tea"]);
    };
    expect(await verdict(watch, body, calm)).toBe("holds");
    const first = '{"id":1,"balance":10}';
    expect([...seen]).toEqual([`[${first},[]]`, `[${first},[{"id":1,"item":"tea","account":null}]]`]);
  });

  test("each run starts from the setup, sequences included", async () => {
    const found = await outcomes(async (client, world) => {
      const item = world.choose("item", ["tea", "jam", "oil"]);
      world.mark(await answer(client, `${ADD} returning id, item`, [item]));
      world.mark(await answer(client, "delete from accounts returning id"));
    });
    expect(found).toEqual(["1,jam 1,2", "1,oil 1,2", "1,tea 1,2"]);
  });

  test("what a statement changed is observed, and only what is committed is an effect", async () => {
    const view = await run(
      async (client) => {
        const statements = [
          "update accounts set balance = balance",
          "delete from orders",
          "insert into runs values ('running')",
          "begin",
          "with added as (insert into orders default values returning id) select * from added",
          "savepoint before",
          "update accounts set balance = 0",
          "rollback to before",
          "commit",
          "truncate orders",
        ];
        for (const sql of statements) await client.query(sql);
      },
      { records: { tables: ["runs"] } },
    );
    expect(ledgerOf(view)).toEqual(["insert orders 1 1", "update accounts 1 0", "delete orders 1 1"]);
  });

  test("a statement is a dispatch as of when it was sent", async () => {
    const guarded = (checks) => async (client, world) => {
      for (const item of ["tea", "jam"]) if (!checks || !world.signal.aborted) await client.query(ADD, [item]);
    };
    expect(await verdict("no-dispatch-after-cancel", guarded(true))).toBe("holds");
    expect(await verdict("no-dispatch-after-cancel", guarded(false))).toBe("violated");
    expect(await verdict("no-effect-after-cancel", guarded(true))).toBe("violated");
  });

  test("a crash rolls back what is open, and an insert that is committed again is a duplicate", async () => {
    const insert = (rest) => (client) => client.query(`${ADD} ${rest}`, [rest ? "tea" : null]);
    const crash = { ...calm, crash: 1 };
    expect(await verdict("no-duplicate-effects", insert(""), crash)).toBe("violated");
    expect(await verdict("no-duplicate-effects", insert("on conflict do nothing"), crash)).toBe("holds");
    const found = await outcomes(async (client, world) => {
      const count = await answer(client, "select count(*) from orders");
      if (count !== "0") world.mark(count);
      await client.query("begin; insert into orders default values");
      await world.pause("think");
    }, crash);
    expect(found).toEqual([""]);
  });

  test("a transaction that is left open is a leak", async () => {
    const leaks = (end) =>
      program(options(), async () => {
        const client = await connect();
        for (const sql of ["begin", end]) await client.query(sql);
      });
    expect((await proof(leaks("select"), programProperties["no-leaks"])).verdict).toBe("violated");
    expect((await proof(leaks("commit"), programProperties["no-leaks"])).verdict).toBe("holds");
  });

  test("a story has each statement, its line and its changes, and no value", async () => {
    const adding = system((client) => client.query(ADD, ["secret-item"]));
    const { path } = await proof(adding, "no-effect-after-cancel");
    const story = JSON.stringify([path, await replayed(adding, "no-effect-after-cancel", path)]);
    expect(story).toContain("runs `insert into orders (item) values ($1)`, which inserts 1 row into orders");
    expect(story).toMatch(/postgres\.test\.ts:\d+/);
    expect(story).not.toContain("secret");
  });

  test.runIf(engine !== "pglite")("a program cannot reach the machine through SQL", async () => {
    const { marks } = await run(async (client, world) => {
      world.mark(await answer(client, "select pg_read_file('PG_VERSION')"));
    });
    expect(marks).toEqual(["42501"]);
  });

  const accounts = pgTable("accounts", { id: integer(), balance: integer() });
  const drivers = {
    async pg() {
      const pool = new pg.Pool({ connectionString: URL, ssl: true });
      const query = { name: "add", text: "update accounts set balance = balance + $1 where id = 1 returning balance" };
      await pool.query("select nonsense").catch(() => {});
      await pool.query({ ...query, values: [2] });
      return (await pool.query({ ...query, values: [3] })).rows[0].balance;
    },
    async postgres() {
      const sql = postgres(`${URL}?pgbouncer=true`, { ssl: "require" });
      await sql`select nonsense + ${1}`.catch(() => {});
      await Promise.all([1, 1].map((more) => sql`update accounts set balance = balance + ${more} where id = 1`));
      const [row] = await sql.begin(
        (tx) => tx`update accounts set balance = balance + ${3} where id = 1 returning balance`,
      );
      await sql.end();
      return row.balance;
    },
    Drizzle: () =>
      drizzle(URL).transaction(async (tx) => {
        const [row] = await tx.update(accounts).set({ balance: 15 }).where(eq(accounts.id, 1)).returning();
        return row.balance;
      }),
    Kysely: () =>
      new Kysely({ dialect: new PostgresDialect({ pool: new pg.Pool({ connectionString: URL }) }) })
        .transaction()
        .execute((tx) =>
          tx.updateTable("accounts").set({ balance: 15 }).where("id", "=", 1).returningAll().executeTakeFirst(),
        )
        .then(({ balance }) => balance),
  };

  test.each(Object.keys(drivers))("%s works unchanged", async (name) => {
    const view = await plainRun(program(options(calm), async (world) => world.mark(String(await drivers[name]()))));
    expect([view.marks, view.tables.accounts[0]]).toEqual([["15"], { id: 1, balance: 15 }]);
  });

  test.runIf(engine === "pglite")("sessions that overlap leave the verdict open", async () => {
    const body = async (client) => {
      const other = await connect();
      await Promise.all([other.query("select"), client.query("begin").then(() => client.query("commit"))]);
    };
    expect(await finding(system(body), "settles", { runs: 20 })).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringContaining("Install a Postgres server"),
    });
  });

  test("migrations at start-up work in every run, and leave their session as it was", async () => {
    const migrating = program(options(calm), async (world) => {
      const client = await connect();
      const add = { name: "add", text: "insert into notes (body) values ($1) returning id, body" };
      await world.setup(async () => {
        await client.query("set timezone = 'Asia/Tokyo'");
        for (const sql of ["begin", "create table notes (id serial, body text)"]) await client.query(sql);
        await client.query({ ...add, values: ["first"] });
        await client.query("commit");
      });
      world.mark(await answer(client, { ...add, values: [world.choose("body", ["a", "b", "c", "d"])] }));
      world.mark(await answer(client, "show timezone"));
    });
    expect(await endings(migrating)).toEqual([..."abcd"].map((body) => `2,${body} Asia/Tokyo`));
    const view = await plainRun(migrating);
    expect([ledgerOf(view), view.tables.notes.length]).toEqual([["insert notes 1 1"], 2]);
    expect((await run((client) => client.query("select"))).tables.notes).toEqual([]);
  });

  test("clocks and random values are the run's", async () => {
    const body = async (client, world) => {
      await new Promise((resolve) => setTimeout(resolve, 86_400_000));
      await client.query("insert into audit.notes (body) values ('later'), ('later')");
      const sql = "select now() as now, current_timestamp, stamp()::text, random(), gen_random_uuid() as id";
      const [row] = (await client.query(sql)).rows;
      world.mark(JSON.stringify({ ...row, js: new Date() }));
    };
    const setup = { postgres: { setup: at("migrations/*.sql") } };
    const { marks, tables } = await run(body, setup);
    const date = "2026-01-02T00:00:00.000Z";
    expect(JSON.parse(marks[0])).toEqual({
      ...{ now: date, current_timestamp: date, js: date, stamp: "2026-01-02" },
      // Saved counterexamples depend on these.
      random: 0.89826336303399,
      id: "0b82639f-b43d-4b7a-8708-225fa9c50c9a",
    });
    const notes = tables["audit.notes"];
    expect(notes.map(({ at, body }) => `${at.toISOString()} ${body}`).sort()).toEqual([
      "2026-01-01T00:00:00.000Z current_date; kept",
      ...[1, 2].map(() => `${date} later`),
    ]);
    expect(new Set(notes.map(({ id }) => id)).size).toBe(3);
  });

  test("a setup that fails gives the file, the line and the engine's message", async () => {
    await expect(run(() => {}, { postgres: { setup: at("bad.sql") } })).rejects.toThrow(
      /postgres\.setup fails at .*bad\.sql:4: column "nonsense" does not exist\./,
    );
  });

  test.runIf(engine !== "pglite").each([
    ["insert into runs values (txid_current())", "same statements again"],
    ["select pg_cancel_backend(0)", "calls pg_cancel_backend()"],
  ])("`%s` leaves the verdict open", async (sql, reason) => {
    const body = async (client, world) => {
      await client.query(sql);
      await client.query(ADD, [world.choose("item", ["tea", "jam"])]);
    };
    expect(await finding(system(body, calm), "settles", { runs: 20 })).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringContaining(reason),
    });
  });

  test("a lease in SQL can run out while the program waits", async () => {
    const found = await outcomes(async (client, world) => {
      await client.query("insert into runs values (now() + interval '1 hour')");
      await world.pause("work");
      world.mark(await answer(client, "select state::timestamptz > now() from runs"));
    });
    expect(found).toEqual(["false", "true"]);
  });

  test("a setup may have the data of a dump", async () => {
    const { tables } = await run(() => {}, { postgres: { setup: at("copy.sql") } });
    expect(tables.t).toEqual([{ a: "b" }, { a: "it's;" }]);
  });
});

test.each([
  ["./schema.sql", /postgres must be an object/],
  [{ set: "a" }, /Did you mean "setup"/],
  [{ setup: 7 }, /postgres\.setup must be a file/],
  [{ setup: "./none/*.sql" }, /matches no file/],
  [{ setup: at("migrations") }, /is a folder/],
])("postgres: %j is refused", async (postgres, message) => {
  await expect((async () => run(() => {}, { postgres }))()).rejects.toThrow(message);
});
