// Writes the arguments for a call of the user's function: the signal where it is wanted, and samples for the rest.
import * as t from "@babel/types";
import { type Found, keyOf, nameOf, type SourceFile } from "./source-file.ts";

/** An expression. `known` is false if some part of it is only a name, for the user to replace. */
export interface Value {
  readonly code: string;
  readonly known: boolean;
  readonly hasSignal: boolean;
}

/** A parameter, or a property of one. */
interface Slot {
  readonly name: string;
  readonly optional: boolean;
  readonly type?: Found<t.TSType>;
  /** The properties that the function takes from it. */
  readonly used?: readonly Slot[];
}

/** Types can refer to themselves. */
const MAX_DEPTH = 8;
const PROMPT = '"Please help me with order 7."';
const MESSAGES = `[{ role: "user", content: ${PROMPT} }]`;

const sample = (code: string): Value => ({ code, known: true, hasSignal: false });
const signal: Value = { code: "world.signal", known: true, hasSignal: true };
const lastWord = (name: string): string =>
  name
    .split(/[^A-Za-z0-9]+|(?<=[a-z0-9])(?=[A-Z])/)
    .at(-1)
    ?.toLowerCase() ?? "";

function joined(values: readonly Value[], code: (parts: string) => string): Value {
  return {
    code: code(values.map((value) => value.code).join(", ")),
    known: values.every(({ known }) => known),
    hasSignal: values.some(({ hasSignal }) => hasSignal),
  };
}

export const propertyKey = (name: string): string => (t.isValidIdentifier(name, false) ? name : JSON.stringify(name));

function annotation(node: t.Node, file: SourceFile): Found<t.TSType> | undefined {
  const written = "typeAnnotation" in node ? node.typeAnnotation : undefined;
  return t.isTSTypeAnnotation(written) ? { node: written.typeAnnotation, file } : undefined;
}

function typeName(node: t.Node): string | undefined {
  const name = t.isTSTypeReference(node) ? node.typeName : t.isTSExpressionWithTypeArguments(node) && node.expression;
  return name ? nameOf(t.isTSQualifiedName(name) ? name.right : name) : undefined;
}

function textFor(name: string): string | undefined {
  const word = lastWord(name);
  if (/^(url|uri|endpoint)$/.test(word)) return '"https://service.example"';
  if (word === "email") return '"user@mail.example"';
  if (/^(id|key|token|name)$/.test(word)) return '"sample-1"';
  return /^(prompt|question|input|message|query|text|task|goal|instructions?|content|request)$/.test(word)
    ? PROMPT
    : undefined;
}

/** The properties of an object type, as far as the user's files spell them out. */
function propertiesOf({ node, file }: Found, depth: number): Slot[] | undefined {
  if (depth > MAX_DEPTH) return undefined;
  const of = (other: t.Node): Slot[] | undefined => propertiesOf({ node: other, file }, depth + 1);
  if (t.isTSTypeAliasDeclaration(node)) return of(node.typeAnnotation);
  if (t.isTSIntersectionType(node)) return node.types.flatMap((part) => of(part) ?? []);
  if (t.isTSInterfaceDeclaration(node)) return [...(node.extends ?? []), node.body].flatMap((part) => of(part) ?? []);
  if (t.isTSTypeLiteral(node) || t.isTSInterfaceBody(node)) {
    return (t.isTSTypeLiteral(node) ? node.members : node.body).flatMap((member) => {
      const name = "key" in member ? keyOf(member.key, member.computed) : undefined;
      // A method has no sample, so it gets a type that has none.
      const type = t.isTSPropertySignature(member) ? annotation(member, file) : { node: t.tsNeverKeyword(), file };
      return name === undefined ? [] : [{ name, optional: "optional" in member && member.optional === true, type }];
    });
  }
  const name = typeName(node);
  const [argument] = (t.isTSTypeReference(node) && node.typeParameters?.params) || [];
  if (argument && name === "Readonly") return of(argument);
  if (argument && name === "Partial") return of(argument)?.map((slot) => ({ ...slot, optional: true }));
  if (name === "RequestInit" || name === "RunnableConfig") return [{ name: "signal", optional: true }];
  const declared = name === undefined ? undefined : file.lookUp(name);
  return declared && propertiesOf(declared, depth + 1);
}

function objectOf(slots: readonly Slot[], depth: number): Value {
  const values = slots.flatMap((slot) => {
    const value = valueFor(slot, depth + 1);
    return slot.optional && !value.hasSignal ? [] : [{ ...value, code: `${propertyKey(slot.name)}: ${value.code}` }];
  });
  return joined(values, (parts) => (parts ? `{ ${parts} }` : "{}"));
}

function ofType(name: string, { node, file }: Found<t.TSType>, depth: number): Value | undefined {
  if (depth > MAX_DEPTH) return undefined;
  const of = (other: t.TSType): Value | undefined => ofType(name, { node: other, file }, depth + 1);
  const reference = typeName(node);
  if (reference === "AbortSignal") return signal;
  if (t.isTSStringKeyword(node)) return sample(textFor(name) ?? PROMPT);
  if (t.isTSNumberKeyword(node)) return sample("7");
  if (t.isTSBooleanKeyword(node)) return sample("false");
  if (t.isTSLiteralType(node) && "value" in node.literal) return sample(JSON.stringify(node.literal.value));
  if (t.isTSParenthesizedType(node) || t.isTSTypeOperator(node)) return of(node.typeAnnotation);
  if (t.isTSUnionType(node)) {
    const values = node.types.flatMap((part) => of(part) ?? []);
    return values.find(({ hasSignal }) => hasSignal) ?? values.find(({ known }) => known);
  }
  if (t.isTSFunctionType(node))
    return t.isTSVoidKeyword(node.typeAnnotation?.typeAnnotation) ? sample("() => {}") : undefined;
  const isList = t.isTSTypeReference(node) && (reference === "Array" || reference === "ReadonlyArray");
  const element = t.isTSArrayType(node) ? node.elementType : isList && node.typeParameters?.params[0];
  if (element) {
    const value = of(element);
    // The types of the vendors' messages are in packages, and all but Google's take this form.
    if (!value && /Message(Param)?$/.test(typeName(element) ?? "")) return sample(MESSAGES);
    return value && joined([value], (parts) => `[${parts}]`);
  }
  const declared = reference === undefined ? undefined : file.lookUp(reference);
  if (declared && t.isTSTypeAliasDeclaration(declared.node))
    return ofType(name, { node: declared.node.typeAnnotation, file: declared.file }, depth + 1);
  const properties = propertiesOf({ node, file }, depth);
  return properties && objectOf(properties, depth);
}

function valueFor({ name, type, used = [] }: Slot, depth: number): Value {
  const isLoose = type === undefined || t.isTSAnyKeyword(type.node) || t.isTSUnknownKeyword(type.node);
  const typed = isLoose ? undefined : ofType(name, type, depth);
  if (typed?.hasSignal) return typed;
  if (!typed && lastWord(name) === "signal") return signal;
  const byUse = objectOf(used, depth);
  if (byUse.hasSignal) return byUse;
  const byName = name === "messages" ? MESSAGES : textFor(name);
  if (isLoose && byName) return sample(byName);
  return typed ?? (isLoose && used.length > 0 ? byUse : { code: name, known: false, hasSignal: false });
}

function slotsOf(pattern: t.ObjectPattern, file: SourceFile): Slot[] {
  return pattern.properties.flatMap((property) => {
    const name = t.isObjectProperty(property) ? keyOf(property.key, property.computed) : undefined;
    return name === undefined || !t.isObjectProperty(property) ? [] : [{ ...slotOf(property.value, file), name }];
  });
}

/** What a function's body takes from its parameter `name`, as `options.signal` or `const { signal } = options`. */
function usesOf(name: string, body: t.Node, file: SourceFile): Slot[] {
  const slots = new Map<string, Slot>();
  t.traverseFast(body, (node) => {
    if (t.isVariableDeclarator(node) && t.isObjectPattern(node.id) && t.isIdentifier(node.init, { name }))
      for (const slot of slotsOf(node.id, file)) slots.set(slot.name, slot);
    const isMember = t.isMemberExpression(node) || t.isOptionalMemberExpression(node);
    const key = isMember && t.isIdentifier(node.object, { name }) ? keyOf(node.property, node.computed) : undefined;
    if (key !== undefined) slots.set(key, { name: key, optional: false });
  });
  return [...slots.values()];
}

function slotOf(parameter: t.Node, file: SourceFile, body?: t.Node): Slot {
  if (t.isTSParameterProperty(parameter)) return slotOf(parameter.parameter, file, body);
  if (t.isAssignmentPattern(parameter)) {
    const slot = slotOf(parameter.left, file, body);
    return { ...slot, optional: true, used: slot.used?.map((one) => ({ ...one, optional: true })) };
  }
  const name = nameOf(parameter) ?? "options";
  const optional = t.isRestElement(parameter) || ("optional" in parameter && parameter.optional === true);
  const used = t.isObjectPattern(parameter) ? slotsOf(parameter, file) : body && usesOf(name, body, file);
  return { name, optional, type: annotation(parameter, file), used };
}

/** The arguments in brackets. One that is optional is left to its default, unless it takes the signal. */
export function argumentsFor({ node, file }: Found<t.Function>): Value {
  const values = node.params.flatMap((parameter) => {
    const slot = slotOf(parameter, file, node.body);
    if (slot.name === "this") return [];
    const value = valueFor(slot, 0);
    return [slot.optional && !value.hasSignal ? sample("undefined") : value];
  });
  while (values.at(-1)?.code === "undefined") values.pop();
  return joined(values, (parts) => `(${parts})`);
}
