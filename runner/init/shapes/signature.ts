// What a function's own text says of how to call it.
import type { Node } from "@babel/types";
import { nodesOfType, parseSource } from "../../../sandbox/modules/syntax.ts";

export interface Parameter {
  readonly name: string;
  readonly hasDefault: boolean;
}

function parameterOf(node: Node): Parameter {
  if (node.type === "AssignmentPattern") return { ...parameterOf(node.left), hasDefault: true };
  return { name: node.type === "Identifier" ? node.name : "options", hasDefault: node.type === "RestElement" };
}

function declared(code: string): Node[] | undefined {
  try {
    const [statement] = parseSource("function.js", code).body;
    const expression = statement?.type === "ExpressionStatement" ? statement.expression : undefined;
    const [node] = expression?.type === "ObjectExpression" ? expression.properties : [expression];
    if (node?.type !== "ClassExpression") return node && "params" in node ? node.params : undefined;
    const create = nodesOfType("ClassMethod", node).find((each) => "kind" in each && each.kind === "constructor");
    return create?.type === "ClassMethod" ? create.params : [];
  } catch {
    return undefined;
  }
}

/** For a function, a method or a class. One that is bound, or only passes its arguments on, gets the usual two. */
export function parametersOf(source: string): Parameter[] {
  const nodes = declared(`(${source})`) ?? declared(`({${source}})`);
  if (nodes && nodes[0]?.type !== "RestElement") return nodes.map(parameterOf);
  return [
    { name: "input", hasDefault: false },
    { name: "options", hasDefault: true },
  ];
}

/** The names that it reads from any object that stands for its options. */
export function optionsReadBy(source: string): string[] {
  const reads = source.matchAll(/\b(?:options|opts|config|cfg|params|settings|args)\??\.(\w+)/gi);
  return [...new Set([...reads].map(([, name = ""]) => name))];
}
