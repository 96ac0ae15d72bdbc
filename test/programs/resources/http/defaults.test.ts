// Ordinary programs under default settings, each beside its sound twin.
import { setTimeout as sleep } from "node:timers/promises";
import Stripe from "stripe";
import { describe, expect, test } from "vitest";
import { always, program } from "../../../../index.ts";
import { endings, finding, labels, replayed } from "../../support.ts";

const [LATE, ONCE] = ["no-dispatch-after-cancel", "no-duplicate-effects"];
const PAY = "https://shop.example/payments";
const keyed = (key = "order-7") => ({ "Idempotency-Key": key });
const declared = { provider: "idempotent", cancel: false };
/** Level 1 is what a default check needs, and a sample of 5 runs keeps these quick. */
const verdictOn = (property, options, body) => finding(program({ faults: 1, ...options }, body), property, { runs: 5 });

async function post(url, body, init) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body), ...init });
  await response.text();
  if (!response.ok) throw Object.assign(new Error("It failed."), { status: response.status });
}

describe("HTTP fails by default", () => {
  const statuses = (options, method) =>
    endings(
      program({ cancel: false, timeouts: false, ...options }, async (world) => {
        world.mark(String((await fetch(PAY, { method })).status));
      }),
    );

  test.each([
    [{}, "POST", "200 400 401 402 403 404 429 500 502 503 504"],
    [{}, "GET", "200 400 401 403 404 429 500 502 503 504"],
    [{ error: 0 }, "POST", "200 400 401 402 403 404"],
    [{ decline: 0 }, "GET", "200 429 500 502 503 504"],
    [{ faults: 0 }, "GET", "200"],
  ])("with %j, a %s gets %s", async (options, method, expected) => {
    expect((await statuses(options, method)).join(" ")).toBe(expected);
  });

  test("but world.call does not", async () => {
    const body = (world) => world.call("pay").catch(({ name }) => world.mark(name));
    expect(await endings(program({ cancel: false }, body))).toEqual(["", "TimeoutError"]);
  });

  test.each([
    [{}, "violated"],
    [keyed(), "holds"],
  ])("a retry on a 5xx with the headers %j is %s", async (headers, verdict) => {
    const found = await verdictOn(ONCE, declared, async () => {
      for (const _ of [1, 2]) if ((await fetch(PAY, { method: "POST", headers })).status < 500) return;
    });
    expect(found.verdict).toBe(verdict);
  });

  test("a route that always gives one response does not turn an error into a success", async () => {
    const route = () => ({ call: "pay", respond: () => Response.json({ paid: true }) });
    const found = await verdictOn("honest-status", { route }, async (world) => {
      if ((await fetch(PAY, { method: "POST" })).ok) world.report("pay", "completed");
    });
    expect(found.verdict).toBe("holds");
  });
});

describe("a refusal", () => {
  const retrying = (givesUp, headersOf = () => keyed()) =>
    verdictOn("settles", { ...declared, maxSteps: 15 }, async () => {
      for (let attempt = 0; ; attempt++) {
        const error = await post(PAY, {}, { headers: headersOf(attempt) }).catch((caught) => caught);
        if (!error || error.status >= 500 || givesUp(error.status)) return;
        await sleep(1000);
      }
    });
  const unless = (status) => (other) => other !== status && other < 429;

  test("comes again for ever, at no further cost", async () => {
    expect(labels(await retrying(() => false))).toContainEqual(expect.stringMatching(/^tool refusal-again/));
    expect((await retrying((status) => status < 429)).verdict).toBe("holds");
  });

  test("of the credentials ends with new ones, in whatever header", async () => {
    expect((await retrying(unless(401))).verdict).toBe("violated");
    expect((await retrying(unless(401), (attempt) => ({ ...keyed(), "x-session": `s${attempt}` }))).verdict).toBe(
      "holds",
    );
  });

  test("with 402 is stored under its key", async () => {
    expect((await retrying(unless(402), (attempt) => ({ ...keyed(), authorization: `t${attempt}` }))).verdict).toBe(
      "violated",
    );
    expect((await retrying(unless(402), (attempt) => keyed(`try-${attempt}`))).verdict).toBe("holds");
  });

  test("commits nothing", async () => {
    const found = await verdictOn("honest-status", { route: () => ({ call: "pay" }) }, (world) =>
      post(PAY, {}).catch(({ status }) => world.report("pay", status < 409 ? "failed" : "unresolved")),
    );
    expect(found.verdict).toBe("holds");
  });
});

describe("a write that is sent only after a failure", () => {
  const numbered = () => post(PAY, { attempt: 1 }).catch(() => post(PAY, { attempt: 2 }));
  const singles = () =>
    post("https://mail.example/batch", [1, 2]).catch(() => post("https://mail.example/logistics", 1));

  test.each([numbered, singles])("may be a retry: %o", async (body) => {
    expect(await verdictOn(ONCE, {}, body)).toMatchObject({ verdict: "inconclusive", caveats: ["possible-retry"] });
  });

  test("is settled by a route", async () => {
    expect((await verdictOn(ONCE, { route: () => ({ call: "pay" }) }, numbered)).verdict).toBe("violated");
    expect((await verdictOn(ONCE, { route: ({ body }) => ({ call: body }) }, numbered)).verdict).toBe("holds");
  });

  test("withholds only the properties that it bears on", async () => {
    expect((await verdictOn("settles", {}, numbered)).verdict).toBe("holds");
    const own = always("own", () => true);
    expect(await verdictOn(own, {}, numbered)).toMatchObject({ verdict: "passed", caveats: ["unknown-operation"] });
  });

  test("is no retry if a run with no fault sends it too, or if the first outcome is known", async () => {
    const both = () =>
      post(PAY, 1)
        .catch(() => {})
        .then(() => post(PAY, 2));
    const afterRefusal = () => post(PAY, 1).catch(({ status }) => status === 402 && post(PAY, 2));
    for (const body of [both, afterRefusal]) expect((await verdictOn(ONCE, {}, body)).verdict).toBe("holds");
  });
});

describe("writes to two hosts at once", () => {
  const both = (bodyOf) => () =>
    Promise.all(["pay", "backup"].map((host) => post(`https://${host}.example/a`, bodyOf(host))));
  const [hedge, options] = [both(() => 7), { faults: 0 }];

  test("may be a hedge if they have one body, until a route says", async () => {
    expect(await verdictOn(ONCE, options, hedge)).toMatchObject({ verdict: "passed", caveats: ["hedged-request"] });
    expect((await verdictOn(ONCE, { ...options, route: () => ({ call: "pay" }) }, hedge)).verdict).toBe("violated");
    expect((await verdictOn(ONCE, { ...options, route: ({ url }) => ({ call: url.host }) }, hedge)).verdict).toBe(
      "holds",
    );
    expect((await verdictOn("settles", options, hedge)).verdict).toBe("holds");
  });

  test("are two operations if they differ", async () => {
    expect((await verdictOn(ONCE, options, both(String))).verdict).toBe("holds");
  });
});

describe("a key", () => {
  const resending = (second) => () =>
    post(PAY, {}, { headers: keyed() }).catch(() => post(second, {}, { headers: keyed() }));
  const oneCall = { ...declared, route: () => ({ call: "pay" }) };

  test("is honoured only on the user's word, if it is sent twice", async () => {
    expect(await verdictOn(ONCE, {}, resending(PAY))).toMatchObject({ verdict: "passed", caveats: ["trusted-key"] });
    expect((await verdictOn(ONCE, declared, resending(PAY))).verdict).toBe("holds");
    expect((await verdictOn("settles", {}, resending(PAY))).verdict).toBe("holds");
    expect((await verdictOn(ONCE, {}, () => post(PAY, {}, { headers: keyed() }))).verdict).toBe("holds");
  });

  test("belongs to one host", async () => {
    expect((await verdictOn(ONCE, oneCall, resending("https://backup.example/payments"))).verdict).toBe("violated");
    const body = async () => {
      for (const url of [PAY, "https://mail.example/send"]) await post(url, {}, { headers: keyed() });
    };
    expect((await verdictOn(ONCE, declared, body)).verdict).toBe("holds");
  });

  test.each([
    [5, "200"],
    [6, "422"],
  ])("covers the payload: sent again for the amount %i, it gets %s", async (amount, status) => {
    const send = (sum) => fetch(PAY, { method: "POST", headers: keyed(), body: `amount=${sum}` });
    const body = (world) =>
      send(5)
        .then(() => send(amount))
        .then((response) => world.mark(String(response.status)));
    expect(await endings(program({ ...oneCall, faults: 0 }, body))).toEqual([status]);
  });

  // Checked against `generateV1Error` in stripe-node's Error.js, which needs a 400 and the type `idempotency_error`.
  test("that is reused makes Stripe's client throw its idempotency error", async () => {
    const body = async (world) => {
      const { refunds } = new Stripe("sk_test_unused", { telemetry: false });
      await refunds.create({ charge: "ch_1" }, { idempotencyKey: "k" });
      await refunds.create({ charge: "ch_2" }, { idempotencyKey: "k" }).catch(({ type }) => world.mark(type));
    };
    expect(await endings(program({ ...declared, faults: 0 }, body))).toEqual(["StripeIdempotencyError"]);
  });
});

describe("a GET that is about no dispatch", () => {
  const checking =
    (passesSignal) =>
    async ({ signal }) => {
      if (!(await fetch("https://shop.example/orders/7", { signal })).ok) return;
      for (const step of [1, 2]) await post(PAY, step, { signal: passesSignal ? signal : undefined });
    };

  test("succeeds, so the code behind it is checked", async () => {
    expect((await verdictOn(LATE, {}, checking(false))).verdict).toBe("violated");
    expect((await verdictOn(LATE, {}, checking(true))).verdict).toBe("holds");
  });

  test("that got a 404 in a saved file still does, each time", async () => {
    const call = "GET https://shop.example/orders/7";
    const exchange = [
      { actor: "provider", action: "receive", call, message: "lookup" },
      { actor: "tool", action: "receive", call, message: "not-found" },
    ];
    const system = program({ decline: 0 }, async (world) => {
      for (const _ of [1, 2]) world.mark(String((await fetch("https://shop.example/orders/7")).status));
    });
    const property = always("found", ({ marks }) => marks.join() !== "404,404");
    const steps = [{ actor: "agent", action: "start" }, ...exchange, ...exchange];
    expect((await replayed(system, property, { steps })).outcome).toBe("violates");
  });
});

test.each(["honest-status", "stable-status", "known-outcome"])(
  "%s is inconclusive if nothing is reported",
  async (property) => {
    expect(await verdictOn(property, {}, () => post(PAY, {}))).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringContaining("world.report"),
    });
  },
);

test("a proof names at most three things that it left out, each with its line", async () => {
  const { assumed } = await verdictOn(ONCE, { error: 0 }, () => fetch(PAY, { method: "POST" }));
  expect(assumed.map(({ paste }) => paste)).toEqual(["error: 1", "crash: 1", "faults: 2"]);
});
