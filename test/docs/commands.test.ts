import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { commandNames, createProgram } from "../../cli/program.ts";
import { bin, folder, honest, localModel, node, root, suiteFile } from "../runner/support.ts";
import { pages, proseOf, snippets, snippetsIn, textOf } from "./pages.ts";

/** The stopcheck commands of a block, each as its arguments after a real shell has read it. */
function commandsOf({ code }) {
  const lines = code.replaceAll("\\\n", "").replace(/\$\{\{.*?\}\}/g, "1");
  return [...lines.matchAll(/^ *(?:- run: |Reproduce: )?(?:npx )?stopcheck (.*?)(?: > \S+)?$/gm)].map(([, rest]) =>
    execFileSync("bash", ["-fc", `printf '%s\\n' ${rest}`], {
      encoding: "utf8",
      env: { ...process.env, GITHUB_SHA: "1" },
    })
      .trimEnd()
      .split("\n"),
  );
}

async function definitionOf(name) {
  const program = await createProgram([name]);
  return { program, command: program.commands.find((command) => command.name() === name) };
}

const flagsOf = async (name) => (await definitionOf(name)).command.options.map(({ long }) => long);

const commands = snippets.flatMap((snippet) => commandsOf(snippet).map((args) => ({ ...snippet, args })));

test.each(commands)("the command line accepts $args at $name", async ({ args }) => {
  const { program, command } = await definitionOf(args[0]);
  const action = vi.fn();
  command.action(action);
  await program.parseAsync(args, { from: "user" });
  expect(action).toHaveBeenCalledOnce();
});

test.each(pages)("the commands, flags and npm scripts that %s mentions exist", async (page) => {
  for (const [, name, rest] of proseOf(page).matchAll(/`(?:npx )?stopcheck (\w+)([^`]*)`/g)) {
    expect(await flagsOf(name)).toEqual(expect.arrayContaining(rest.match(/--[\w-]+/g) ?? []));
  }
  const { scripts } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  for (const [, script] of textOf(page).matchAll(/npm run (?:--silent )?([\w:]+)/g))
    expect(scripts).toHaveProperty([script]);
});

test.each(commandNames)("every flag of %s is on its page", async (name) => {
  const page = { acpb: "acpb", report: "reference/reports" }[name] ?? "reference/cli";
  const documented = proseOf(`docs/${page}.md`).match(/(?<=`)--[\w-]+/g);
  expect(documented).toEqual(expect.arrayContaining(await flagsOf(name)));
});

/** Runs the command as `npx` would. */
const npx = (cwd, args) => node(cwd, [bin, ...args], { npm_execpath: "npm" }).done;

/** Runs a page's commands in order. Those that match `slow` take many seconds. */
async function run(page, cwd) {
  const slow = /--out report.html/;
  const outcomes = [];
  for (const { args } of commands.filter((command) => command.page === page && command.language === "sh")) {
    if (!slow.test(args.join(" "))) outcomes.push(await npx(cwd, args));
  }
  return outcomes;
}

const codesOf = (outcomes) => outcomes.map(({ code, stderr }) => stderr || code);

function withSavedFile() {
  const cwd = folder();
  cpSync(join(root, "counterexamples/local-optimistic"), join(cwd, "counterexamples/local-optimistic"), {
    recursive: true,
  });
  return cwd;
}

test("the README's commands find the faults of its agent, and print the story that it shows", async () => {
  const cwd = folder({ "support.ts": snippetsIn("ts", "README.md")[0].code });
  mkdirSync(join(cwd, "node_modules"), { recursive: true });
  symlinkSync(join(root, "node_modules/openai-7.79.0"), join(cwd, "node_modules/openai"), "junction");
  const [init, check] = commands.filter(({ page }) => page === "README.md");
  expect(codesOf([await npx(cwd, init.args)])).toEqual([0]);
  const quickly = `--property no-dispatch-after-cancel --search random --runs 30 --seed green-58472 --workers 1`.split(
    " ",
  );
  const { code, stdout } = await npx(cwd, [...check.args, ...quickly]);
  expect(code).toBe(1);
  expect(stdout).toContain(snippetsIn("text", "README.md")[0].code);
});

// The whole matrix takes about 20 CPU-seconds. Two rows of its short form need only these providers and policies.
test("the advice for local and fencing providers is what the matrix gives", async () => {
  const rows = (text) => text.trim().replace(/ +/g, " ").split("\n\n");
  const part = "--provider local --provider fencing --policy reconciling --policy fenced";
  const { stdout } = await npx(root, `matrix --short --workers 1 ${part}`.split(" "));
  const shown = rows(snippetsIn("text", "docs/designs.md")[0].code);
  expect(rows(stdout).slice(0, 4)).toEqual([...shown.slice(0, 3), shown.at(-1)]);
});

test("a counterexample is saved where its page replays it", async () => {
  expect(codesOf(await run("docs/counterexamples.md", folder()))).toEqual([1, 1]);
});

test("the commands for reports work", async () => {
  expect(codesOf(await run("docs/reference/reports.md", withSavedFile()))).toEqual([0, 0]);
});

test("the commands for traces work", async () => {
  const [{ code }] = snippetsIn("jsonl", "docs/traces.md");
  const lines = (wanted) => code.replace(/.*\n/g, (line) => (/"commit"|"complete"/.test(line) === wanted ? line : ""));
  const cwd = folder({
    "agent.jsonl": lines(false),
    "provider.jsonl.gz": gzipSync(lines(true)),
    "spans.json": code,
    "checkout.check.ts": suiteFile("checkout", localModel("fenced"), honest),
  });
  expect(codesOf(await run("docs/traces.md", cwd))).toEqual([0, 0]);
});
