import { EventEmitter } from "node:events";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { check, program, programProperties, properties, suite } from "stopcheck";
import ts from "typescript";
import { afterAll, expect, test, vi } from "vitest";
import { standing } from "../../report/results.ts";
import { root } from "../runner/support.ts";
import { snippetsIn, textOf } from "./pages.ts";

const project = mkdtempSync(join(tmpdir(), "stopcheck-"));
symlinkSync(join(root, "node_modules"), join(project, "node_modules"), "junction");
writeFileSync(join(project, "package.json"), '{ "type": "module" }');
afterAll(() => rmSync(project, { recursive: true }));

/** A snippet that begins with a file's name in a comment is saved as that file, so that another can import it. */
function saved({ name, code }) {
  const file = join(project, /^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? `${name.replace(/\W/g, "-")}.ts`);
  writeFileSync(file, code);
  return file;
}

const load = (snippet) => import(saved(snippet));
const all = snippetsIn("ts");
all.forEach(saved);
// test/examples/frameworks.test.ts runs that page's examples, where the frameworks are loaded anyway.
const runnable = all.filter(({ page }) => page !== "docs/frameworks.md");
const having = (text) => runnable.filter(({ code }) => code.includes(text));

test("every snippet type-checks against the built declarations, under strict settings", () => {
  const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const paths = Object.entries(exports)
    .filter(([, { types }]) => types)
    .map(([subpath, { types }]) => [`stopcheck${subpath.slice(1)}`, [join(root, types)]]);
  const files = [...all, { name: "wrong", code: 'import { suite } from "stopcheck"; suite(1);' }].map(saved);
  const options = {
    strict: true,
    noUncheckedIndexedAccess: true,
    noUnusedLocals: true,
    verbatimModuleSyntax: true,
    allowImportingTsExtensions: true,
    noEmit: true,
    module: ts.ModuleKind.NodeNext,
    lib: ["lib.es2023.d.ts"],
    types: ["node"],
    typeRoots: [join(root, "node_modules/@types")],
    paths: Object.fromEntries(paths),
  };
  const host = { ...ts.createCompilerHost(options), jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  const compiler = ts.createProgram(files, options, host);
  const problems = files
    .map((file) => compiler.getSourceFile(file))
    .flatMap((file) => [...compiler.getSyntacticDiagnostics(file), ...compiler.getSemanticDiagnostics(file)])
    .map(({ file, messageText }) => `${file.fileName}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`);
  expect(problems).toEqual([expect.stringMatching(/wrong.ts: .*'number' is not assignable/)]);
});

test.each(having("export default"))(
  "the suite at $name is violated where it expects, and nowhere else",
  async (snippet) => {
    const { results } = await check((await load(snippet)).default, { seed: "docs", runs: 20 });
    expect(results.filter((result) => standing(result) !== "expected")).toEqual([]);
    expect(results).not.toEqual([]);
  },
);

// fast-check 5 needs `Iterator`, which Node 20 lacks.
test.runIf("Iterator" in globalThis)("the example of forAll finds its fault with fast-check 5 too", async () => {
  const [{ code }] = having("forAll(");
  const newest = await load({ name: "fast-check-5", code: code.replace('"fast-check"', '"fast-check-5"') });
  const { results } = await check(newest.default, { seed: "docs", runs: 50 });
  expect(results.map(({ verdict }) => verdict)).toEqual(["violated"]);
});

test("the suites have different names, so a reader can keep them all in one project", () => {
  const names = all.flatMap(({ code }) => /export default suite\(\{\s*name: "(.+?)"/.exec(code)?.[1] ?? []);
  expect(names).toEqual([...new Set(names)]);
  expect(names).not.toContain("agent");
});

test("the README's agent is proved once it has the signal and a key that is honoured", async () => {
  const [agent, checks] = ["README.md", "docs/applications.md"].map((page) =>
    snippetsIn("ts", page)[0].code.replaceAll("support.", "fixed."),
  );
  saved({ code: agent.replace('method: "POST",', '$& signal, headers: { "Idempotency-Key": call.call_id },') });
  const fixed = await load({ code: checks.replace("program({", '$& provider: "idempotent", faults: 1,') });
  const { results } = await check(fixed.default, { search: "exhaustive" });
  expect(results.map(({ verdict }) => verdict)).toEqual(["holds", "holds"]);
});

/** For each cure that the page of fixes shows: a program around its code, and the text without which it fails. */
const cures = {
  "no-dispatch-after-cancel": [(fix, world) => fix.refundAll(["1", "2"], world.signal), /, signal(?= })/],
  "no-duplicate-effects": [(fix, world) => fix.refund("7", world.signal), "headers, "],
  settles: [
    (fix, world) => {
      const user = new EventEmitter();
      world.pause("approval").then(() => world.signal.aborted || user.emit("approved"));
      return fix.approval(user, world.signal);
    },
    ", { signal }",
  ],
  "stops-promptly": [(fix, { call, signal }) => fix.withRetry(() => call("a", { signal }), signal), ", { signal }"],
  "no-leaks": [(fix, world) => fix.notify("https://shop.example/a", world.signal, () => {}), /signal.remove.*/],
};

test.each(Object.keys(cures))("the code that cures %s is proved, and fails without the cure", async (name) => {
  const [body, cure] = cures[name];
  const [, code] = new RegExp(`^## ${name}$.*?^\`{3}ts\n(.*?)^\`{3}`, "ms").exec(textOf("docs/fixing.md"));
  const options = { timeouts: 1, ...(name === "no-duplicate-effects" && { provider: "idempotent" }) };
  const verdicts = [];
  for (const [index, text] of [code, code.replace(cure, "")].entries()) {
    const file = pathToFileURL(saved({ name: `${name}-${index}`, code: text.replace("console.warn", "") }));
    const system = program(options, async (world) => body(await world.import(file.href), world));
    const property = { ...properties, ...programProperties }[name];
    const { results } = await check(suite({ name, system, properties: [property] }), { search: "exhaustive" });
    verdicts.push(results[0].verdict);
  }
  expect(verdicts).toEqual(["holds", "violated"]);
});

test("the page of fixes has a section for every built-in property", () => {
  const headed = textOf("docs/fixing.md")
    .match(/^## .*/gm)
    .join(" ")
    .split(" ");
  expect(headed).toEqual(expect.arrayContaining(Object.keys({ ...properties, ...programProperties })));
});

test.each(having("console.log("))("the script at $name runs and prints its results", async (snippet) => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  await load(snippet);
  const printed = log.mock.calls.flat();
  log.mockRestore();
  expect(printed).not.toEqual([]);
  expect(printed).not.toContain(undefined);
});

// These register tests of their own.
for (const snippet of having("testSuite(")) await load(snippet);
