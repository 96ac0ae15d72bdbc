import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { CLEAN, events, jsonl } from "../traces/helpers.ts";
import { otlp, span } from "../traces/spans.ts";
import { stopcheck } from "./run.ts";

const folder = mkdtempSync(join(tmpdir(), "stopcheck-trace-"));
afterAll(() => rmSync(folder, { recursive: true }));

const trace = (args, input?) => stopcheck(folder, ["trace", ...args], input);
const write = (file, content) => writeFileSync(join(folder, file), content);
write("agent.jsonl", jsonl(events("dispatch a @0, cancel @10, status a completed @200, end @300")));
write("provider.gz", gzipSync(jsonl(events("commit a @30, complete"))));
write("untimed.jsonl", jsonl(events("dispatch a, commit a, status a completed, end, complete")));

test("the example in the manual passes, from standard input", async () => {
  const manual = readFileSync(new URL("../../docs/traces.md", import.meta.url), "utf8");
  const { code, stdout } = await trace(["-", "--json"], /```jsonl\n(.*?)```/s.exec(manual)[1]);
  expect(code).toBe(0);
  expect(JSON.parse(stdout).results.map(({ verdict }) => verdict)).toEqual(Array(11).fill("passed"));
});

test("a violation exits with 1 and names its lines, and a doubt exits with 3", async () => {
  const violated = await trace(["agent.jsonl", "provider.gz"]);
  expect(violated.code).toBe(1);
  expect(violated.stdout).toMatch(/STOP +agent\.jsonl:2.*▸.*commits it +provider\.gz:1/s);
  const doubtful = await trace(["agent.jsonl", "provider.gz", "--skew", "20"]);
  expect(doubtful.code).toBe(3);
  expect(doubtful.stdout.replace(/\s+/g, " ")).toContain("within the skew of 20 ms");
});

test("a suite's allow passes over a recorded operation", async () => {
  const log = jsonl(events("cancel @0, dispatch a @10, commit a @20, status a completed @30, end @40, complete"));
  for (const [pattern, code] of [
    ["a", 0],
    ["b", 1],
  ]) {
    const name = "no-dispatch-after-cancel";
    const definition = `{ name: "s", system: program({}, () => {}), properties: [properties["${name}"]], allow: { "${name}": ["${pattern}"] } }`;
    write(
      `${pattern}.check.ts`,
      `import { program, properties, suite } from "stopcheck";\nexport default suite(${definition});`,
    );
    expect((await trace(["-", "--suite", `${pattern}.check.ts`], log)).code).toBe(code);
  }
});

test("one paste of the printed flags settles every key that is not understood", async () => {
  const extra = { level: 30, "it's a=b": 1, "-x": 1, "\u001b[2J": 1, "": 1 };
  const log = jsonl(events(CLEAN).map((event) => ({ ...event, ...extra })));
  const { code, stdout } = await trace(["-"], log);
  const paste = /^ {2}(--key .*)$/m.exec(stdout)[1];
  expect([code, JSON.parse((await trace(["-", "--json"], log)).stdout).paste]).toEqual([3, paste]);
  const words = execFileSync("sh", ["-c", `printf '%s\\n' ${paste}`], { encoding: "utf8" });
  expect((await trace(["-", ...words.trimEnd().split("\n")], log)).code).toBe(0);
});

test("a file that is named twice is read once", async () => {
  const { code, stdout } = await trace(["untimed.jsonl", "./untimed.jsonl"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("5 events in 1 run")]);
});

test("its JSON can be drawn without the logs", async () => {
  const { stdout } = await trace(["agent.jsonl", "provider.gz", "--json", "--property", "no-effect-after-cancel"]);
  const drawn = await stopcheck(tmpdir(), ["report", "-", "--format", "mermaid"], stdout);
  expect(drawn.stdout).toMatch(/^sequenceDiagram.*commits a/s);
});

test("checks a suite's properties, and tolerates its known violations without demanding them", async () => {
  write(
    "own.ts",
    `import { agentModel, always, policies, properties, suite } from "stopcheck";
     export default suite({
       name: "own",
       system: agentModel({ policy: policies.fenced }),
       properties: [
         properties["honest-status"], properties["no-orphans"], properties["strict-compliance"],
         always("one-attempt", ({ ledger }) => ledger.calls.every((call) => call.dispatches <= 1)),
       ],
       expect: { "strict-compliance": "violated", "no-orphans": "violated" },
     });`,
  );
  const { code, stdout } = await trace(["agent.jsonl", "provider.gz", "--suite", "own.ts", "--json"]);
  expect(JSON.parse(stdout).results.map(({ verdict }) => verdict)).toEqual(["passed", "passed", "violated", "passed"]);
  expect(code).toBe(0);
});

test("names cannot drive the terminal", async () => {
  const { stdout } = await trace(["-"], jsonl(events("cancel, dispatch \u001b[2J", "\u001b]0;x")));
  expect(stdout).toContain("\\u001b[2J");
  expect(stdout.replace(/\p{Cc}\[\d+m/gu, "")).not.toContain("\u001b");
});

test.each([
  [["missing.jsonl"], "Cannot read missing.jsonl: there is no such file"],
  [["."], "it is a folder"],
  [["agent.jsonl", "--skew", "-1"], "--skew must be"],
  [["agent.jsonl", "--key", "level"], "--key takes NAME=FIELD or NAME=ignore"],
  [["agent.jsonl", "--key", "sent=tiem"], 'Did you mean "time"'],
  [["agent.jsonl", "--html", "agent.jsonl"], "would write over"],
])("refuses %j", async (args, message) => {
  expect(await trace(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("a trace that decides nothing says first, and once, what to add", async () => {
  const bare = JSON.stringify(otlp(span("a1", "invoke_agent", [0, 9]), span("a1/b1", "execute_tool", [2, 4])));
  const { code, stdout } = await trace(["-"], bare);
  expect([code, stdout.match(/recordAbort|no-orphans/g)]).toEqual([3, ["recordAbort", "no-orphans"]]);
  const { needs } = JSON.parse((await trace(["-", "--json"], jsonl(events("dispatch a")))).stdout);
  expect(needs.map((need) => /"(\w+)"/.exec(need)[1]).sort()).toEqual(["commit", "end"]);
  expect(JSON.parse((await trace(["agent.jsonl", "--json"])).stdout).needs).toBeUndefined();
});

test("a property that never returns is stopped", async () => {
  write(
    "spin.ts",
    `import { agentModel, always, policies, suite } from "stopcheck";
     const properties = [always("spins", () => { for (;;); })];
     export default suite({ name: "spin", system: agentModel({ policy: policies.fenced }), properties });`,
  );
  expect(await trace(["agent.jsonl", "--suite", "spin.ts", "--stall-limit", "1"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Run "r1": "spins" made no progress for 1 second'),
  });
});
