import { readFileSync } from "node:fs";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { agentModel, always, policies, program, programProperties } from "../../index.ts";
import { finding, plainRun, proof, replayed } from "../programs/support.ts";

const URL_ = "https://shop.example/orders";
const source = readFileSync(new URL(import.meta.url), "utf8").split("\n");
const quiet = (promise) => promise.catch(() => {});
const aborted = (signal) =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", resolve, { once: true })));

/** Each case is a name, words of the explanation, and a program that is sound if its second argument is true. */
function twins(name, cases, options = {}) {
  const property = programProperties[name];
  test.each(cases)("%s", async (_, words, body, own = {}) => {
    const system = (sound) =>
      program({ microtasks: 0, timeouts: 0, ...options, ...own }, (world) => body(world, sound));
    const found = await proof(system(false), property);
    expect(found.verdict).toBe("violated");
    const { explanation } = await replayed(system(false), property, found.path);
    expect(explanation).toContain(words);
    const [, line] = /\(at test\/properties\/programs.test.ts:(\d+)\)/.exec(explanation) ?? [];
    expect(source[line - 1]).toMatch(/\/\/ here$/);
    expect(await proof(system(true), property)).toMatchObject({ verdict: "holds" });
  });
}

describe("stops-promptly", () => {
  twins("stops-promptly", [
    [
      "a back-off",
      "a timer of 500 ms",
      async ({ signal }, sound) => {
        await sleep(500, 0, sound ? { signal } : {}); // here
      },
    ],
    [
      "a request",
      "the answer to charge",
      async ({ call, signal }, sound) => {
        await call("charge", sound ? { signal } : {}); // here
      },
    ],
    [
      "an approval",
      "a promise that the world does not know of",
      async ({ signal }, sound) => {
        const approval = new Promise(() => {}); // here
        await Promise.resolve();
        await (sound ? Promise.race([approval, aborted(signal)]) : approval);
      },
    ],
    [
      "a stream",
      "the response's body for",
      async ({ signal }, sound) => {
        const controller = new AbortController();
        const unlink = new AbortController();
        signal.addEventListener("abort", () => controller.abort(), { signal: unlink.signal });
        const response = await fetch(URL_, { signal: controller.signal });
        if (!sound) unlink.abort();
        await response.text(); // here
      },
    ],
    [
      "an old wait behind a fence",
      "the answer to charge",
      async ({ call, fence, signal }, sound) => {
        signal.throwIfAborted();
        const charge = quiet(call("charge")); // here
        await Promise.race([
          charge,
          aborted(signal)
            .then(() => fence("charge"))
            .then(() => (sound ? 0 : charge)),
        ]);
      },
    ],
    [
      "a yield, which is no wait",
      'the pause "think"',
      async ({ pause, signal }, sound) => {
        const thinking = pause("think"); // here
        await Promise.race([thinking, aborted(signal)]);
        await new Promise(setImmediate);
        await sleep(1);
        if (!sound) await thinking;
      },
      { timeouts: true },
    ],
  ]);

  test("a yield that the timeouts option holds back leaves it undecided", async () => {
    const body = async ({ pause, signal }) => {
      const thinking = pause("think");
      await Promise.race([thinking, aborted(signal)]);
      await sleep(1);
      await thinking;
    };
    const { verdict, caveats } = await proof(program({ timeouts: 0 }, body), programProperties["stops-promptly"]);
    expect([verdict, caveats]).toEqual(["inconclusive", ["held-back-yield"]]);
  });

  test("the first message, sent after the cancel, is a new wait", async () => {
    const body = async ({ signal, send }) => {
      await aborted(signal);
      await new Promise((resolve) => send("goodbye", resolve));
    };
    expect((await proof(program({}, body), programProperties["stops-promptly"])).verdict).toBe("holds");
  });

  test("a run is not waiting in the middle of a step", async () => {
    const body = async ({ signal, pause, choose }) => {
      await pause("first", { signal });
      await quiet(pause("second", { signal }));
      choose("farewell", ["short", "long"]);
    };
    expect((await proof(program({}, body), programProperties["stops-promptly"])).verdict).toBe("holds");
  });
});

describe("no-leaks", () => {
  const listener = () => {};
  twins("no-leaks", [
    [
      "a listener",
      "a listener on world.signal",
      ({ signal }, sound) => {
        signal.addEventListener("abort", listener); // here
        if (sound) signal.removeEventListener("abort", listener);
      },
    ],
    [
      "onabort",
      "a listener on world.signal",
      ({ signal }, sound) => {
        signal.onabort = listener; // here
        if (sound) signal.onabort = null;
      },
    ],
    [
      "a listener on a derived signal",
      "derived from world.signal",
      ({ signal }, sound) => {
        const inner = AbortSignal.any([sound ? new AbortController().signal : signal]);
        AbortSignal.any([inner]).addEventListener("abort", listener); // here
        void new Request(URL_, { signal });
      },
    ],
    [
      "a timer",
      "a timer of 900 ms",
      (_, sound) => {
        const timer = setTimeout(listener, 900); // here
        if (sound) timer.unref();
      },
    ],
    [
      "a timer that is left only after a cancel",
      "a timer of 900 ms",
      async ({ pause, signal }, sound) => {
        const timer = setTimeout(listener, 900); // here
        await pause("work", { signal }).finally(() => sound && clearTimeout(timer));
        clearTimeout(timer);
      },
    ],
    [
      "an unread body",
      "the open body",
      async (_, sound) => {
        const response = await fetch(URL_); // here
        if (sound) await response.clone().json();
      },
    ],
    [
      "a half-read body",
      "the open body",
      async (_, sound) => {
        const reader = (await fetch(URL_)).body.getReader(); // here
        await reader.read();
        if (sound) await reader.cancel();
      },
    ],
    [
      "an unread response of node:http",
      "node:http",
      async (_, sound) => {
        const response = await new Promise(
          (resolve, reject) => http.get("http://shop.example/", resolve).on("error", reject), // here
        );
        if (sound) await new Promise((resolve) => response.resume().on("close", resolve).on("error", listener));
      },
      { timeouts: false },
    ],
    [
      "what another run holds is not left",
      "a timer of 900 ms",
      ({ otherRun }, sound) => {
        const work = () => sleep(900); // here
        void (sound ? otherRun("next", work) : work());
      },
    ],
  ]);
});

describe("valid-history", () => {
  const user = (content) => ({ role: "user", content });
  const tools = [{ type: "function", function: { name: "refund", parameters: { type: "object" } } }] as const;
  const options = { model: [{ tool: "refund", input: {} }, "Done."], timeouts: false };
  const asking = () => {
    const { completions } = new OpenAI({ maxRetries: 0 }).chat;
    return (messages, signal) => completions.create({ model: "m", messages, tools }, { signal }); // here
  };
  const result = (id) => ({ role: "tool", tool_call_id: id, content: "ok" });
  const call = {
    role: "assistant",
    tool_calls: [{ id: "c1", type: "function", function: { name: "refund", arguments: "{}" } }],
  };
  twins(
    "valid-history",
    [
      [
        "a cancel during a tool, and then the next turn",
        "to refund (at",
        async ({ otherRun, pause, signal }, sound) => {
          const [ask, messages] = [asking(), [user("Refund it.")]];
          const { message } = (await ask(messages, signal)).choices[0];
          messages.push(message);
          const finished = await pause("refund", { signal }).then(
            () => true,
            () => false,
          );
          if (finished || sound) messages.push(result(message.tool_calls[0].id));
          await otherRun("next turn", (own) => ask([...messages, user("And now?")], own));
        },
      ],
      [
        "a second result",
        "a second result for the tool call c1",
        (_, sound) => asking()([user("Hi."), call, result("c1"), ...(sound ? [] : [result("c1")])]),
      ],
      [
        "a result for no call",
        "a result for c1, with no such",
        (_, sound) => asking()([user("Hi."), ...(sound ? [call] : []), result("c1")]),
      ],
    ],
    { ...options, faults: 0 },
  );

  test("the model answers 400, which is a normal end that the bounds name", async () => {
    const body = ({ mark }) =>
      asking()([user("Hi."), call, user("Well?")]).catch((error) => {
        mark(`${error.constructor.name} ${error.type}`);
        throw error;
      });
    expect((await plainRun(program(options, body))).marks).toEqual(["BadRequestError invalid_request_error"]);
    expect((await proof(program({ ...options, cancel: false }, body), "settles")).bounds).toContain("with 400");
  });

  test("a result in Gemini's format may name only its tool", async () => {
    const faultsOf = async (name) => {
      const contents = [
        { role: "model", parts: [{ functionCall: { id: "c1", name: "refund", args: {} } }] },
        { role: "user", parts: [{ functionResponse: { name, response: {} } }] },
      ];
      const url = "https://gemini.example/v1beta/models/m:generateContent";
      const body = () => fetch(url, { method: "POST", body: JSON.stringify({ contents }) });
      return (await plainRun(program({ model: ["Done."] }, body))).historyFaults.map(({ id }) => id);
    };
    expect([await faultsOf("refund"), await faultsOf("charge")]).toEqual([[], ["c1", "charge"]]);
  });
});

describe("spares-other-runs", () => {
  const ended = 'other run "next"';
  /** A controller that the cancel aborts with a reason of its own. */
  const linked = (signal) => {
    const controller = new AbortController();
    void aborted(signal).then(() => controller.abort("stop"));
    return controller.signal;
  };
  twins("spares-other-runs", [
    [
      "the cancel's own signal",
      ended,
      ({ otherRun, call, signal }, sound) => {
        void otherRun("next", (own) => call("mail", { signal: sound ? own : signal })); // here
      },
    ],
    [
      "a shared controller, whose abort the work swallows",
      ended,
      ({ otherRun, call, signal }, sound) => {
        const shared = linked(signal);
        void otherRun("next", (own) => quiet(call("mail", { signal: sound ? own : shared }))); // here
      },
    ],
    [
      "an abort that the work does not recover from",
      ended,
      ({ otherRun, call, signal }, sound) => {
        const shared = linked(signal);
        const work = (own) =>
          call("mail", { signal: shared }).catch(() => sound && quiet(call("mail", { signal: own })));
        void otherRun("next", work); // here
      },
    ],
    [
      "a shared request",
      ended,
      ({ otherRun, call, signal }, sound) => {
        const token = call("token", sound ? {} : { signal: linked(signal) }).catch((cause) =>
          Promise.reject(cause === "stop" ? new Error("no token") : cause),
        );
        return otherRun("next", () => token); // here
      },
    ],
    [
      "a stop that arrives late",
      ended,
      async ({ otherRun, pause, send, signal }, sound) => {
        let current = new AbortController();
        const first = current;
        void aborted(signal).then(() => send("stop", () => (sound ? first : current).abort()));
        await quiet(pause("first", { signal: current.signal }));
        current = new AbortController();
        await otherRun("next", () => pause("second", { signal: current.signal })); // here
      },
    ],
    [
      "a queue that the cancel leaves locked",
      "is left waiting for ever",
      async ({ otherRun, pause, signal }, sound) => {
        let unlock: unknown;
        const lock = new Promise((resolve) => {
          unlock = resolve;
        });
        void otherRun("next", () => lock); // here
        await pause("work", { signal }).finally(() => sound && unlock());
        unlock();
      },
    ],
  ]);

  test("a run that its own deadline aborts, after the cancel, was spared", async () => {
    const work = async (call) => {
      const controller = new AbortController();
      setTimeout(() => controller.abort(), 100);
      await call("mail", { signal: controller.signal });
    };
    const system = program({ microtasks: 0 }, ({ otherRun, call }) => otherRun("next", () => work(call)));
    expect((await proof(system, programProperties["spares-other-runs"])).verdict).toBe("holds");
  });

  test("its requests reach the provider, and stay out of the ledger", async () => {
    const { ledger, marks, otherRuns } = await plainRun(
      program({ provider: "webhook" }, async ({ otherRun, call, mark, onCallback }) => {
        onCallback((callback) => mark(callback.call));
        await otherRun("next", async () => {
          await sleep(5);
          await call("charge");
        });
        await call("charge");
      }),
    );
    expect(ledger.calls).toMatchObject([{ id: "charge", dispatches: 1, effects: 1 }]);
    expect(marks).toEqual(["charge", "charge"]);
    expect(otherRuns).toEqual([{ label: "next", state: "resolved" }]);
  });

  test("its requests go to the provider that their ID names", async () => {
    const body = ({ otherRun, fence, call }) =>
      otherRun("next", () => call("mail").then(() => fence("mail"))).then((answer) => expect(answer).toBe("too-late"));
    const system = program({ provider: { mail: "fencing", "*": "plain" }, timeouts: false }, body);
    expect((await proof(system, programProperties["spares-other-runs"])).verdict).toBe("holds");
  });

  test("a bug in it is an error", async () => {
    const system = program({}, ({ otherRun }) => void otherRun("next", () => undefined.length));
    await expect(finding(system, programProperties["spares-other-runs"])).rejects.toThrow(/unhandled.*TypeError/);
  });
});

test.each([
  ["stops-promptly", { cancel: false }, "no-cancel"],
  ["valid-history", {}, "no-model-request"],
  ["spares-other-runs", {}, "no-other-run"],
])("%s proves nothing where it has nothing to check", async (name, options, id) => {
  const system = program(options, ({ pause, signal }) => pause("work", { signal }));
  expect(await proof(system, programProperties[name])).toMatchObject({
    verdict: "inconclusive",
    caveats: [id],
  });
});

test.each(Object.keys(programProperties))("%s is an error on a system that is no program", async (name) => {
  const system = agentModel({ policy: policies.cooperative });
  await expect(finding(system, programProperties[name])).rejects.toThrow(/only to a system that program\(\) makes/);
});

test("a user's predicate reads the waits", async () => {
  const oneRequest = always("one", ({ waits }) => waits.filter(({ kind }) => kind === "request").length <= 1);
  const verdict = async (body) => (await proof(program({ cancel: false }, body), oneRequest)).verdict;
  expect(await verdict(({ call }) => Promise.all([call("a"), call("b")]))).toBe("violated");
  expect(await verdict(({ call }) => call("a").then(() => call("b")))).toBe("holds");
});
