// Lists what a function takes from outside itself, as far as its text says: `limits.daily` is not all of `limits`.
import type { Node } from "estree";
import { memo } from "../memo.ts";
import { type Parsed, parsedOf } from "./source.ts";

/** A variable from outside the function, the properties that follow it, and what is done with the last of them. */
export interface Capture {
  readonly name: string;
  readonly keys: readonly string[];
  /** An "update" is a write whose code may learn the old value, as with `id = ++count` or `token ??= login()`. */
  readonly use: "read" | "write" | "update" | "call" | "enqueue";
}

export interface Captures {
  readonly all: readonly Capture[];
  readonly usesThis: boolean;
  readonly usesPrivateFields: boolean;
}

const known = new WeakMap<Parsed, Captures>();

/** Undefined for a function with no source. */
export function capturesOf(fn: object): Captures | undefined {
  const parsed = parsedOf(fn);
  return parsed && memo(known, parsed, () => collect(parsed));
}

function collect({ node: root, outside }: Parsed): Captures {
  const found = { all: [] as Capture[], usesThis: false, usesPrivateFields: false };
  const statements = new Set<Node>();
  const walk = (node: Node, use: Capture["use"], keys: readonly string[] = []): void => {
    found.usesThis ||= node.type === "ThisExpression" || node.type === "Super";
    found.usesPrivateFields ||= node.type === "PrivateIdentifier";
    if (node.type === "ExpressionStatement") statements.add(node.expression);
    if (node.type === "Identifier") {
      if (outside.has(node)) found.all.push({ name: node.name, keys, use });
    } else if (node.type === "MemberExpression" && !node.computed && node.property.type === "Identifier") {
      walk(node.object, use, [node.property.name, ...keys]);
    } else if (use !== "enqueue" || !node.type.endsWith("FunctionExpression")) {
      for (const [field, children] of Object.entries(node))
        for (const child of [children].flat())
          if (typeof child?.type === "string") walk(child, roleOf(node, field, use));
    }
  };
  const roleOf = (node: Node, field: string, use: Capture["use"]): Capture["use"] => {
    if (node.type === "ChainExpression") return use;
    if (node.type === "CallExpression") {
      // `enqueueActions` does not run the function that it is given: that is an effectful action.
      const { callee } = node;
      const enqueues = callee.type === "Identifier" && callee.name === "enqueue" && !outside.has(callee);
      return field === "callee" ? "call" : enqueues ? "enqueue" : "read";
    }
    if (node.type === "UnaryExpression" && node.operator === "delete") return "write";
    if (node.type === "UpdateExpression" || (node.type === "AssignmentExpression" && field === "left")) {
      const isLogical = ["??=", "||=", "&&="].includes(node.operator);
      return node.operator === "=" || (statements.has(node) && !isLogical) ? "write" : "update";
    }
    return use === "write" && node.type !== "MemberExpression" ? "write" : "read";
  };
  walk(root, "read");
  return found;
}
