import pg from "pg";
import { program } from "../../../../programs/program.ts";
import { findServer } from "../../../../programs/resources/postgres/engine/cluster.ts";
import { coldProgram, endings, plainRun } from "../../support.ts";
import { project } from "../commands/support.ts";

export const server = findServer();
if (process.env.STOPCHECK_REQUIRE_POSTGRES && !server) throw new Error("These tests need a Postgres server.");

export const URL = "postgres://app:secret@db.example/app";

export const SCHEMA = `
  create table accounts (id int primary key, balance int not null);
  create table orders (id serial primary key, item text unique, account int references accounts);
  create table runs (state text);
  insert into accounts values (1, 10), (2, 20);`;

const at = project({ "schema.sql": SCHEMA });

export const options = (more = {}) => ({ postgres: { setup: at("schema.sql") }, ...more });

export async function connect(config = {}) {
  const client = new pg.Client({ connectionString: URL, ...config });
  await client.connect();
  return client;
}

/** `body` gets a connected client, which is closed afterwards. */
export const system = (body, more, make = program) =>
  make(options(more), async (world) => {
    const client = await connect();
    try {
      await body(client, world);
    } finally {
      await client.end();
    }
  });

export const run = (body, more) => plainRun(system(body, { cancel: false, ...more }, coldProgram));

export const outcomes = (body, more) => endings(system(body, { cancel: false, ...more }));

export const ledgerOf = ({ ledger }) => ledger.calls.map((call) => `${call.id} ${call.dispatches} ${call.effects}`);

/** The values of the last result, its count of rows, or the code of the error. */
export const answer = (client, sql, values) =>
  client.query(sql, values).then(
    (results) => {
      const { rows, rowCount, command } = [results].flat().at(-1);
      return rows.length > 0 ? rows.flatMap(Object.values).join() : `${command}${rowCount ?? ""}`;
    },
    (error) => error.code,
  );
