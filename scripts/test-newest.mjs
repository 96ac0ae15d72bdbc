// Installs the packed package beside the newest release of every peer, as a user would, and checks that it works there.
// It needs the registry, and a version of Node that all those releases support.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const scratch = mkdtempSync(join(tmpdir(), "stopcheck-newest-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Runs a line in the shell, and returns its output. Throws if it ends with another exit code. */
function run(cwd, line, expectedCode = 0) {
  console.log(`$ ${line}`);
  const options = { cwd, shell: true, encoding: "utf8", env: { ...process.env, NO_COLOR: "1" } };
  const { status, stdout, stderr } = spawnSync(line, options);
  assert(status === expectedCode, `It ended with ${status}, not ${expectedCode}:\n${stdout}${stderr}`);
  return stdout + stderr;
}

function emptyProject(name) {
  const cwd = join(scratch, name);
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  return cwd;
}

/** A new project with stopcheck and these packages. With no flag to relax it, npm refuses any conflict of peers. */
function project(name, packages) {
  const cwd = emptyProject(name);
  const newest = [...packages, "zod", "typescript", "@types/node"].map((each) => `${each}@latest`);
  run(cwd, `npm install --engine-strict --no-audit --no-fund ../${tarball} ${newest.join(" ")}`);
  for (const each of packages)
    console.log(`  ${each} ${readJson(join(cwd, "node_modules", each, "package.json")).version}`);
  return cwd;
}

/** Type-checks and runs suites. Exit code 0 means that each verdict is the expected one, and none is inconclusive. */
function checkExamples(cwd, sources) {
  assert(sources.length > 0, "docs/frameworks.md has no example for this project.");
  const files = sources.map((_, index) => `example-${index + 1}.check.ts`);
  for (const [index, file] of files.entries()) writeFileSync(join(cwd, file), sources[index]);
  run(cwd, `npx tsc --noEmit --strict --skipLibCheck --module nodenext --types node ${files.join(" ")}`);
  console.log(run(cwd, `npx stopcheck check ${files.join(" ")} --search random --runs 100 --seed newest`));
}

/** Runs a failing Vitest test, and then the command that it prints. The same test must fail with the same steps. */
function checkReproduction(cwd) {
  const source = `
    import { agentModel, policies, properties, suite } from "stopcheck";
    import { testSuite } from "stopcheck/vitest";
    const system = agentModel({ policy: policies.optimistic, provider: "local" });
    testSuite(suite({ name: "shop (it's new)", system, properties: [properties["honest-status"], properties.settles] }));
  `;
  writeFileSync(join(cwd, "shop.test.ts"), source);
  const failureIn = (output) => /✗ honest-status: .*?Reproduce: ([^\n]+)/s.exec(output) ?? assert.fail(output);
  const [failure, command] = failureIn(run(cwd, "STOPCHECK_SEED=newest npx vitest run", 1));
  const again = run(cwd, command, 1);
  assert.match(again, /1 failed \| 1 skipped/);
  assert.equal(failureIn(again)[0], failure);
}

/** An application on a framework that no adapter serves can install stopcheck and check a suite, with no TypeScript. */
function checkOldFramework() {
  const cwd = emptyProject("old-framework");
  run(cwd, `npm install --no-audit --no-fund ai@4 ../${tarball}`);
  const [, printed] = /Check it with: (.+)/.exec(run(cwd, "npx stopcheck init")) ?? assert.fail("No command.");
  assert.match(run(cwd, `${printed} --seed newest`), /honest-status +holds/);
  writeFileSync(join(cwd, "adapter.check.ts"), 'import "stopcheck/ai";');
  assert.match(run(cwd, "npx stopcheck check adapter.check.ts", 2), /cannot serve ai 4/);
}

/** A project can install stopcheck even if the newest releases of the peers would not accept its zod or its TypeScript. */
function checkOldTools() {
  const cwd = emptyProject("old-tools");
  run(cwd, "npm install --no-audit --no-fund --save-exact zod@3.24.1 typescript@5.4.5");
  run(cwd, `npm install --no-audit --no-fund --save-dev ../${tarball}`);
}

const { name, version, exports, peerDependencies, peerDependenciesMeta } = readJson("package.json");
const tarball = `${name}-${version}.tgz`;
const examples = [...readFileSync("docs/frameworks.md", "utf8").matchAll(/^```ts\n(.*?)^```$/gms)].map(
  ([, code]) => code,
);
const importing = (module) => examples.filter((code) => code.includes(`from "${module}`));
for (const [subpath, target] of Object.entries(exports)) {
  if (target.default?.includes("/adapters/"))
    assert(importing(name + subpath.slice(1)).length > 0, `${subpath} has no example.`);
}

console.log(`Node ${process.version}`);
run(".", `npm pack --ignore-scripts --pack-destination "${scratch}"`);
const everyPeer = project("every-peer", [
  ...Object.keys({ ...peerDependencies, ...peerDependenciesMeta }),
  "langchain",
]);
checkExamples(everyPeer, examples);
// A user has only one of the two families of MCP packages.
checkExamples(project("mcp-1", ["@modelcontextprotocol/sdk"]), importing("@modelcontextprotocol/sdk"));
checkExamples(
  project("mcp-2", ["@modelcontextprotocol/server", "@modelcontextprotocol/client"]),
  importing("@modelcontextprotocol/server"),
);
checkReproduction(everyPeer);
checkOldFramework();
checkOldTools();
console.log("stopcheck works beside the newest release of every peer.");
