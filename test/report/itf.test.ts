import { expect, test } from "vitest";
import { toItf } from "../../report/itf.ts";
import { stormy } from "./support.ts";

test("there is a state for the start and for each step, and each sets every variable", async () => {
  const { vars, states, loop } = JSON.parse(toItf({ ...(await stormy()), loop: 4 }));
  expect(states.map((state) => state["#meta"].index)).toEqual([0, 1, 2, 3, 4, 5, 6]);
  for (const state of states) expect(Object.keys(state)).toEqual(["#meta", ...vars]);
  expect(states.map(({ ledger }) => ledger.calls[0].effects["#bigint"]).join("")).toBe("0000001");
  expect(states[4]["mbt::actionTaken"]).toBe("agent cancel");
  expect(states[4]["stopcheck::active"]["#map"]).toContainEqual([
    "agent",
    { "#set": expect.arrayContaining(["agent.run.ended"]) },
  ]);
  expect(loop).toBe(4);
});

test("values that ITF lacks or reserves are encoded, not passed through", async () => {
  const run = await stormy();
  const data = { "#meta": 1e21, user: { half: 0.5, nothing: null, odd: { "#set": "x" }, tagged: { tag: "a" } } };
  const { states } = JSON.parse(toItf({ ...run, scenes: [{ ...run.scenes[0], data, typedData: undefined }] }));
  const none = { tag: "None", value: { "#tup": [] } };
  expect(states[0].user).toEqual(none);
  expect(states[1]).toMatchObject({
    "#meta": { index: 1 },
    "stopcheck::data::#meta": { "#bigint": "1000000000000000000000" },
    user: {
      half: { "#unserializable": "0.5" },
      nothing: none,
      odd: { "#map": [["#set", "x"]] },
      tagged: { "#map": [["tag", "a"]] },
    },
  });
});

test("sets, maps and big integers have their tags, at any depth", async () => {
  const run = await stormy();
  const data = { user: new Map([[new Set([-(2n ** 64n)]), { owed: [new Map()] }]]) };
  const { states } = JSON.parse(toItf({ ...run, scenes: [{ ...run.scenes[0], typedData: data }] }));
  expect(states[1].user).toEqual({
    "#map": [[{ "#set": [{ "#bigint": "-18446744073709551616" }] }, { owed: [{ "#map": [] }] }]],
  });
});
