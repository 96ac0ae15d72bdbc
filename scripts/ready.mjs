// Sets up what a command needs, so that every npm script works on a fresh clone. Work that is up to date is skipped.
//
//   node scripts/ready.mjs [tools] [frameworks] [dist]
//
// The root package is always installed, and has only what the build needs, because a git install fetches all of it.
// `tools` and `frameworks` are packages of their own. Their dependencies are linked into the root's node_modules, so
// the adapters, the examples and the tests all load the same copy.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const changedAt = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);
const newest = (path) =>
  statSync(path).isDirectory()
    ? Math.max(changedAt(path), ...readdirSync(path).map((name) => newest(join(path, name))))
    : changedAt(path);

/** npm's output goes to stderr, which leaves stdout to the results. If npm fails, it has already said why. */
function npm(command, cwd = ".") {
  if (spawnSync(`npm ${command}`, { cwd, shell: true, stdio: ["ignore", 2, 2] }).status !== 0) process.exit(1);
}

/** Installs the versions in the folder's lock file. Unlike `npm ci`, it keeps what is already right. */
const install = (folder) => npm("install --no-save --include=dev --ignore-scripts --no-audit --no-fund", folder);

const isStale = (folder) =>
  changedAt(join(folder, "node_modules/.package-lock.json")) < changedAt(join(folder, "package-lock.json"));

const isLinked = ([path, target]) =>
  existsSync(path) && existsSync(target) && realpathSync(path) === realpathSync(target);

function link([path, target]) {
  rmSync(path, { recursive: true, force: true });
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(resolve(target), path, "junction");
}

function installAndLink(folder) {
  const names = Object.keys(readJson(join(folder, "package.json")).dependencies);
  const links = names.map((name) => [join("node_modules", name), join(folder, "node_modules", name)]);
  // An `npm install` in the root removes the links, and may remove packages behind them.
  if (!isStale(folder) && links.every(isLinked)) return;
  install(folder);
  links.forEach(link);
  // This puts their commands, such as `vitest`, in the root's node_modules/.bin.
  npm(`rebuild --ignore-scripts --silent ${names.join(" ")}`);
}

const parts = {
  tools: () => installAndLink("tools"),
  frameworks() {
    installAndLink("examples/frameworks");
    const stopcheck = ["examples/frameworks/node_modules/stopcheck", "."];
    if (!isLinked(stopcheck)) link(stopcheck);
  },
  dist() {
    const sources = readJson("tsconfig.build.json").include;
    const built = existsSync("dist") ? changedAt("node_modules/.stopcheck-built") : 0;
    if (built < Math.max(...sources.map(newest))) npm("run --silent build");
  },
};

if (isStale(".")) install(".");
for (const name of process.argv.slice(2)) parts[name]();
