// Sessions that overlap, on an installed server. The outcomes that a search finds are compared with those of plain clients
// on a plain database, which send their statements in every order.
import { dirname } from "node:path";
import pg from "pg";
import postgres from "postgres";
import { beforeAll, describe, expect, test } from "vitest";
import { program } from "../../../../programs/program.ts";
import { startCluster } from "../../../../programs/resources/postgres/engine/cluster.ts";
import { always } from "../../../../properties/define.ts";
import { programProperties } from "../../../../properties/programs/all.ts";
import { endings, proof, replayed } from "../../support.ts";
import { answer, connect, options, outcomes, SCHEMA, server, system, URL } from "./support.ts";

const FINAL = "select (select string_agg(balance::text, '/' order by id) from accounts), count(*) from orders";
const [READ, SET] = ["select balance from accounts where id = 1", "update accounts set balance = $1 + 1 where id = 1"];
const add = (id) => `update accounts set balance = balance + 1 where id = ${id}`;
const both = (...script) => [script, script];

/** `$1` is the answer to the statement before. Each has the least that its outcomes must show. */
const scenarios = {
  "a lost update": [both(READ, SET), "11/20"],
  "a unique key": [
    [1, 2].map((n) => ["begin; insert into orders (item) values ('tea')", n === 1 ? "rollback" : "commit"]),
    "INSERT1",
  ],
  "a unique key that is taken": [both("begin; insert into orders (item) values ('tea')", "commit"), "23505"],
  "FOR UPDATE": [both(`begin; ${READ} for update`, SET, "commit"), "12/20"],
  "SKIP LOCKED": [
    both("begin; select id from accounts order by id limit 1 for update skip locked", "commit"),
    "2 COMMIT",
  ],
  "a claim that is checked again after its wait": [
    both(
      "begin; update accounts set balance = 0 where id = (select min(id) from accounts where balance > 0) returning id",
      "commit",
    ),
    "0/20",
  ],
  "advisory locks": [both("select pg_advisory_lock(7)", READ, SET, "select pg_advisory_unlock(7)"), "12/20"],
  "a deadlock": [
    [
      [1, 2],
      [2, 1],
    ].map(([a, b]) => [`begin; ${add(a)}`, add(b), "commit"]),
    "40P01",
  ],
  "a serialization failure": [
    [1, 2].map((id) => ["begin isolation level serializable; select sum(balance) from accounts", add(id), "commit"]),
    "40001",
  ],
  "repeatable read": [both(`begin isolation level repeatable read; ${READ}`, SET, "commit"), "40001"],
};

const next = async (client, sql, answers) => answers.push(await answer(client, sql.replace("$1", answers.at(-1))));
const outcome = (answers, final) => [...answers.map((each) => each.join(" ")), final].join(" | ");

function* orders([a, b]) {
  if (a + b === 0) yield [];
  if (a > 0) for (const rest of orders([a - 1, b])) yield [0, ...rest];
  if (b > 0) for (const rest of orders([a, b - 1])) yield [1, ...rest];
}

describe.runIf(server)("against real sessions", () => {
  let admin: pg.Client;
  let clients: pg.Client[];
  beforeAll(async () => {
    const host = dirname((await startCluster(server, () => {})).clockFile);
    const all = [0, 1, 2].map(
      () =>
        new pg.Client({
          host,
          port: 5432,
          user: "stopcheck_owner",
          database: "postgres",
          options: "-c deadlock_timeout=1",
        }),
    );
    for (const client of all) await client.connect();
    [admin, ...clients] = all;
    await admin.query(SCHEMA);
    return () => Promise.all(all.map((client) => client.end()));
  });

  async function realOutcome(scripts, order) {
    await admin.query("delete from orders; update accounts set balance = id * 10");
    const answers = [[], []];
    const sent = [0, 0];
    const isBusy = (index) => sent[index] > answers[index].length;
    const isBlocked = async (index) =>
      (await answer(admin, `select pg_blocking_pids(${clients[index].processID}) <> '{}'`)) === "true";
    for (const index of order) {
      if (isBusy(index)) {
        // This order is not possible. The rest is sent only to end the transactions.
        await Promise.all(clients.map((client) => client.query("rollback").then(() => client.query("discard all"))));
        return [];
      }
      void next(clients[index], scripts[index][sent[index]++], answers[index]);
      while ([0, 1].some(isBusy) && !((await isBlocked(Number(isBusy(1)))) && ![0, 1].every(isBusy)));
    }
    return [outcome(answers, await answer(admin, FINAL))];
  }

  test.each(Object.entries(scenarios))("%s", async (_, [scripts, shown]) => {
    const real = new Set();
    for (const order of orders(scripts.map(({ length }) => length)))
      for (const each of await realOutcome(scripts, order)) real.add(each);
    const explored = await outcomes(async (client, world) => {
      const answers = [[], []];
      const play = async (script, index) => {
        const own = await connect();
        for (const sql of script) await next(own, sql, answers[index]);
        await own.end();
      };
      await Promise.all(scripts.map(play));
      world.mark(outcome(answers, await answer(client, FINAL)));
    });
    expect(explored).toEqual([...real].sort());
    expect(explored.join()).toContain(shown);
  });
});

describe.runIf(server)("locks", () => {
  const HOLD = `begin; ${add(1)}`;

  test("either of two waiters on one key may win", async () => {
    const found = await outcomes(async (client, world) => {
      const insert = "insert into orders (item) values ('tea')";
      await client.query(`begin; ${insert}`);
      const others = [await connect(), await connect()].map((other) => answer(other, insert));
      await world.idle();
      await client.query("rollback");
      world.mark(String(await Promise.all(others)));
    });
    expect(found).toEqual(["23505,INSERT1", "INSERT1,23505"]);
  });

  test("a wait for a lock is not prompt, and the story says whose lock it is", async () => {
    const waiting = system(async (client, world) => {
      await world.setup(async () => (await connect()).query(HOLD));
      await client.query(add(1));
    });
    const property = programProperties["stops-promptly"];
    const { verdict, path } = await proof(waiting, property);
    expect(verdict).toBe("violated");
    const story = JSON.stringify(await replayed(waiting, property, path));
    expect(story).toContain("where id = 1`, which waits for a lock of connection 2");
    expect(story).toMatch(/sessions\.test\.ts:\d+/);
    expect(
      (
        await proof(
          system((client) => client.query(add(1))),
          property,
        )
      ).verdict,
    ).toBe("holds");
  });

  test.each([
    ["set lock_timeout = 1", {}, "55P03"],
    ["begin; set local lock_timeout = 1", {}, "55P03"],
    ["select", { statement_timeout: 3_600_000 }, "57014"],
  ])("a wait can time out after %s with %o", async (first, config, code) => {
    const found = await outcomes(async (client, world) => {
      const other = await connect(config);
      await other.query(first);
      await client.query(HOLD);
      const [waited] = await Promise.all([answer(other, add(1)), client.query("commit")]);
      world.mark(waited);
    });
    expect(found).toEqual([code, "UPDATE1"]);
  });

  test("a cancel request ends a wait", async () => {
    const found = await outcomes(
      async (client, world) => {
        await client.query(HOLD);
        const query = postgres(URL, { fetch_types: false, max_lifetime: null }).unsafe(add(1)).execute();
        await world.idle();
        query.cancel();
        world.mark(await query.catch((error) => error.code));
      },
      { timeouts: 0 },
    );
    expect(found).toEqual(["57014"]);
  });

  test("a statement that waits still commits after its client has gone", async () => {
    const abandoned = program(options({ cancel: false }), async (world) => {
      const [holder, waiter] = [await connect(), await connect()];
      await holder.query("begin; select from accounts for update");
      waiter.query(add(1)).catch(() => {});
      await world.idle();
      await waiter.end();
      await holder.end();
    });
    expect((await proof(abandoned, "no-orphans")).verdict).toBe("violated");
  });

  test("tables show only what is committed, whatever is locked", async () => {
    const locking = system(async (client) => {
      const other = await connect();
      await client.query(HOLD);
      await Promise.all([other.query(`begin; lock accounts; ${add(2)}`), client.query("commit")]);
      await other.query("rollback");
    });
    const right = always(
      "right",
      ({ tables, ledger }) => tables.accounts[1].balance === 20 && (!ledger.ended || tables.accounts[0].balance === 11),
    );
    expect((await proof(locking, right)).verdict).toBe("holds");
  });

  test("a notification is a step after the commit", async () => {
    const found = await endings(
      program(options({ cancel: false }), async (world) => {
        const [listener, sender] = [await connect(), await connect()];
        listener.on("notification", ({ payload }) => world.mark(payload));
        await listener.query("listen jobs");
        await sender.query("begin; notify jobs, 'lost'; rollback; notify jobs, 'heard'");
        await sender.query("select");
        world.mark("later");
        await world.idle();
      }),
    );
    expect(found).toEqual(["heard later", "later heard"]);
  });
});
