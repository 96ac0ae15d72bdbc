// What is released is frozen. A line may be added to a snapshot; one that changes or goes breaks users' code.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { root } from "../runner/support.ts";

const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const entries = Object.entries(exports)
  .filter(([, { types }]) => types)
  .map(([subpath, { types }]) => ({ name: subpath.slice(2) || "stopcheck", file: join(root, types) }));

// The frameworks' own types are not ours to pin, and are slow to load.
const options = { strict: true, module: ts.ModuleKind.NodeNext, lib: ["lib.es2023.d.ts"], types: [] };
const host = ts.createCompilerHost(options);
const { fileExists } = host;
host.fileExists = (file) => !file.slice(root.length).includes("node_modules") && fileExists(file);
const program = ts.createProgram({ rootNames: entries.map(({ file }) => file), options, host });
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });

const original = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);

function exportsOf(file) {
  return checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
    .map((symbol) => [symbol.name, original(symbol)])
    .sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Our declarations that the exports are written in terms of. A `System` is opaque to users, so the engine is left out. */
function mentionedBy(symbols) {
  const found = new Set(symbols);
  const visit = (node) => {
    const mention = node.typeName ?? node.exprName ?? node.qualifier ?? node.expression;
    const named = mention && checker.getSymbolAtLocation(mention);
    const symbol = named && original(named);
    const own = symbol?.declarations?.every(
      (each) => !each.getSourceFile().fileName.slice(root.length).includes("node_modules"),
    );
    if (own && symbol.name !== "System" && !(symbol.flags & ts.SymbolFlags.TypeParameter)) found.add(symbol);
    ts.forEachChild(node, visit);
  };
  for (const symbol of found) symbol.declarations.forEach(visit);
  return [...found].slice(symbols.length);
}

const declared = ({ declarations }) =>
  declarations
    .map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()))
    .join("\n")
    .replace(/import\("[^"]+"\)\.|^export (declare )?/gm, "");

describe.each(entries)("$name", ({ name, file }) => {
  test("exports what it always has", async () => {
    const text = exportsOf(file).map(([exported, symbol]) => `// ${exported}\n${declared(symbol)}\n`);
    const shared = name === "stopcheck" ? [] : exportsOf(entries[0].file).map(([, symbol]) => symbol);
    const known = new Set([...shared, ...mentionedBy(shared)]);
    const unnamed = mentionedBy(exportsOf(file).map(([, symbol]) => symbol)).filter((symbol) => !known.has(symbol));
    text.push("// Not exported, but part of the above", ...unnamed.map(declared).sort(), "");
    await expect(text.join("\n")).toMatchFileSnapshot(`snapshots/exports-${name}.txt`);
  });

  test("has a doc comment on every export", () => {
    const bare = exportsOf(file).filter(([, symbol]) => symbol.getDocumentationComment(checker).length === 0);
    expect(bare.map(([exported]) => exported)).toEqual([]);
  });

  test("has an @example on every exported function", () => {
    const functions = exportsOf(file).filter(
      ([, symbol]) => symbol.valueDeclaration && checker.getTypeOfSymbol(symbol).getCallSignatures().length > 0,
    );
    const hasExample = (symbol) => symbol.getJsDocTags(checker).some(({ name, text }) => name === "example" && text);
    expect(functions.length).toBeGreaterThan(0);
    expect(functions.filter(([, symbol]) => !hasExample(symbol)).map(([exported]) => exported)).toEqual([]);
  });
});

test("the entry points are those that were released", () => {
  expect(entries.map(({ name }) => name)).toEqual([
    "stopcheck",
    "vitest",
    "ai",
    "openai-agents",
    "langgraph",
    "mcp",
    "otel",
  ]);
});
