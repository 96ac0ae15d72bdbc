import { afterEach, expect, test, vi } from "vitest";
import { always, program, suite } from "../../index.ts";
import { SuiteTests } from "../../runner/suite-tests.ts";

afterEach(() => vi.restoreAllMocks());

/** Asks for each property in turn, as tests do. Gives each verdict, or the message of its error. */
async function outcomes(properties, { options = { runs: 3 }, body = () => {}, asked = properties } = {}) {
  const system = program({}, async (world) => {
    body();
    await world.pause("think");
  });
  const shop = suite({ name: "shop", system, properties });
  const searches = new SuiteTests(options, 1000_000);
  const selected = properties.map(({ name }) => name);
  const found = [];
  for (const { name: property } of asked) {
    const request = { suite: shop, property, selected, tests: 2, seed: "s", signal: new AbortController().signal };
    found.push(
      await searches.report(request).then(
        ({ results }) => results[0].verdict,
        ({ message }) => message,
      ),
    );
  }
  return found;
}

const fine = always("fine", () => true);

test("a predicate that throws fails only its own test", async () => {
  const broken = always("broken", () => JSON.parse("{"));
  expect(await outcomes([fine, broken])).toEqual(["holds", expect.stringContaining('"broken"')]);
});

test("an error that does not come again still fails a test", async () => {
  let calls = 0;
  const once = always("once", () => ++calls > 1 || JSON.parse("{"));
  expect(await outcomes([fine, once])).toEqual(["holds", expect.stringContaining('"once"')]);
});

test("a timeout fails only the test that is slow", async () => {
  let timer = new AbortController();
  vi.spyOn(AbortSignal, "timeout").mockImplementation(() => {
    timer = new AbortController();
    return timer.signal;
  });
  const slow = always("slow", () => timer.abort() ?? true);
  expect(await outcomes([slow, fine])).toEqual([expect.stringContaining("timed out after 1000000 ms"), "holds"]);
});

test("a test that is retried searches again", async () => {
  const runsFor = async (asked) => {
    let runs = 0;
    await outcomes([fine, always("good", () => true)], { asked, body: () => void runs++ });
    return runs;
  };
  expect(await runsFor([fine, fine])).toBeGreaterThan(await runsFor([fine]));
});
