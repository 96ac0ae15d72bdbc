import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { program } from "../../../programs/program.ts";
import { plainRun, proof } from "../support.ts";

const fromFile = { records: { files: ["state"] }, status: ({ files }) => ({ refund: files.state }) };
const verdict = async (system, property) => (await proof(system, property)).verdict;

describe("status", () => {
  const refunding = (onAbort) =>
    program({ ...fromFile, timeouts: false }, async (world) => {
      const state = await world.call("refund", { signal: world.signal }).then(
        () => "completed",
        () => onAbort,
      );
      writeFileSync("state", state);
    });

  test("a change is a report", async () => {
    expect(await verdict(refunding("cancelled-before-commit"), "honest-status")).toBe("violated");
    expect(await verdict(refunding("unresolved"), "honest-status")).toBe("holds");
    expect(await verdict(refunding("unresolved"), "known-outcome")).toBe("violated");
  });

  test("a claim that comes before the dispatch stands, also once status says nothing", async () => {
    const status = ({ marks }) => (marks.length === 1 ? { refund: "cancelled-before-commit" } : undefined);
    const system = (goesOn) =>
      program({ cancel: false, timeouts: false, status }, async (world) => {
        world.mark("stopped");
        await world.pause("work");
        world.mark("forgotten");
        if (world.choose("late", [false, goesOn])) await world.call("refund");
      });
    expect(await verdict(system(true), "honest-status")).toBe("violated");
    expect((await plainRun(system(false))).ledger.calls).toMatchObject([
      { id: "refund", status: "cancelled-before-commit", dispatches: 0 },
    ]);
  });

  test("what set-up leaves is reported after it", async () => {
    const system = program({ ...fromFile, cancel: false }, (world) =>
      world.setup(async () => {
        writeFileSync("state", "pending");
        await world.pause("start");
      }),
    );
    expect((await plainRun(system)).ledger.calls).toMatchObject([{ id: "refund", status: "pending" }]);
  });

  test("an HTTP request is named by its route's call", async () => {
    const system = (call) =>
      program({ ...fromFile, cancel: false, faults: 0, route: () => ({ call }) }, async () => {
        await fetch("https://pay.example/refunds", { method: "POST" });
        writeFileSync("state", "failed");
      });
    expect(await verdict(system("refund"), "honest-status")).toBe("violated");
    expect(await proof(system("refunds"), "honest-status")).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringContaining('reports on "refund", which no run dispatches'),
    });
  });

  test.each([
    [() => ({ refund: "complete" }), /"refund".*Did you mean "completed"/],
    [() => ({ refund: false }), /"refund"/],
    [() => "completed", /must return an object/],
    [async () => ({}), /not a promise/],
    [({ ledger }) => ledger, /no part "ledger"/],
    [({ marks }) => marks[0].state, /Cannot read/],
  ])("a bad result is an error that names the option: %s", async (status, message) => {
    const checked = proof(
      program({ status }, (world) => world.call("refund")),
      "honest-status",
    );
    await expect(checked).rejects.toThrow("In the status option: ");
    await expect(checked).rejects.toThrow(message);
  });

  test("so is a bad option", () => {
    expect(() => program({ status: {} }, () => {})).toThrow("status must be a function");
    expect(() => program({ records: { tables: "runs" } }, () => {})).toThrow("records.tables must be a list");
  });
});
