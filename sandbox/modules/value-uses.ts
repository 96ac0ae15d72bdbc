// What the code does with the value of each expression, as far as its syntax shows.
import type * as t from "@babel/types";

/**
 * - `text`: it only becomes part of a message.
 * - `kept`: it is stored or returned as it is, so its next reader decides.
 * - `passed`: it goes into a call, which may be a library's.
 * - `tested`: a condition, a default or a calculation depends on it.
 */
export type Use = "text" | "kept" | "passed" | "tested";

/** The fields that are read from a value, each from the one before, and the use of the last. */
export interface Read {
  readonly path: readonly string[];
  readonly use: Use;
}

/** Stands in a path for the call of a method, which is no field of a body. */
const CALLED = "()";

const whole = (use: Use): Read[] => [{ path: [], use }];
const within = (name: string, reads: readonly Read[]): Read[] =>
  reads.map(({ path, use }) => ({ path: [name, ...path], use }));

function nameOf(key: t.Node, computed: boolean): string | undefined {
  if (key.type === "StringLiteral" || key.type === "NumericLiteral") return String(key.value);
  return key.type === "Identifier" && !computed ? key.name : undefined;
}

/** The name of the field that this expression reads, if the source has it. */
export const fieldOf = (node: t.Node): string | undefined =>
  node.type === "MemberExpression" || node.type === "OptionalMemberExpression"
    ? nameOf(node.property, node.computed)
    : undefined;

/** The name of a function that is called, such as `JSON.stringify`. */
export function calleeName(node: t.Node): string {
  if (node.type === "Identifier") return node.name;
  return "object" in node && node.object.type === "Identifier" ? `${node.object.name}.${fieldOf(node)}` : "";
}

/** What an assignment to this variable or pattern reads. */
export function readsOfPattern(pattern: t.Node): Read[] {
  if (pattern.type === "AssignmentPattern") return [...whole("tested"), ...readsOfPattern(pattern.left)];
  if (pattern.type === "ArrayPattern")
    return pattern.elements.flatMap((element, index) => (element ? within(`${index}`, readsOfPattern(element)) : []));
  if (pattern.type !== "ObjectPattern") return whole("kept");
  return pattern.properties.flatMap((property) => {
    if (property.type === "RestElement") return [];
    const name = nameOf(property.key, property.computed);
    return name === undefined ? [] : within(name, readsOfPattern(property.value));
  });
}

const isText = (node: t.Node): boolean =>
  node.type === "StringLiteral" ||
  node.type === "TemplateLiteral" ||
  (node.type === "BinaryExpression" && node.operator === "+" && [node.left, node.right].some(isText));

/** What is read from `child`, which is the `key` of `node`, given what is read from `node`. None, if it is no value. */
export function readsOfChild(node: t.Node, key: string, child: t.Node, reads: readonly Read[]): readonly Read[] {
  const use = (["tested", "passed", "kept", "text"] as const).find((one) => reads.some((read) => read.use === one));
  const asText = whole(use === "tested" ? use : "text");
  switch (node.type) {
    case "MemberExpression":
    case "OptionalMemberExpression": {
      const name = fieldOf(node);
      const [first] = reads;
      if (name !== undefined && key !== "object") return [];
      if (name !== undefined) return first?.path[0] === CALLED ? whole(first.use) : within(name, reads);
      return key === "object" || node.computed ? whole(use === "text" ? use : "tested") : [];
    }
    case "CallExpression":
    case "OptionalCallExpression":
    case "NewExpression": {
      // A callee gets no probe, which would take away its `this`. The start of its chain does, as in `body.items?.some(…)`.
      if (key === "callee")
        return fieldOf(child) === undefined ? [] : [{ path: [CALLED], use: use === "text" ? use : "tested" }];
      const name = calleeName(node.callee);
      const isMessage = name === "Error" || (use === "text" && node.type === "NewExpression");
      if (name.startsWith("console.") || (isMessage && child === node.arguments[0])) return whole("text");
      return name === "String" || name === "JSON.stringify" ? asText : whole("passed");
    }
    case "BinaryExpression":
      if (node.operator === "in" && node.left.type === "StringLiteral") return within(node.left.value, whole("tested"));
      return isText(node) ? asText : whole("tested");
    case "TemplateLiteral":
      return asText;
    case "LogicalExpression":
      return whole(key === "left" && (use !== "text" || node.operator === "&&") ? "tested" : (use ?? "kept"));
    case "ConditionalExpression":
      return whole(key === "test" ? "tested" : (use ?? "kept"));
    case "SequenceExpression":
      return child === node.expressions.at(-1) ? reads : [];
    case "ArrayExpression":
    case "ObjectExpression":
    case "SpreadElement":
      return whole(use ?? "kept");
    case "ObjectProperty":
      return key === "value" && !node.shorthand ? reads : [];
    case "UnaryExpression":
      // `typeof` may be given a name that is not declared.
      return node.operator === "delete" || (node.operator === "typeof" && child.type === "Identifier")
        ? []
        : whole("tested");
    case "VariableDeclarator":
      return key === "init" ? readsOfPattern(node.id) : [];
    case "AssignmentExpression":
      return key !== "right" ? [] : node.operator === "=" ? readsOfPattern(node.left) : whole("tested");
    case "AssignmentPattern":
      return key === "right" ? readsOfPattern(node.left) : [];
    case "ThrowStatement":
      return whole("text");
    case "ReturnStatement":
    case "AwaitExpression":
    case "YieldExpression":
      return whole("kept");
    default:
      return ["test", "discriminant", "right"].includes(key) ? whole("tested") : [];
  }
}
