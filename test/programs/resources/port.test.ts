import { expect, test } from "vitest";
import { bound, guess } from "../../../checker/caveat.ts";
import { programWith } from "../../../programs/program.ts";
import { resources } from "../../../programs/resources/all.ts";
import { always } from "../../../properties/define.ts";
import { finding, labels, proof, replayed } from "../support.ts";

/** A printer with a queue. It knows nothing of the core but the port. */
const printer = {
  shows: { tray: [] },
  open: () => (port) => {
    let tray = [];
    const print = (page, signal) => {
      if (signal?.aborted) return;
      port.record({ type: "dispatch", call: page });
      port.caveat(bound("printer", "the printer never jams"));
      if (page === "photo") port.caveat(guess("ink", "The printer may lack colour.", { paste: "ink: true" }));
      const withdraw = port.offer({ ways: [{ step: { actor: "printer", action: "print", page }, fair: true }] }, () => {
        port.record({ type: "commit", call: page, effect: true });
        tray = [...tray, page];
        port.show("tray", tray);
      });
      signal?.addEventListener("abort", withdraw);
    };
    return { world: { print } };
  },
};

const office = (body) => programWith([...resources, printer], { microtasks: 0 }, body);

test("a resource from outside gives a counterexample that shrinks and replays", async () => {
  const system = office(async (world) => {
    for (const page of ["a", "b", "c"]) {
      world.print(page);
      await world.pause(page);
    }
  });
  const found = await finding(system, "no-effect-after-cancel", { search: "random" });
  expect(labels(found)).toEqual(["agent cancel", "agent start", "printer print (page a)"]);
  expect(await replayed(system, "no-effect-after-cancel", found.path)).toMatchObject({ outcome: "violates" });
});

test("an offer that is withdrawn is never taken, and the resource's bound is in the proof", async () => {
  const system = office(async (world) => world.print("a", world.signal));
  expect(await proof(system, "no-effect-after-cancel")).toMatchObject({
    verdict: "holds",
    bounds: expect.stringContaining("the printer never jams"),
  });
});

test("predicates read what it shows, from before its first use", async () => {
  const system = office(async (world) => ["a", "b"].map((page) => world.print(page)));
  const inOrder = always("in order", ({ tray }) => tray[0] !== "b");
  expect(labels(await proof(system, inOrder))).toEqual(["agent start", "printer print (page b)"]);
});

test("its guess withholds the proof, with the line to paste", async () => {
  const system = office(async (world) => world.print("photo"));
  expect(await proof(system, "no-duplicate-effects")).toMatchObject({
    verdict: "passed",
    caveats: ["ink"],
    reason: expect.stringMatching(/ink: true$/),
  });
});
