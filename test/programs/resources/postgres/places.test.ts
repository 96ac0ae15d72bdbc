import postgres from "postgres";
import { expect, test } from "vitest";
import { program } from "../../../../programs/program.ts";
import { always } from "../../../../properties/define.ts";
import { finding, replayed } from "../../support.ts";
import { options, URL } from "./support.ts";

test("a story has each statement's own line, also where the driver sends it in two parts", async () => {
  const system = program(options({ cancel: false }), async () => {
    const sql = postgres(URL);
    await sql`insert into runs values (${"first"})`;
    await sql`update runs set state = ${"second"}`;
  });
  const neverEnds = always("never-ends", ({ ledger }) => !ledger.ended);
  const { scenes } = await replayed(system, neverEnds, (await finding(system, neverEnds, { runs: 1 })).path);
  const lines = scenes.filter(({ text }) => text.includes("runs `")).map(({ places }) => places[0].split(":").at(-1));
  expect(lines).toEqual(["11", "12"]);
});
