// Installs and builds whatever is missing or stale, so that `npm start` and `npm test` work on a fresh clone.
import { execSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const changedAt = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);
const newest = (path) =>
  statSync(path).isDirectory()
    ? Math.max(changedAt(path), ...readdirSync(path).map((name) => newest(join(path, name))))
    : changedAt(path);
// Their output goes to stderr, which leaves stdout to the results.
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  run("npm ci --include=dev --no-audit --no-fund");
}
const sources = JSON.parse(readFileSync("tsconfig.build.json", "utf8")).include;
if (!existsSync("dist") || changedAt("node_modules/.stopcheck-built") < Math.max(...sources.map(newest))) {
  run("npm run --silent build");
}
