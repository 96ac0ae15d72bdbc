import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import ts from "typescript";
import { expect, test } from "vitest";
import { and, assign, createActor, createMachine, enqueueActions, sendTo } from "xstate";

const root = join(import.meta.dirname, "../..");

/** The names are read from real objects, so a field that a later XState adds is covered too. */
function privateNames() {
  const actor = createActor(createMachine({})).start();
  const objects = [actor, actor.system, actor.mailbox, actor.getSnapshot(), actor.logic, actor.logic.root];
  const names = objects.flatMap((object) =>
    [object, Object.getPrototypeOf(object)].filter((o) => o !== Object.prototype),
  );
  return new Set([
    "mailbox",
    "_transitions",
    ...names.flatMap(Object.getOwnPropertyNames).filter((name) => name[0] === "_"),
  ]);
}

function mentions(file, names) {
  const named = (node) => (ts.isIdentifier(node) || ts.isStringLiteralLike(node)) && names.has(node.text);
  const visit = (node) => named(node) || ts.forEachChild(node, visit);
  const text = readFileSync(join(root, file), "utf8");
  const isWorthParsing = [...names].some((name) => text.includes(name));
  return isWorthParsing && visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest));
}

/** XState's own actions and guards are functions with undeclared fields, which can be reached only by a name in quotes. */
function reachesIntoBuiltins(file) {
  const fields = [assign({}), sendTo("a", { type: "b" }), enqueueActions(() => {}), and([])].flatMap(Object.keys);
  const name = `"(${fields.filter((field) => !["type", "event", "id", "delay"].includes(field)).join("|")})"`;
  const text = readFileSync(join(root, file), "utf8");
  return text.includes('from "xstate"') && new RegExp(`${name} in |Reflect\\.[gs]et\\(\\w+, ${name}`).test(text);
}

test("XState's private fields are touched in one file", () => {
  const names = privateNames();
  const sources = globSync("**/*.ts", { cwd: root, ignore: ["**/node_modules", "dist", "test", "bench", "examples"] });
  expect(sources.filter((file) => mentions(file, names))).toEqual(["statecharts/actors/internals.ts"]);
  expect(sources.filter(reachesIntoBuiltins)).toEqual(["statecharts/actors/internals.ts"]);
});
