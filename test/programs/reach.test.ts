// Which lines the runs reach. Only code that stopcheck compiles is measured, so these suites are files.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check, program, properties, suite } from "../../index.ts";
import { assumptionNotes } from "../../report/blind-spots.ts";
import { loadSuites } from "../../runner/load/load.ts";
import { cli, folder, root } from "../runner/support.ts";

const SEARCH = `const search = async () => (await fetch("https://crm.example/search", { method: "POST" })).json();`;

/** A suite file whose program has these lines, from line 5 on. */
const file = (lines, options = "", imports = "") => `import { program, properties, suite } from "stopcheck"; ${imports}
${SEARCH}
const mail = (to: unknown) => fetch("https://mail.example/send", { method: "POST", body: JSON.stringify(to) });
export default suite({ name: "crm", properties: [properties["no-duplicate-effects"]], system: program({ faults: 0, ${options} }, async (world) => {
${lines.join("\n")}
}) });`;

async function reportOn(text, more = {}) {
  const base = folder({ "a.check.ts": text, ...more });
  symlinkSync(join(root, "node_modules"), join(base, "node_modules"), "junction");
  return check(await loadSuites(join(base, "a.check.ts")), { runs: 5 });
}

const LOOP = ["const { results = [] } = await search();", "for (const to of results)", "  await mail(to);"];

test("a proof names the code that the suite's own data keeps every run from", async () => {
  const body = (list) => [`for (const to of ${list})`, "  await mail(to);", "await mail(0);"];
  const { results } = await reportOn(file(body("[]")));
  expect(results).toMatchObject([{ verdict: "holds", caveats: expect.arrayContaining(["unreached"]) }]);
  expect(assumptionNotes(results)[0]).toMatch(/^Not tried: the code at \S+\.ts:6, which no run reached\.$/);
  expect((await reportOn(file(body("[1]")))).results[0].caveats).not.toContain("unreached");
});

describe("code that a made-up answer may hide", () => {
  test.each([
    ["a loop", LOOP, 7],
    [
      "a callback that is passed",
      ["const { results = [] } = await search();", "await Promise.all(results.map(", "  (to) => mail(to)));"],
      7,
    ],
    ["a condition within an expression", ["const { vip } = await search();", "await (vip &&", "  mail(vip));"], 7],
    [
      "an optional chain",
      ["const { results } = await search();", "results?.slice(0)?.forEach(", "  (to) => mail(to));"],
      7,
    ],
    ["a module of world.import", ['await (await world.import("./app.ts")).run(await search(), mail);'], 3],
  ])("withholds the proof: %s", async (_, lines, line) => {
    const app = "export async function run({ vip }, mail) {\n  if (vip)\n    await mail(vip);\n}";
    const { results, lines: files } = await reportOn(file(lines), { "app.ts": app });
    expect(results).toMatchObject([{ verdict: "passed", guessed: true }]);
    expect(results[0].caveats).toContain("made-up-answer");
    expect(results[0].reason).toMatch(new RegExp(`^No run reached \\S+\\.ts:${line}, `));
    expect(files.flatMap(({ unreached }) => unreached)).toEqual([line]);
  });

  test.each([
    ["a throw", ["if (!(await search()).id) throw new Error(String(1));"], ""],
    ["a call of console", ["if (!(await search()).id) console.log(String(1));"], ""],
    ["a function that is never entered", ["const later = () => mail(1);", "await search();"], ""],
    ["a body that nobody reads", ["if ((await mail(1)).status === 418) await mail(2);"], ""],
    [
      "a branch of the route",
      ["await search();"],
      "route: ({ method }) => (method === 'PUT' ? Object({}) : undefined)",
    ],
    ["a body that the route gives", LOOP, "route: () => ({ body: { results: [] } })"],
  ])("is not %s", async (_, lines, options) => {
    expect((await reportOn(file(lines, options))).results).toMatchObject([{ verdict: "holds" }]);
  });

  test("is a blind spot where stopcheck did not load the code", async () => {
    const system = program({ faults: 0 }, async () =>
      (await fetch("https://crm.example/a", { method: "POST" })).json(),
    );
    const { results } = await check(suite({ name: "a", system, properties: [properties.settles] }), { runs: 1 });
    expect(results[0].assumed[0]).toMatchObject({
      id: "unmeasured-lines",
      paste: expect.stringContaining("world.import"),
    });
  });
});

describe("a field that a made-up body lacks", () => {
  const PAY = 'const pay = () => fetch("https://pay.example/charges", { method: "POST" });';
  const AXIOS = 'import axios from "axios";';
  const resultOf = async (lines, options = "", imports = "") =>
    (await reportOn(file([PAY, ...lines], options, imports).replace("faults: 0, faults", "faults"))).results[0];

  test.each([
    ["a default", "const tries = (await search()).more ?? 1;"],
    ["a default in a pattern", "const { more = 1 } = await search();"],
    ["a parameter", "await search().then(({ more }) => (more ? 1 : 2));"],
    ["a variable", "const { more } = await search(); if (more) return;"],
    ["a helper's result", "const ask = async () => (await search()).more; if (await ask()) return;"],
    ["another object", "const own = { again: (await search()).more }; if (own.again === 1) return;"],
    ["a library's argument", "const body = await search(); if ([1].includes(body.more)) return;"],
    ["a method of it", "const body = await search(); if (body.more?.trim().length) return;"],
    ["the in operator", 'if ("more" in (await search())) return;'],
    ["parsed text", "if (JSON.parse(await (await pay()).text()).more) return;"],
    ["axios", 'const reply = await axios.post("https://crm.example/a"); if (reply.data.more) return;', AXIOS],
  ])("withholds the proof through %s", async (_, line, imports = "") => {
    const { verdict, caveats, reason } = await resultOf([line], "cancel: false", imports);
    expect({ verdict, caveats }).toEqual({ verdict: "passed", caveats: ["missing-field"] });
    expect(reason).toMatch(/lacks: "more" at \S+a\.check\.ts:6\. Give the real body/);
  });

  test.each([
    ["returned", "const tool = async () => ({ id: (await search()).more }); JSON.stringify(await tool());"],
    ["put in a message", 'const body = await search(); new Error("No: " + (body.more?.text ?? 1));'],
    ["kept, while another object lacks one", "const { more } = await search(); if (Object(world).other) return more;"],
  ])("does not if it is only %s", async (_, line) => {
    expect((await resultOf([line])).verdict).toBe("holds");
  });

  test("counts in a failure too, until the route gives that body", async () => {
    const lines = [
      "for (const _ of [1, 2]) {",
      "  const response = await pay();",
      "  if (response.ok || !(await response.json().catch(() => ({}))).error?.retryable || response.status !== 500) return;",
      "}",
    ];
    const options = "faults: 1, cancel: false";
    const routed = (retryable) =>
      `${options}, route: () => ({ respond: () => ({ error: { retryable: ${retryable} } }) })`;
    expect(await resultOf(lines, options)).toMatchObject({ verdict: "passed", caveats: ["missing-field"] });
    expect((await resultOf(lines, routed(true))).verdict).toBe("violated");
    expect((await resultOf(lines, routed(false))).verdict).toBe("holds");
  });

  test("is watched by probes that leave the code's meaning and its errors as they are", async () => {
    const lines = [
      "class Box { #n = { m() { return this; } }; static Inner = Map; get = (k) => this.#n[k]() === this.#n && new Box.Inner(); }",
      "const [none, own] = [undefined, { a: { b: 1 } }]; const take = ({ a, ...rest }) => [a, rest];",
      "({ a: own.c } = own); delete own?.a?.b; own.a.n ??= 0; own.a.n++;",
      "const seen = [new Box().get('m').size, none?.a.b.c(), typeof nowhere, take.length, take({ a: 1, b: 2 }, 3), own];",
      'if (JSON.stringify(seen) !== \'[0,null,"undefined",1,[1,{"b":2}],{"a":{"n":1},"c":{"n":1}}]\') return;',
      "own.a.absent();",
    ];
    const outcome = await reportOn(file(lines)).then(JSON.stringify, String);
    expect(outcome).toContain("own.a.absent is not a function");
  });
});

test.each([
  ["524", "{}", "violated"],
  ["408", "{}", "violated"],
  ["524", '{ "Idempotency-Key": "k" }', "holds"],
])("a retry only on %s, which another module names, with the headers %s is %s", async (status, headers, verdict) => {
  const lines = [
    'const { AGAIN } = await world.import("./statuses.ts");',
    `const pay = () => fetch("https://pay.example/charges", { method: "POST", headers: ${headers} });`,
    "if (AGAIN.includes((await pay()).status)) await pay();",
  ];
  const text = file(lines, 'cancel: false, provider: "idempotent"').replace("faults: 0", "faults: 1");
  const { results } = await reportOn(text, { "statuses.ts": `export const AGAIN = [${status}];` });
  expect(results).toMatchObject([{ verdict }]);
});

describe("the responses option", () => {
  const MSW = 'import { http, HttpResponse } from "msw";';
  const twice = "HttpResponse.json({ results: [7, 7] })";

  test.each([
    ["a full URL", `http.post("https://crm.example/search", () => ${twice})`],
    [
      "a relative path that is used once",
      `http.get("/search", () => {}), http.post("/search", () => ${twice}, { once: true })`,
    ],
  ])("shows the fault behind the answer of a handler with %s", async (_, handlers) => {
    expect((await reportOn(file(LOOP, `responses: [${handlers}]`, MSW))).results).toMatchObject([
      { verdict: "violated" },
    ]);
  });

  test("proves the sound twin", async () => {
    const handlers = 'responses: [http.post("*/search", () => HttpResponse.json({ results: [7, 8] }))]';
    expect((await reportOn(file(LOOP, handlers, MSW))).results).toMatchObject([{ verdict: "holds" }]);
  });

  test("takes the handlers that @msw/source makes from an OpenAPI document", async () => {
    const content = { "application/json": { example: { results: [7, 7] } } };
    const paths = { "/search": { post: { responses: { 200: { description: "Found.", content } } } } };
    const api = {
      openapi: "3.0.0",
      info: { title: "CRM", version: "1" },
      servers: [{ url: "https://crm.example" }],
      paths,
    };
    const imports = `import { fromOpenApi } from "@msw/source/open-api"; const responses = await fromOpenApi(${JSON.stringify(api)});`;
    expect((await reportOn(file(LOOP, "responses", imports))).results).toMatchObject([{ verdict: "violated" }]);
  });

  test("and from a HAR file", async () => {
    const request = { method: "POST", url: "https://crm.example/search", headers: [] };
    const content = { mimeType: "application/json", text: '{"results":[7,7]}' };
    const har = {
      log: { entries: [{ time: 0, request, response: { status: 200, statusText: "OK", headers: [], content } }] },
    };
    const imports = `import { fromTraffic } from "@msw/source/traffic"; const responses = fromTraffic(${JSON.stringify(har)});`;
    expect((await reportOn(file(LOOP, "responses", imports))).results).toMatchObject([{ verdict: "violated" }]);
  });

  test.each([[{}], [[() => {}]]])("cannot be %j", (responses) => {
    expect(() => program({ responses }, () => {})).toThrow("responses must be a list of MSW's request handlers");
  });
});

test("the page lists the lines that no run reached, and the terminal what a proof left out", async () => {
  const base = folder({ "a.check.ts": file(LOOP), "b.check.ts": file(["await mail(1);"]).replace('"crm"', '"mail"') });
  const { stdout } = await cli(base, "check", "--runs", "5", "--html", "page.html");
  expect(stdout).toMatch(/with no faults\n.*Not tried: crashes\. To try that, add: crash: 1\n/s);
  expect(stdout).not.toContain("can still miss");
  expect(readFileSync(join(base, "page.html"), "utf8")).toMatch(/<h2>Lines<\/h2>.*1 not reached.*a\.check\.ts:7/s);
});
