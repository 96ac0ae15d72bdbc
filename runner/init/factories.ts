// Tells a function that only makes an agent from one that runs it.
import * as t from "@babel/types";
import { bare, type Found, membersOf, nameOf } from "./source-file.ts";

/** Names can stand for each other in a circle. */
const MAX_DEPTH = 8;
/** An instance of one of these classes is the outcome of work. */
const OUTCOMES = /^(Promise|Response|ReadableStream|Map|Set|Date|URL|\w*(Error|Array))$/;
const MAKER = /^(create|make|build|init|setup|new|get)(?![a-z])/;
const WORKER = /(Agent|Assistant|Bot|Graph|Runner|Executor|Workflow|Chain|Client)$/;

export function returnedBy(node: t.Function): t.Node[] {
  if (!t.isBlockStatement(node.body)) return [node.body];
  const values: t.Node[] = [];
  t.traverse(node.body, (inner, path) => {
    if (t.isReturnStatement(inner) && inner.argument && !path.some((step) => t.isFunction(step.node)))
      values.push(inner.argument);
  });
  return values;
}

/** What a name stands for within a function, or else in its file. */
function declarationOf(name: string, { node, file }: Found<t.Function>): Found | undefined {
  let local: t.Node | undefined;
  t.traverseFast(node.body, (inner) => {
    if ((t.isVariableDeclarator(inner) || t.isFunctionDeclaration(inner)) && nameOf(inner.id) === name) local ??= inner;
  });
  return local ? { node: local, file } : file.lookUp(name);
}

/** Whether a value is a function, an instance of a class, or an object that has one. */
function hasCode({ node: written, file }: Found, scope: Found<t.Function>, depth: number): boolean {
  if (depth > MAX_DEPTH) return false;
  const node = bare(written);
  const follow = (next: t.Node | null | undefined): boolean =>
    !!next && hasCode({ node: next, file }, scope, depth + 1);
  if (t.isFunction(node) || t.isThisExpression(node)) return true;
  if (t.isNewExpression(node)) return !OUTCOMES.test(nameOf(node.callee) ?? "");
  if (t.isObjectExpression(node)) return membersOf(node).some(([, value]) => follow(value));
  if (t.isVariableDeclarator(node)) return follow(node.init);
  if (t.isAwaitExpression(node)) return follow(node.argument);
  if (t.isConditionalExpression(node)) return follow(node.consequent) || follow(node.alternate);
  if (t.isIdentifier(node)) {
    const found = declarationOf(node.name, scope);
    return found !== undefined && hasCode(found, scope, depth + 1);
  }
  if (!t.isCallExpression(node)) return false;
  const { callee } = node;
  if (t.matchesPattern(callee, "Object.freeze")) return follow(node.arguments[0]);
  if (t.isMemberExpression(callee)) return ["bind", "compile"].includes(nameOf(callee.property) ?? "");
  const name = nameOf(callee) ?? "";
  const found = declarationOf(name, scope);
  const called = found && (t.isVariableDeclarator(found.node) ? found.node.init : found.node);
  if (found && t.isFunction(called)) return returnsCode({ node: called, file: found.file }, depth + 1);
  return MAKER.test(name) && WORKER.test(name);
}

function returnsCode(scope: Found<t.Function>, depth: number): boolean {
  return returnedBy(scope.node).some((node) => hasCode({ node, file: scope.file }, scope, depth));
}

/** What a package returns cannot be seen, so the function's name counts too. */
export function isFactory(name: string, callee: Found<t.Function>): boolean {
  if (callee.node.generator) return false;
  return returnsCode(callee, 0) || (MAKER.test(name) && WORKER.test(name));
}
