// Finds the exported function that runs the agent, and writes the statement that calls it.
import * as t from "@babel/types";
import { argumentsFor, type Value } from "./arguments.ts";
import { isFactory, returnedBy } from "./factories.ts";
import { bare, type Found, membersOf, nameOf, type SourceFile } from "./source-file.ts";

/** The module's exports, in the suite. */
export const APP = "app";

/** A statement that calls the agent. With `doubt`, it is at most a suggestion. */
export interface EntryPoint {
  readonly statement: string;
  /** Why the user has to write the call, as a clause. */
  readonly doubt?: string;
}

interface Candidate {
  readonly name: string;
  readonly callee: Found<t.Function>;
  readonly call: Value;
  /** The expression of the object that it is a method of. */
  readonly owner?: string;
}

/** Names can stand for each other in a circle. */
const MAX_DEPTH = 8;

const member = (name: string): string => (t.isValidIdentifier(name, false) ? `.${name}` : `[${JSON.stringify(name)}]`);

/** The functions that can be reached through a value, whose expression in the suite is `path`. */
function candidatesIn(found: Found | undefined, name: string, path: Value, depth: number): Candidate[] {
  if (found === undefined || depth > MAX_DEPTH) return [];
  const { file } = found;
  const node = bare(found.node);
  const follow = (next: Found | undefined): Candidate[] => candidatesIn(next, name, path, depth + 1);
  const within = (owner: Found<t.ObjectExpression | t.Class>, object: Value): Candidate[] =>
    membersOf(owner.node).flatMap(([key, value]) =>
      key === "constructor"
        ? []
        : candidatesIn(
            { node: value, file: owner.file },
            key,
            { ...object, code: object.code + member(key) },
            depth + 4,
          ).map((method) => ({ owner: object.code, ...method })),
    );
  if (t.isFunction(node)) {
    const callee = { node, file };
    return [{ name, callee, call: followedBy(path, argumentsFor(callee)) }];
  }
  if (t.isVariableDeclarator(node)) return follow(node.init ? { node: node.init, file } : undefined);
  if (t.isIdentifier(node)) return follow(file.lookUp(node.name));
  if (t.isObjectExpression(node)) return within({ node, file }, path);
  if (t.isClass(node)) {
    const create = node.body.body.find((one) => t.isClassMethod(one, { kind: "constructor" }));
    const none = { code: "()", known: !node.superClass, hasSignal: false };
    const given = t.isClassMethod(create) ? argumentsFor({ node: create, file }) : none;
    return within({ node, file }, followedBy({ ...path, code: `new ${path.code}` }, given));
  }
  const made = t.isNewExpression(node) ? file.lookUp(nameOf(node.callee) ?? "") : undefined;
  return made && t.isClass(made.node) ? within({ node: made.node, file: made.file }, path) : [];
}

function followedBy(first: Value, second: Value): Value {
  return {
    code: first.code + second.code,
    known: first.known && second.known,
    hasSignal: first.hasSignal || second.hasSignal,
  };
}

/** The names that a function mentions, also by way of what its file declares, such as a table of tools. */
function reachedFrom({ node, file }: Found, reached = new Set<t.Node>(), names = new Set<string>()): Set<string> {
  t.traverseFast(t.isFunction(node) ? node.body : node, (inner) => {
    if (!t.isIdentifier(inner)) return;
    names.add(inner.name);
    const found = file.lookUp(inner.name);
    if (found === undefined || reached.has(found.node)) return;
    reached.add(found.node);
    reachedFrom(found, reached, names);
  });
  return names;
}

/** An exported tool takes the signal too, but the agent calls it. */
function outermost(candidates: readonly Candidate[]): readonly Candidate[] {
  const reach = new Map(candidates.map((one) => [one, reachedFrom(one.callee)]));
  const calls = (from: Candidate, to: Candidate): boolean => reach.get(from)?.has(to.name) === true;
  return candidates.filter((one) => !candidates.some((other) => calls(other, one) && !calls(one, other)));
}

/** Whether the function returns nothing, or is declared to return something that cannot be a stream. */
function returnsNoStream(node: t.Function): boolean {
  let type = t.isTSTypeAnnotation(node.returnType) ? node.returnType.typeAnnotation : undefined;
  if (t.isTSTypeReference(type) && nameOf(type.typeName) === "Promise") type = type.typeParameters?.params[0];
  const primitives = ["TSVoidKeyword", "TSStringKeyword", "TSNumberKeyword", "TSBooleanKeyword"];
  return primitives.includes(type?.type ?? "") || returnedBy(node).length === 0;
}

/** A stream does its work only as it is read, and only the value shows for sure whether it is one. */
function statementFor({ callee: { node }, call: { code } }: Candidate): string {
  if (node.generator) return `for await (const _ of ${code});`;
  if (returnsNoStream(node)) return `await ${code};`;
  return [
    `const result = Object(await ${code});`,
    "/* If it is a stream, or has one, read that to its end. */",
    "const streams = [result, result.fullStream, result.body, result.stream];",
    "for await (const _ of streams.find((stream) => stream?.[Symbol.asyncIterator]) ?? []);",
  ].join("\n");
}

/** One that needs an argument more likely cancels an order or a job. */
const isStop = ({ name, call }: Candidate): boolean =>
  ["stop", "abort", "cancel", "interrupt"].includes(name) && call.code.endsWith("()");

/** For an agent that takes no signal, and is stopped by a call of `stop`. */
function stoppedBy(stop: Candidate, chosen: Candidate): string {
  const { owner = APP } = chosen;
  const onAgent = ({ call }: Candidate): string => `agent${call.code.slice(owner.length)}`;
  return [
    "world.signal.throwIfAborted();",
    `const agent = ${owner};`,
    `const stop = () => ${onAgent(stop)};`,
    'world.signal.addEventListener("abort", stop);',
    "try {",
    `  ${statementFor({ ...chosen, call: { ...chosen.call, code: onAgent(chosen) } }).replaceAll("\n", "\n  ")}`,
    "} finally {",
    '  world.signal.removeEventListener("abort", stop);',
    "}",
  ].join("\n");
}

export function findEntryPoint(file: SourceFile): EntryPoint {
  const all = [...file.exports].flatMap(([name, found]) =>
    candidatesIn(found, name, { code: APP + member(name), known: true, hasSignal: false }, 0),
  );
  // One function may be exported under two names.
  const distinct = [...new Map(all.map((one) => [one.callee.node, one])).values()];
  const takers = distinct.filter(({ call }) => call.hasSignal);
  const stops = takers.length > 0 ? [] : distinct.filter(isStop);
  const stopOf = (one: Candidate): Candidate | undefined => stops.find(({ owner }) => owner === one.owner);
  const stoppable = distinct.filter((one) => !stops.includes(one) && stopOf(one));
  const best = outermost([takers, stoppable].find(({ length }) => length > 0) ?? distinct);
  const byDefault = best.find(({ name }) => name === "default");
  const chosen = byDefault ?? best[0];
  if (chosen === undefined)
    return { statement: `await ${APP}.run(world.signal);`, doubt: "no exported function was found" };
  const stop = stoppable.includes(chosen) ? stopOf(chosen) : undefined;
  const statement = stop ? stoppedBy(stop, chosen) : statementFor(chosen);
  if (!chosen.call.hasSignal && !stop) return { statement, doubt: "no exported function takes a signal" };
  if (best.length > 1 && !byDefault) {
    const names = best.map(({ name }) => name).join(", ");
    return { statement, doubt: `several functions ${stop ? "could run the agent" : "take a signal"} (${names})` };
  }
  if (stop && !chosen.callee.node.async && returnedBy(chosen.callee.node).length === 0)
    return { statement, doubt: `${chosen.name} may return while the agent is still running` };
  if (isFactory(chosen.name, chosen.callee)) {
    const doubt = `${chosen.name} returns something that may still have to be run`;
    return { statement: `const agent = await ${chosen.call.code}; and then run it.`, doubt };
  }
  return chosen.call.known
    ? { statement }
    : { statement, doubt: `${chosen.name} needs an argument that has no sample` };
}
