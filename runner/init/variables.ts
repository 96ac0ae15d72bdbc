// Finds the environment variables that an application needs, and makes up a harmless value for each.
import * as t from "@babel/types";
import { bare, keyOf, nameOf, type SourceFile } from "./source-file.ts";

/** Setting one of these would switch something on or off, or mislead Node itself. */
const SWITCH =
  /(^|_)(DEBUG|VERBOSE|DRY|DRYRUN|MOCK|SKIP|(DIS|EN)ABLED?|PROXY)(_|$)|^(CI|HOME|PATH|PWD|TMPDIR|TZ|NODE_\w+)$/i;

const isSecret = (name: string): boolean => /KEY|TOKEN|SECRET|PASSWORD/i.test(name);

/** How the code reads a variable. With a fallback, or in a comparison, it can do without. A `test` asks only whether it is set. */
type Use = "text" | "number" | "optional" | "test";

function placeholder(name: string, isNumber: boolean): string {
  const host = `${name.toLowerCase().match(/[a-z0-9]+/)?.[0] ?? "service"}.example`;
  if (/(^|_)PORT$/i.test(name)) return "8080";
  if (/TIMEOUT|_MS$/i.test(name)) return "5000";
  if (isNumber || /(^|_)(MAX|LIMIT|RETRIES|COUNT)(_|$)/i.test(name)) return "3";
  if (/(URL|URI|ENDPOINT|ORIGIN|BASE|HOOK)$/i.test(name)) return `https://${host}`;
  if (/(HOST|HOSTNAME|DOMAIN)$/i.test(name)) return host;
  return /EMAIL$/i.test(name) ? "user@mail.example" : `placeholder-${name.toLowerCase()}`;
}

function useIn(ancestors: readonly t.Node[], read: t.Node): Use {
  const parent = ancestors.findLast((node) => bare(node) === node);
  const is = (node: t.Node): boolean => bare(node) === read;
  const isText = (node: t.Node): boolean => t.isLiteral(node) && !t.isNullLiteral(node) && nameOf(node) !== "";
  if (t.isLogicalExpression(parent, { operator: "&&" }) && is(parent.left)) return "test";
  if (t.isLogicalExpression(parent) && is(parent.left))
    return t.isCallExpression(parent.right) || t.isStringLiteral(parent.right, { value: "" }) ? "text" : "optional";
  if (t.isBinaryExpression(parent) && parent.operator.endsWith("=") && isText(parent.right)) return "optional";
  if ((t.isIfStatement(parent) || t.isConditionalExpression(parent)) && is(parent.test)) return "test";
  if (t.isUnaryExpression(parent, { operator: "+" })) return "number";
  const callee = t.isCallExpression(parent) ? parent.callee : undefined;
  const name = nameOf(t.isMemberExpression(callee) ? callee.property : callee);
  return name === "Number" || name === "parseInt" || name === "parseFloat" ? "number" : "text";
}

function isEnvironment(written: t.Node | null | undefined, file: SourceFile): boolean {
  const node = written && bare(written);
  if (t.isMemberExpression(node))
    return nameOf(node.property) === "env" && (nameOf(node.object) === "process" || t.isMetaProperty(node.object));
  if (!t.isIdentifier(node, { name: "env" })) return false;
  const declared = file.lookUp("env")?.node;
  // With no declaration of its own, it is Node's.
  return declared === undefined || (t.isVariableDeclarator(declared) && t.isMemberExpression(declared.init));
}

function read(
  file: SourceFile,
  note: (name: string | undefined, use: Use) => void,
  follow: (specifier: string) => void,
): void {
  /** Names in capitals, which count if the file hands the environment to a schema or looks names up in it. */
  const capitals: [string, Use][] = [];
  let isOpen = false;
  t.traverse(file.program, (node, path) => {
    const ancestors = path.map((step) => step.node);
    const parent = ancestors.at(-1);
    if ("source" in node && t.isStringLiteral(node.source)) follow(node.source.value);
    if (t.isCallExpression(node)) {
      const [first] = node.arguments;
      if ((t.isImport(node.callee) || nameOf(node.callee) === "require") && t.isStringLiteral(first))
        follow(first.value);
      else if (t.isStringLiteral(first)) capitals.push([first.value, node.arguments.length > 1 ? "optional" : "text"]);
      isOpen ||= node.arguments.some((argument) => isEnvironment(argument, file));
    }
    if (t.isObjectProperty(node) && t.isObjectExpression(parent))
      capitals.push([nameOf(node.key) ?? "", useInSchema(node.value)]);
    if ((t.isMemberExpression(node) || t.isOptionalMemberExpression(node)) && isEnvironment(node.object, file)) {
      const name = keyOf(node.property, node.computed);
      isOpen ||= name === undefined;
      note(name, useIn(ancestors, node));
    }
    if (t.isVariableDeclarator(node) && t.isObjectPattern(node.id) && isEnvironment(node.init, file)) {
      for (const one of node.id.properties)
        if (t.isObjectProperty(one))
          note(keyOf(one.key, one.computed), t.isAssignmentPattern(one.value) ? "optional" : "text");
    }
  });
  if (isOpen)
    for (const [name, use] of capitals) if (/^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$|^PORT$/.test(name)) note(name, use);
}

/** For a schema such as `z.coerce.number().default(3)`. */
function useInSchema(schema: t.Node): Use {
  const names = new Set<string | undefined>();
  t.traverseFast(schema, (node) => void names.add(nameOf(node)));
  return names.has("default") || names.has("optional") ? "optional" : names.has("number") ? "number" : "text";
}

/**
 * Covers the user's files under `root` too. A variable that the code can do without is left unset, unless it looks like
 * a secret, which a client is likely to demand.
 */
export function variablesOf(root: SourceFile): { placeholders: Map<string, string>; unset: string[] } {
  const uses = new Map<string, Set<Use>>();
  const files = new Set([root]);
  const note = (name: string | undefined, use: Use): void => {
    if (name !== undefined) uses.set(name, (uses.get(name) ?? new Set<Use>()).add(use));
  };
  for (const file of files) read(file, note, (specifier) => files.add(file.imported(specifier) ?? root));
  const isUsed = (all: ReadonlySet<Use>): boolean => !all.has("optional") && (all.has("text") || all.has("number"));
  const needed = [...uses].filter(([name, all]) => !SWITCH.test(name) && (isSecret(name) || isUsed(all)));
  const placeholders = new Map(needed.map(([name, all]) => [name, placeholder(name, all.has("number"))]));
  return { placeholders, unset: [...uses.keys()].filter((name) => !placeholders.has(name)) };
}
