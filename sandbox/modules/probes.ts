// Measures which calls and `await`s of the user's code a program's runs reach, and which fields that code reads.
//
// A probe is a call of one global function, put before such an expression and at the start of its function. It adds no
// microtask and no line. One probe serves all the calls in an expression that no condition or function separates.
// A probe of a value is given the start of a chain of fields, such as `body` in `body.error.code`.
import type * as t from "@babel/types";
import { memo } from "../../checker/support/memo.ts";
import { currentOwner } from "../owner.ts";
import { MadeUpBodies, type MissingField } from "./missing-fields.ts";
import { originalPosition, type Position, shiftColumns } from "./source-maps.ts";
import { childrenOf, parseSource } from "./syntax.ts";
import { calleeName, fieldOf, type Read, readsOfChild, readsOfPattern } from "./value-uses.ts";

const PROBE = "$stopcheck";
const PROBE_TEXTS =
  /\$stopcheck\(\d+\)[,;]|\$stopcheck\.is\(\d+,[^)]+\),|\$stopcheck_,\.\.\.\{\$:|=\$stopcheck\.of\(\d+,\$stopcheck_\)\}|\$stopcheck\.of(\()\d+,/g;

/** A call or an `await` within a function. */
export interface Site {
  readonly probe: number;
  /** Its function counts as entered if any of these is hit: its own, or that of a call which it is passed to. */
  readonly entries: readonly number[];
  position(): Position;
}

/** Those of every file that this thread has compiled. */
export const sites: Site[] = [];
/** The loops that could be retries. Such a loop is entered with its first round, and its probe is hit by a second. */
export const loops: Site[] = [];
/** By the probe at the start of a loop's body: that of its second round. */
const secondRounds: number[] = [];
/** By the probe at the start of a function or a loop's body: those of the loops directly within it. */
const loopsWithin: number[][] = [];
const values: { readonly reads: readonly Read[]; position(): Position }[] = [];
/** For each probe, the numbers in its file that could be the HTTP status of a failure. */
const statusesAt: ReadonlySet<number>[] = [];

/** What the probes have seen in the runs of one session. */
export interface Probed {
  readonly hits: Set<number>;
  /** The fields that a made-up body lacked, and on which a run depended. */
  readonly missing: Map<string, MissingField>;
}

let probed: Probed | undefined;

/** What the probes know of one run. */
interface Run {
  readonly bodies: MadeUpBodies;
  /** For each file whose code it has run, the statuses there. */
  readonly statuses: Set<ReadonlySet<number>>;
  /** The loops that have begun a round since the code around them began. */
  readonly begun: Set<number>;
}

const runs = new WeakMap<object, Run>();

/** The run whose code is running. */
export function probedRun(): Run | undefined {
  const owner = currentOwner();
  return owner && memo(runs, owner, () => ({ bodies: new MadeUpBodies(), statuses: new Set(), begun: new Set() }));
}

/** From now on, what the probes see of a program's code is added to this record. */
export function recordProbesIn(record: Probed): void {
  probed = record;
}

/** Runs code of the suite's that only describes the world, such as a route. */
export function unmeasured<T>(action: () => T): T {
  const outer = probed;
  probed = undefined;
  try {
    return action();
  } finally {
    probed = outer;
  }
}

function hit(probe: number): void {
  if (probed === undefined || !currentOwner()) return;
  probed.hits.add(probe);
  const statuses = statusesAt[probe];
  if (statuses?.size) probedRun()?.statuses.add(statuses);
  for (const loop of loopsWithin[probe] ?? []) probedRun()?.begun.delete(loop);
  const second = secondRounds[probe];
  if (second === undefined) return;
  if (probedRun()?.begun.has(probe)) probed.hits.add(second);
  probedRun()?.begun.add(probe);
}

function see(id: number, value: unknown): unknown {
  const [bodies, site] = [probed && probedRun()?.bodies, values[id]];
  if (bodies && site)
    for (const read of site.reads)
      for (const missing of bodies.check(value, read, id, site.position)) probed?.missing.set(...missing);
  return value;
}

Object.defineProperty(globalThis, PROBE, { configurable: true, value: Object.assign(hit, { is: see, of: see }) });

/** The source text of a function as its author wrote it, but for some parentheses. */
export const withoutProbes = (text: string): string => text.replace(PROBE_TEXTS, "$1");

/** The same for the message of a TypeError, in which V8 quotes the code. */
export const messageWithoutProbes = (message: string): string =>
  message.replace(/\(\$stopcheck\.is(?:\(\.\.\.\))? , ([^)]+)\)/g, "$1").replaceAll(`${PROBE}.of(...)`, "(…)");

/** Where a node lies. */
interface Context {
  /** Undefined outside any function. */
  readonly entries: readonly number[] | undefined;
  /** The probe that is passed whenever this node is reached, if there is one. */
  readonly probe: number | undefined;
  /** Set within a `throw`, and within a call of `console`. */
  readonly isExempt: boolean;
  /** The probe at the start of the function or loop's body that it is in. */
  readonly round?: number;
  /** What is read from its value. */
  readonly reads: readonly Read[];
}

const isCall = (node: t.Node): node is t.CallExpression | t.OptionalCallExpression =>
  node.type === "CallExpression" || node.type === "OptionalCallExpression";

/** The expressions whose value may be a body, or a missing field that was kept. */
const SOURCES = /^(Identifier|(This|Await|Conditional|Logical|(Optional)?(Call|Member))Expression)$/;

/** The children that are evaluated only on a condition. */
const CONDITIONAL: Readonly<Record<string, readonly string[]>> = {
  ConditionalExpression: ["consequent", "alternate"],
  LogicalExpression: ["right"],
  AssignmentPattern: ["right"],
  ClassBody: ["body"],
};

const contains = (node: t.Node, type: RegExp): boolean =>
  type.test(node.type) || (!("params" in node) && childrenOf(node).some(([, child]) => contains(child, type)));

/** Whether what a call gives may decide if the loop goes round again. */
const mayRetry = (node: t.Loop): boolean =>
  !("right" in node) &&
  contains(node.body, /^(Call|Await)Expression$/) &&
  (node.type !== "ForStatement" ||
    node.test?.type === "LogicalExpression" ||
    contains(node.body, /^(Break|Return|Throw)Statement$/));

/** The code of the script at `url`, with probes. */
export function withProbes(url: string, code: string): string {
  const insertions: { readonly at: number; readonly position: t.SourceLocation["start"]; readonly text: string }[] = [];
  const insert = (node: t.Node, side: "start" | "end", text: string, skip = 0): void => {
    const { line = 0, column = 0 } = node.loc?.[side] ?? {};
    insertions.push({ at: (node[side] ?? 0) + skip, position: { line, column: column + skip, index: 0 }, text });
  };
  const around = (node: t.Node, probe: number, inner: () => void): void => {
    insert(node, "start", `(${PROBE}(${probe}),`);
    inner();
    insert(node, "end", ")");
  };
  const statuses = new Set<number>();
  const newProbe = (): number => statusesAt.push(statuses) - 1;
  const positionOf = (node: t.Node): (() => Position) => {
    const { line = 0, column = 0 } = node.loc?.start ?? {};
    return () => originalPosition({ file: url, line, column: column + 1 }, false);
  };
  const newValue = (node: t.Node, reads: readonly Read[]): number =>
    values.push({ reads, position: positionOf(node) }) - 1;
  const visitChildren = (node: t.Node, context: Context): void => {
    for (const [key, child] of childrenOf(node)) {
      const isConditional =
        CONDITIONAL[node.type]?.includes(key) || (key === "right" && /^(\|\||&&|\?\?)=$/.test(Object(node).operator));
      if (child.type === "NumericLiteral" && key !== "arguments" && /^[45]\d\d$/.test(`${child.value}`))
        statuses.add(child.value);
      const reads = readsOfChild(node, key, child, context.reads);
      const inner = { ...context, reads, probe: isConditional ? undefined : context.probe };
      // Parentheses would end an optional chain.
      if (child.type.startsWith("Optional") && node.type.startsWith("Optional") && /^(object|callee)$/.test(key))
        visitChildren(child, inner);
      else visitValue(child, inner, isCall(node) && key === "arguments");
    }
  };
  const visitValue = (node: t.Node, context: Context, isArgument = false): void => {
    const reads = context.reads.filter(({ path, use }) => use !== "text" && (path.length > 0 || use !== "kept"));
    const name = node.type === "Identifier" ? node.name : node.type === "ThisExpression" ? "this" : undefined;
    if (reads.length === 0 || !SOURCES.test(node.type) || fieldOf(node) !== undefined || name === "undefined") {
      visit(node, context, isArgument);
      return;
    }
    const id = newValue(node, reads);
    insert(node, "start", name ? `(${PROBE}.is(${id},${name}),` : `(${PROBE}.of(${id},`);
    visit(node, context, isArgument);
    insert(node, "end", name ? ")" : "))");
  };
  /** A last parameter that is a pattern gets its value as a default, so that the function keeps its length. */
  const visitParameter = (node: t.Function): void => {
    const last = node.params.at(-1);
    if (last?.type !== "ObjectPattern" || Object(node).kind === "set") return;
    insert(last, "start", `${PROBE}_,...{$:`);
    insert(last, "end", `=${PROBE}.of(${newValue(last, readsOfPattern(last))},${PROBE}_)}`);
  };
  const visitFunction = (node: t.Function, { probe, isExempt }: Context, isArgument: boolean): void => {
    const { body } = node;
    const entry = newProbe();
    const entries = isArgument && probe !== undefined ? [entry, probe] : [entry];
    const inner: Context = { entries, probe: undefined, isExempt, round: entry, reads: [{ path: [], use: "kept" }] };
    visitParameter(node);
    if (body.type !== "BlockStatement") {
      around(body, entry, () => visitValue(body, inner));
      return;
    }
    const directive = body.directives.at(-1);
    insert(directive ?? body, directive ? "end" : "start", `${PROBE}(${entry});`, directive ? 0 : 1);
    visitChildren(body, inner);
  };
  const visitLoop = (node: t.Loop, context: Context): void => {
    const round = newProbe();
    insert(node.body, "start", `${PROBE}(${round});`, 1);
    if (mayRetry(node)) {
      const probe = newProbe();
      secondRounds[round] = probe;
      loops.push({ probe, entries: [round], position: positionOf(node) });
      if (context.round !== undefined) loopsWithin[context.round] = [...(loopsWithin[context.round] ?? []), round];
    }
    visitChildren(node, { ...context, round });
  };
  const visit = (node: t.Node, context: Context, isArgument = false): void => {
    const { entries } = context;
    const isExempt =
      context.isExempt ||
      node.type === "ThrowStatement" ||
      (isCall(node) && calleeName(node.callee).startsWith("console."));
    const isSite = (isCall(node) || node.type === "AwaitExpression") && !isExempt;
    if ("params" in node && "body" in node) visitFunction(node as t.Function, context, isArgument);
    else if (/^(For(In|Of)?|(Do)?While)Statement$/.test(node.type) && Object(node).body.type === "BlockStatement")
      visitLoop(node as t.Loop, { ...context, isExempt });
    else if (isSite && entries !== undefined && context.probe === undefined) {
      const probe = newProbe();
      sites.push({ probe, entries, position: positionOf(node) });
      around(node, probe, () => visitChildren(node, { ...context, probe, isExempt }));
    } else visitChildren(node, { ...context, isExempt });
  };
  const program = parseSource("module.js", code);
  // A module that only lists statuses has no other probe.
  if (program.body[0]) insert(program.body[0], "start", `${PROBE}(${newProbe()});`);
  visit(program, { entries: undefined, probe: undefined, isExempt: false, reads: [] });
  insertions.sort((a, b) => a.at - b.at);
  shiftColumns(
    url,
    insertions.map(({ position: { line, column }, text }) => ({ line, column, length: text.length })),
  );
  const pieces = insertions.map(({ at, text }, index) => code.slice(insertions[index - 1]?.at ?? 0, at) + text);
  return pieces.join("") + code.slice(insertions.at(-1)?.at ?? 0);
}
