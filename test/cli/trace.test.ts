import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { events, jsonl } from "../traces/helpers.ts";
import { otlp, span } from "../traces/spans.ts";
import { stopcheck } from "./report-run.ts";

const folder = mkdtempSync(join(tmpdir(), "stopcheck-trace-"));
afterAll(() => rmSync(folder, { recursive: true }));

const trace = (args, input?) => stopcheck(folder, ["trace", ...args], input);
const write = (file, content) => writeFileSync(join(folder, file), content);
write("agent.jsonl", jsonl(events("dispatch a @0, cancel @10, status a completed @200, end @300")));
write("provider.gz", gzipSync(jsonl(events("commit a @30, complete"))));
write("untimed.jsonl", jsonl(events("dispatch a, commit a, status a completed, end, complete")));

test("the example in the manual passes, from standard input", () => {
  const manual = readFileSync(new URL("../../docs/traces.md", import.meta.url), "utf8");
  const { status, stdout } = trace(["-", "--json"], /```jsonl\n(.*?)```/s.exec(manual)[1]);
  expect(status).toBe(0);
  expect(JSON.parse(stdout).results.map(({ verdict }) => verdict)).toEqual(Array(11).fill("passed"));
});

test("a violation exits with 1 and names its lines, and a doubt exits with 3", () => {
  const violated = trace(["agent.jsonl", "provider.gz"]);
  expect(violated.status).toBe(1);
  expect(violated.stdout).toMatch(/is told to stop \(agent\.jsonl:2\).*commits a \(provider\.gz:1\)/s);
  const doubtful = trace(["agent.jsonl", "provider.gz", "--skew", "20"]);
  expect(doubtful.status).toBe(3);
  expect(doubtful.stdout.replace(/\s+/g, " ")).toContain("within the skew of 20 ms");
});

test("a file that is named twice is read once", () => {
  const { status, stdout } = trace(["untimed.jsonl", "./untimed.jsonl"]);
  expect([status, stdout]).toEqual([0, expect.stringContaining("5 events in 1 run")]);
});

test("its JSON can be drawn without the logs", () => {
  const { stdout } = trace(["agent.jsonl", "provider.gz", "--json", "--property", "no-effect-after-cancel"]);
  const drawn = stopcheck(tmpdir(), ["report", "-", "--format", "mermaid"], stdout);
  expect(drawn.stdout).toMatch(/^sequenceDiagram.*commits a/s);
});

test("checks a suite's properties, and tolerates its known violations without demanding them", () => {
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
  const { status, stdout } = trace(["agent.jsonl", "provider.gz", "--suite", "own.ts", "--json"]);
  expect(JSON.parse(stdout).results.map(({ verdict }) => verdict)).toEqual(["passed", "passed", "violated", "passed"]);
  expect(status).toBe(0);
});

test("names cannot drive the terminal", () => {
  const { stdout } = trace(["-"], jsonl(events("cancel, dispatch \u001b[2J", "\u001b]0;x")));
  expect(stdout).toContain("\\u001b[2J");
  expect(stdout.replace(/\p{Cc}\[\d+m/gu, "")).not.toContain("\u001b");
});

test.each([
  [["missing.jsonl"], "Cannot read missing.jsonl: there is no such file"],
  [["."], "it is a folder"],
  [["agent.jsonl", "--skew", "-1"], "--skew must be"],
  [["agent.jsonl", "--html", "agent.jsonl"], "would write over"],
])("refuses %j", (args, message) => {
  expect(trace(args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("a trace that decides nothing says first, and once, what to add", () => {
  const bare = JSON.stringify(otlp(span("a1", "invoke_agent", [0, 9]), span("a1/b1", "execute_tool", [2, 4])));
  const { status, stdout } = trace(["-"], bare);
  expect([status, stdout.match(/recordAbort|no-orphans/g)]).toEqual([3, ["recordAbort", "no-orphans"]]);
  const { needs } = JSON.parse(trace(["-", "--json"], jsonl(events("dispatch a"))).stdout);
  expect(needs.map((need) => /"(\w+)"/.exec(need)[1]).sort()).toEqual(["commit", "end"]);
  expect(JSON.parse(trace(["agent.jsonl", "--json"]).stdout).needs).toBeUndefined();
});

test("a property that never returns is stopped", () => {
  write(
    "spin.ts",
    `import { agentModel, always, policies, suite } from "stopcheck";
     const properties = [always("spins", () => { for (;;); })];
     export default suite({ name: "spin", system: agentModel({ policy: policies.fenced }), properties });`,
  );
  expect(trace(["agent.jsonl", "--suite", "spin.ts", "--stall-limit", "1"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Run "r1": "spins" made no progress for 1 second'),
  });
});
