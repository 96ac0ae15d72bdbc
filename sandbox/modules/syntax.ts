import { createRequire } from "node:module";
import type { ParserPlugin } from "@babel/parser";
import type { Node, Program } from "@babel/types";

export const isScript = (path: string): boolean => /\.[cm]?[jt]sx?$/.test(path);
export const isTypeScript = (path: string): boolean => /\.[cm]?tsx?$/.test(path);

/** The syntax tree of a file, with either kind of decorators. Throws if the parser cannot get to the end. */
export function parseSource(path: string, source: string): Program {
  const { parse }: typeof import("@babel/parser") = createRequire(import.meta.url)("@babel/parser");
  const plugins: ParserPlugin[] = ["decorators", "decoratorAutoAccessors", "deprecatedImportAssert"];
  if (isTypeScript(path)) plugins.push("typescript");
  if (path.endsWith("x")) plugins.push("jsx");
  // The parser recovers from a decorated parameter, which only TypeScript allows.
  return parse(source, { sourceType: "unambiguous", errorRecovery: true, plugins }).program;
}

/** Each with the field that has it. @babel/types can walk a tree too, but loading it would slow every start. */
export function childrenOf(node: Node): [string, Node][] {
  const children: [string, Node][] = [];
  for (const [key, value] of Object.entries(node))
    for (const child of Array.isArray(value) ? value : [value])
      if (typeof child?.type === "string" && !key.endsWith("Comments")) children.push([key, child]);
  return children;
}

export function nodesOfType(type: Node["type"], tree: Node, found: Node[] = []): Node[] {
  if (tree.type === type) found.push(tree);
  for (const [, child] of childrenOf(tree)) nodesOfType(type, child, found);
  return found;
}
