// Generated programs run against a real server with real timers, and then in the world. The world must have it all.
import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setImmediate as immediate, setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import * as undici from "undici";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { program } from "../../../../programs/program.ts";
import { caseCount } from "../../../cases.ts";
import { coldProgram, endings } from "../../support.ts";

/** A busy machine can also stall a real run between steps, which is a stated blind spot. A real gap fails every time. */
const STALLS = { retry: 2 };

const half = (response) => response.writeHead(200).write('{"paid":');
const status = (code, headers) => (response) => response.writeHead(code, headers).end("{}");
const page = (code) => (response) => response.writeHead(code, { "content-type": "text/html" }).end("<html></html>");
const behaviours = {
  whole: status(200),
  slow: (response) => setTimeout(status(200), 15, response),
  "late body": (response) => half(response) && setTimeout(() => response.end("true}"), 15),
  reset: (response) => response.socket.resetAndDestroy(),
  close: (response) => response.socket.destroy(),
  "reset in the body": (response) => half(response) && setTimeout(() => response.socket?.resetAndDestroy(), 10),
  "close in the body": (response) => half(response) && setTimeout(() => response.socket?.destroy(), 10),
  500: status(500),
  502: page(502),
  503: status(503, { "retry-after": "1" }),
  504: page(504),
  429: status(429, { "retry-after": "1" }),
};
const server = createServer((request, response) => {
  const behaviour = behaviours[decodeURIComponent(request.url.slice(1))];
  request.resume().on("end", () => behaviour(response));
});
beforeAll(() => new Promise((resolve) => server.listen(0, "127.0.0.1", resolve)));
afterAll(() => server.close().closeAllConnections());
const urlOf = (behaviour) => `http://127.0.0.1:${server.address().port}/${behaviour}`;

/** A run may not be aimed at the server. */
const SIMULATED = "http://shop.example/any";

const describeError = (error) => [error.name, ...(error.name === "TypeError" ? [error.message, error.cause.code] : [])];
const waits = {
  none: () => {},
  immediate: () => immediate(),
  tick: () => new Promise((resolve) => process.nextTick(resolve)),
  short: () => sleep(1),
  long: () => sleep(12),
};
const wait = fc.constantFrom(...Object.keys(waits));
const plans = fc.record({
  method: fc.constantFrom("POST", "GET"),
  signal: fc.constantFrom("none", "cancel", "timeout"),
  beforeRead: wait,
  read: fc.constantFrom("json", "text", "stream"),
  beside: fc.array(wait, { maxLength: 2 }),
});

/**
 * The marks of a real run. The world takes a step to need no time, so it never reorders the timers that one step sets.
 * A real run whose first step was held up by the machine could, and is made again.
 */
async function realMarks(start) {
  for (;;) {
    const marks = [];
    const began = performance.now();
    const running = start((text) => marks.push(text));
    await waits.tick().then(waits.tick);
    const heldUp = performance.now() - began > 2.5;
    await running;
    if (!heldUp) return marks.join(" ");
  }
}

async function run(plan, { fetch, url, cancel, mark }) {
  const signal = plan.signal === "timeout" ? AbortSignal.timeout(8) : plan.signal === "cancel" ? cancel : undefined;
  const request = async () => {
    const response = await fetch(url, { method: plan.method, signal });
    mark(`${response.status}/${response.headers.get("retry-after")}/${response.url === new URL(url).href}`);
    await waits[plan.beforeRead]();
    if (plan.read !== "stream") await response[plan.read]();
    else for await (const _ of response.body);
    mark("read");
  };
  const beside = async () => {
    for (const name of plan.beside) {
      await waits[name]();
      mark(name);
    }
  };
  await Promise.all([request().catch((error) => mark(describeError(error).join("/"))), beside()]);
}

test.each(fc.sample(plans, { seed: 11, numRuns: caseCount(8) }))(
  "the world has every real outcome of %j",
  STALLS,
  async (plan) => {
    const real = await Promise.all(
      Object.keys(behaviours).map(async (behaviour, index) => {
        await sleep(index * 20);
        return realMarks((mark) => {
          const controller = new AbortController();
          if (index % 2 === 0) setTimeout(() => controller.abort(), index);
          return run(plan, { fetch, url: urlOf(behaviour), cancel: controller.signal, mark });
        });
      }),
    );
    const options = { error: 1, decline: 0, microtasks: 0, cancel: plan.signal === "cancel" && "user-cancel" };
    // With no dispatch before it, a lookup finds nothing.
    const route = () => ({ respond: ({ status }) => (status === 404 ? Response.json({}) : undefined) });
    const system = program({ ...options, route }, (world) =>
      run(plan, { fetch: world.fetch, url: SIMULATED, cancel: world.signal, mark: world.mark }),
    );
    const simulated = await endings(system);
    expect(new Set(real).size).toBeGreaterThan(1);
    expect(real.filter((ending) => !simulated.includes(ending))).toEqual([]);
  },
);

const chains = fc.array(fc.array(fc.constantFrom("immediate", "tick", 1, 5, 9), { minLength: 1, maxLength: 2 }), {
  minLength: 2,
  maxLength: 3,
});
const runChains = (plan, mark, work = () => {}) =>
  Promise.all(
    plan.map(async (chain, index) => {
      for (const item of chain) {
        await (waits[item]?.() ?? sleep(item));
        mark(String(index));
        if (item !== "tick") work();
      }
    }),
  );

test.each(fc.sample(chains, { seed: 11, numRuns: caseCount(15) }).map((plan) => [plan]))(
  "the world has every real order of the timers %j",
  STALLS,
  async (plan) => {
    const system = program({ cancel: false }, (world) => runChains(plan, world.mark));
    const simulated = await endings(system);
    for (const busy of [0, 0, 1, 3]) {
      const work = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, busy);
      expect(simulated).toContain(await realMarks((mark) => runChains(plan, mark, work)));
    }
  },
);

test.each([
  ["a GET with a body", (url) => [url, { body: "a" }]],
  ["a HEAD with an empty body", (url) => [url, { method: "HEAD", body: "" }]],
  ["a TRACE", (url) => [url, { method: "TRACE" }]],
  ["a password in the URL", (url) => [url.replace("//", "//a:b@")]],
  ["another scheme", (url) => [url.replace("http", "ftp")]],
  ["a stream with no duplex", (url) => [url, { method: "POST", body: new ReadableStream() }]],
  ["a reserved header", (url) => [url, { headers: { "transfer-encoding": "chunked" } }]],
  ["a bad option", (url) => [url, { redirect: "never" }]],
])("%s is refused as by the real fetch", async (_, make) => {
  const outcome = (send) => send(...make(urlOf("whole"))).then(String, String);
  const real = await outcome(fetch);
  expect(real).toMatch(/^TypeError/);
  expect(await endings(program({}, async (world) => world.mark(await outcome(world.fetch))))).toEqual([real]);
});

test("a body that has arrived whole cannot be read after an abort", async () => {
  const outcome = async (send) => {
    const controller = new AbortController();
    const response = await send(send === fetch ? urlOf("whole") : SIMULATED, {
      method: "POST",
      signal: controller.signal,
    });
    await sleep(5);
    controller.abort(new Error("stopped"));
    return response.text().then(String, String);
  };
  const system = program({ cancel: false, timeouts: false }, async (world) => world.mark(await outcome(world.fetch)));
  expect(await endings(system)).toEqual([await outcome(fetch)]);
});

describe("the same client code against the same site, real and simulated", STALLS, () => {
  const NOTED = ["authorization", "cookie", "content-language", "idempotency-key"];
  /** What the site has been sent in the current run. */
  let heard = [];

  /** It answers with the query's `status` and `to`, for the first `times` requests to a path. `/loop/N` redirects N times. */
  function site({ method, url, headers, body }) {
    const { status = 200, to, times = Infinity } = Object.fromEntries(url.searchParams);
    const start = `${method} ${url.pathname} `;
    const isOver = heard.filter((line) => line.startsWith(start)).length >= times;
    heard.push(`${start}[${body}] ${NOTED.filter((name) => headers.has(name))}`);
    const left = Number(/^\/loop\/(\d+)/.exec(url.pathname)?.[1]);
    if (left > 0) return new Response("again", { status: 302, headers: { location: `/loop/${left - 1}` } });
    const init = { status: isOver ? 200 : Number(status), headers: to === undefined ? {} : { location: to } };
    return new Response(method === "HEAD" ? null : "page", init);
  }

  const servers = [0, 1].map(() =>
    createServer(async (request, response) => {
      const body = await text(request).catch(() => undefined);
      if (body === undefined) return;
      const url = new URL(request.url, "http://site");
      const answer = site({ method: request.method, url, headers: new Headers(request.headers), body });
      response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
    }),
  );
  beforeAll(() => Promise.all(servers.map((each) => once(each.listen(0, "127.0.0.1"), "listening"))));
  afterAll(() => {
    for (const each of servers) each.close().closeAllConnections();
  });

  async function transcript(use, [here, there]) {
    heard = [];
    const outcome = await use(here, there).then(
      async (response) => {
        const { status = response.statusCode, redirected, url, body } = response;
        return [status, redirected, url?.replace(/\?.*/, ""), body && (await text(body))];
      },
      // A request that has failed may still be on its way.
      (error) => sleep(20, [error.name, error.code, error.message, error.cause?.message]),
    );
    return JSON.stringify([outcome, heard]).replaceAll(here, "here").replaceAll(there, "there");
  }

  async function expectAsOnNode(use) {
    const real = await transcript(
      use,
      servers.map((each) => `http://127.0.0.1:${each.address().port}`),
    );
    const route = (request) => {
      const response = site(request);
      return { effect: false, respond: () => response };
    };
    const system = coldProgram({ cancel: false, timeouts: false, error: 0, decline: 0, route }, async (world) =>
      world.mark(await transcript(use, ["http://here.example", "http://there.example"])),
    );
    expect(await endings(system)).toEqual([real]);
  }

  const headers = Object.fromEntries(NOTED.map((name) => [name, "x"]));
  const post = { method: "POST", body: "order-7", headers };
  const streamed = () => ({ ...post, body: new Blob(["order-7"]).stream(), duplex: "half" });
  const moved = (origin, status, to = "/new") => `${origin}/old?${new URLSearchParams({ status, to })}`;

  describe.each([301, 302, 303, 307, 308, 300])("a %i", (status) => {
    test.each([
      ["a POST", (url) => fetch(url, post)],
      ["a PUT", (url) => fetch(url, { ...post, method: "PUT" })],
      ["a GET", (url) => fetch(url, { headers })],
      ["a HEAD", (url) => fetch(url, { method: "HEAD", headers })],
      ["a blob", (url) => fetch(url, { ...post, body: new Blob(["order-7"]) })],
      ["a stream", (url) => fetch(url, streamed())],
      ["a Request", (url) => fetch(new Request(url, post))],
      ["a Request with a stream", (url) => fetch(new Request(url, streamed()))],
      ["redirect: manual", (url) => fetch(new Request(url, { redirect: "manual" }))],
      ["redirect: error", (url) => fetch(url, { redirect: "error" })],
    ])("to %s", (_, send) => expectAsOnNode((here) => send(moved(here, status))));
  });

  test.each([
    ["to another origin", (here, there) => fetch(moved(here, 307, `${there}/new#part`), post)],
    ["there and back", (here, there) => fetch(moved(here, 307, moved(there, 308, `${here}/new`)), post)],
    ["to nowhere", (here) => fetch(`${here}/old?status=302`)],
    ["to another scheme", (here) => fetch(moved(here, 302, "data:,x"))],
    ["to a bad URL", (here) => fetch(moved(here, 302, "http://"))],
    ["to a URL with a password", (here, there) => fetch(moved(here, 302, there.replace("//", "//a:b@")))],
    ["20 times", (here) => fetch(`${here}/loop/20`)],
    ["21 times", (here) => fetch(`${here}/loop/21`)],
    ["and a clone", async (here) => (await fetch(moved(here, 302))).clone()],
    ["of undici's request", (here) => undici.request(moved(here, 302))],
    ["of undici's fetch", (here) => undici.fetch(moved(here, 307), post)],
  ])("a redirect %s", (_, use) => expectAsOnNode(use));

  /** One chunk, and then `next`, after which it never ends. */
  async function* stalling(next) {
    yield Buffer.from("order");
    await sleep(5);
    next();
    await new Promise(() => {});
  }
  describe.each([
    ["fetch", (url, body, signal) => fetch(url, { method: "POST", body, duplex: "half", signal })],
    ["a Request", (url, body, signal) => fetch(new Request(url, { method: "POST", body, duplex: "half", signal }))],
    ["undici", (url, body, signal) => undici.request(url, { method: "POST", body: Readable.from(body), signal })],
  ])("an upload with %s", (_, send) => {
    test("arrives whole", () =>
      expectAsOnNode((here) => send(here, Readable.from([Buffer.from("a"), Buffer.from("b")]))));

    test.each(["before", "during"])("ends with an abort %s it", (when) =>
      expectAsOnNode((here) => {
        const controller = new AbortController();
        const abort = () => controller.abort(new Error("stopped"));
        if (when === "before") abort();
        return send(here, stalling(abort), controller.signal);
      }),
    );

    test("fails with its source", () =>
      expectAsOnNode((here) =>
        send(
          here,
          stalling(() => {
            throw new Error("unreadable");
          }),
        ),
      ));
  });

  const { Agent, Client, Pool, RetryAgent, interceptors } = undici;
  const retry = { methods: ["GET", "POST"], minTimeout: 1, maxRetries: 2 };
  const keying = (dispatch) => (options, handler) =>
    dispatch({ ...options, headers: { "idempotency-key": "k" } }, handler);
  async function withGlobal(dispatcher, use) {
    const before = undici.getGlobalDispatcher();
    undici.setGlobalDispatcher(dispatcher);
    return use().finally(() => undici.setGlobalDispatcher(before));
  }

  describe.each([
    ["an Agent", () => new Agent({ connections: 1 })],
    ["a Pool", (origin) => new Pool(origin)],
    ["a Client", (origin) => new Client(origin)],
    ["a RetryAgent", () => new RetryAgent(new Agent(), retry)],
    ["a RetryAgent that does not throw", () => new RetryAgent(new Agent(), { ...retry, throwOnError: false })],
    ["composed interceptors", () => new Agent().compose(interceptors.retry(retry), keying)],
    ["a factory", () => new Agent({ factory: (origin) => new Pool(origin).compose(interceptors.retry(retry)) })],
  ])("%s", (_, make) => {
    describe.each([1, 9])("and %i answers of 503", (times) => {
      test.each([
        ["request", (url, dispatcher) => undici.request(url, { ...post, dispatcher })],
        ["undici's fetch", (url, dispatcher) => undici.fetch(url, { dispatcher })],
        ["the global fetch", (url, dispatcher) => fetch(url, { dispatcher })],
        ["the global fetch of a POST", (url, dispatcher) => fetch(url, { ...post, dispatcher })],
        ["setGlobalDispatcher", (url, dispatcher) => withGlobal(dispatcher, () => fetch(url))],
      ])("with %s", (_, send) => expectAsOnNode((here) => send(`${here}/busy?status=503&times=${times}`, make(here))));
    });
  });

  test.each([
    [
      "follows redirects",
      (here) =>
        undici.request(moved(here, 307), {
          ...post,
          dispatcher: new Agent().compose(interceptors.redirect({ maxRedirections: 1 })),
        }),
    ],
    [
      "takes a query and lists of headers",
      (here) =>
        undici.request(here, { query: { status: 201 }, headers: { cookie: ["a", "b"], authorization: undefined } }),
    ],
    [
      "closes after its requests",
      async (here) => {
        const dispatcher = new Agent();
        let response: unknown;
        void undici.request(here, { dispatcher }).then((given) => (response = given));
        await dispatcher.close();
        return response;
      },
    ],
    [
      "refuses a request once it is closed",
      async (here) => {
        const dispatcher = new Agent();
        await dispatcher.close();
        return fetch(here, { dispatcher });
      },
    ],
    [
      "ends its requests when it is destroyed",
      (here) => {
        const dispatcher = new Agent();
        const body = stalling(() => dispatcher.destroy(new Error("stopped")));
        return undici.request(here, { method: "POST", body, dispatcher });
      },
    ],
  ])("an Agent %s", (_, use) => expectAsOnNode(use));
});
