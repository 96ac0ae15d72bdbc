// The text of a suite. A trial runs the same code, with a spy around the values that it watches.

import { basename, dirname, extname, join } from "node:path";
import { printable } from "../../report/terminal.ts";
import type { Observation } from "../trial/observation.ts";
import { FIRST_MESSAGE, NEXT_MESSAGE } from "../trial/observation.ts";
import { type Draft, OPTIONS, stopLines, type Writer } from "./draft.ts";
import { APPROVAL, CONTROLLER, SIGNAL, TEXT } from "./samples.ts";
import { codeOf, contains, edited, entriesOf, indented, itemsOf, quoted, type Value, valueAt } from "./values.ts";

/** What the runs of the finished draft have shown. */
export interface Findings {
  readonly runs: readonly Observation[];
  /** The runs of the tools that the model's script leaves out. */
  readonly leftOut: readonly Observation[];
}

const MAX_NAMED = 4;
const IN_SET_UP = new Map([
  [TEXT, quoted(FIRST_MESSAGE)],
  [SIGNAL, "world.signal"],
]);

const comment = (text: string): string => `// ${printable(text)}`;
const block = (lines: readonly string[]): string => indented(lines.join("\n"));
const stemOf = (file: string): string => basename(file, extname(file));

export const suiteFileOf = (file: string): string => join(dirname(file), `${stemOf(file)}.check.ts`);

export function named(all: readonly string[]): string {
  const names = [...new Set(all)];
  return (
    names.slice(0, MAX_NAMED).join(", ") + (names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "")
  );
}

export function canBeStopped({ stop, shape, values }: Draft): boolean {
  return Boolean(stop ?? shape.isStopped) || contains(values, SIGNAL) || contains(values, CONTROLLER);
}

function writerFor(draft: Draft, spies: boolean): Writer {
  const values = draft.history ? edited(draft.values, [[draft.history, "history"]]) : draft.values;
  const watched = (root: string, code: string): string => `$.watch([${quoted(root)}], ${code})`;
  return {
    value: (root) => codeOf(values[root]),
    arguments(root, where) {
      const items = itemsOf(values[root] ?? [], where && { replaced: IN_SET_UP }).join(", ");
      return spies && items ? `...${watched(root, `[${items}]`)}` : items;
    },
    shown: (as, code) => (spies ? `$.${as}(${code})` : code),
  };
}

function commandsCode(commands: Value): string {
  const started = entriesOf(commands).filter(([, result]) => valueAt(result, ["start"]));
  const lines = entriesOf(commands).flatMap(([line, result]) => (valueAt(result, ["start"]) ? [] : quoted(line)));
  const cases = [
    ...started.map(([line, result]) => `line === ${quoted(line)} ? ${codeOf(result)} :`),
    ...(lines.length > 0 ? [`${codeOf(lines)}.includes(line) ? { effect: false } :`] : []),
  ];
  return `({ line }) =>\n${block(cases)} undefined`;
}

function optionLines(draft: Draft, spies: boolean, notes: Readonly<Record<string, string>> = {}): string[] {
  const lines = OPTIONS.flatMap((name) => {
    const value = draft.values[name];
    if (typeof value !== "string" && entriesOf(value).length === 0) return [];
    const code =
      name === "commands"
        ? commandsCode(value)
        : codeOf(value, { constructs: name === "modules", replaced: IN_SET_UP });
    const line = `${name}: ${spies && name === "modules" ? `$.watch(["modules"], ${code})` : code},`;
    return notes[name] ? `${comment(notes[name])}\n${line}` : line;
  });
  const uncancelled = [
    comment("Nothing was found that stops it. Once it takes a signal, pass world.signal, and remove this."),
    "cancel: false,",
  ];
  return spies || canBeStopped(draft) ? lines : [...lines, ...uncancelled];
}

/** The statements of a run. With a second message they return the function that sends one. */
function bodyLines(draft: Draft, spies: boolean): { lines: string[]; takesSignal: boolean } {
  const { shape, values, goesOn, history, stopFollows } = draft;
  const write = writerFor(draft, spies);
  const statements = shape.statements(write, draft);
  const hasController = contains(values, CONTROLLER);
  const stop = draft.stop ?? (hasController ? "controller.abort()" : undefined);
  const stopping = (code: string): string => (statements.onStop ? braced([`${statements.onStop};`, `${code};`]) : code);
  const additions = history ? itemsOf(valueAt(values, history)).map((item) => `history.push(${item});`) : [];
  const send = [...additions, ...statements.send, ...(draft.lingers ? ["await world.idle();"] : [])];
  const setUp = [
    ...(hasController ? ["const controller = new AbortController();"] : []),
    ...(values.migration ? [codeOf(values.migration)] : []),
    ...statements.setUp,
    ...(history ? ["const history: unknown[] = [];"] : []),
    ...(stop && stopFollows !== "answer"
      ? stopLines(stopping(write.shown("stop", stop)), stopFollows === "arrival")
      : []),
  ];
  const uses = (name: string): boolean =>
    new RegExp(`(?<![."\\w])${name}(?![\\w:"/])`).test([...setUp, ...send].join());
  const takesSignal = uses(SIGNAL);
  const names = [...IN_SET_UP].filter(([name]) => uses(name)).map(([name, code]) => `const ${name} = ${code};`);
  const sender = `return async (text: string${takesSignal ? ", signal: AbortSignal" : ""}) => {\n${block(send)}\n};`;
  return { lines: goesOn ? [...setUp, sender] : [...names, ...setUp, ...send], takesSignal };
}

/** The function of a program that calls `start`, and sends one message or two. */
function conversation(takesSignal: boolean, messages: 1 | 2): string {
  const first = `await send(${quoted(FIRST_MESSAGE)}${takesSignal ? ", world.signal" : ""})`;
  const [parameter, argument] = takesSignal ? ["signal", ", signal"] : ["", ""];
  const next = `world.otherRun("next message", (${parameter}) => send(${quoted(NEXT_MESSAGE)}${argument}));`;
  const sends = messages === 1 ? `${first};` : `${first}.finally(() => {\n${block([next])}\n});`;
  return `async (world) => {\n${block(["const send = await start(world);", sends])}\n}`;
}

const braced = (lines: readonly string[]): string => (lines.length > 0 ? `{\n${block(lines)}\n}` : "{}");
const startCode = (lines: readonly string[]): string => `async function start(world: World) ${braced(lines)}`;

/** It declares `system`. */
export function trialCode(draft: Draft): string {
  const { lines, takesSignal } = bodyLines(draft, true);
  const body = draft.goesOn ? conversation(takesSignal, 2) : "start";
  return `${startCode(lines)}\nconst system = program(${braced(optionLines(draft, true))}, ${body});`;
}

/** Commented lines for what the runs had to assume. */
function questions({ values }: Draft, { runs }: Findings): string[] {
  const keyed = runs.flatMap(({ requests }) => requests.flatMap(({ host, hasKey }) => (hasKey ? host : [])));
  const read = runs.flatMap(({ requests, readMadeUpAnswer }) => (readMadeUpAnswer ? requests : []));
  const hosts = [...new Set(read.map(({ host }) => host))];
  const commands = runs.flatMap((seen) => seen.commands);
  const [request] = read;
  const lines = [
    keyed.length > 0 && [
      `An idempotency key goes to ${named(keyed)}. Confirm that it is honoured, or else use "plain":`,
      'provider: "idempotent",',
    ],
    request && [
      `The answers of ${named(hosts)} are made up. If your code needs their fields, give them:`,
      `route: ({ url }) => (url.host === ${quoted(request.host)} ? { body: {} } : undefined),`,
    ],
    commands.length > 0 &&
      entriesOf(values.commands).length === 0 && [
        "A command counts as an effect, and its output is made up. If one only reads, or its output matters, say so:",
        `commands: ({ line }) => (line === ${quoted(commands[0]?.line ?? "")} ? { effect: false, stdout: "" } : undefined),`,
      ],
  ];
  return lines.flatMap((pair) => (pair ? pair.map(comment) : []));
}

const HISTORY = [
  comment("Every tool call that it sends back to the model has its result."),
  'programProperties["valid-history"],',
];

function propertyLines(draft: Draft, { runs }: Findings): string[] {
  const stops = canBeStopped(draft);
  const all: [applies: boolean, code: string, meaning: string][] = [
    [
      stops,
      'properties["no-dispatch-after-cancel"]',
      "After the stop, it asks the model nothing, and starts nothing but a GET.",
    ],
    [
      runs.some(({ effects }) => effects.length > 0),
      'properties["no-duplicate-effects"]',
      "A retry never does the same thing twice.",
    ],
    [true, "properties.settles", "Every run comes to an end."],
    [stops, 'programProperties["stops-promptly"]', "After the stop, it does not sit out a request or a back-off."],
    [true, 'programProperties["no-leaks"]', "It leaves no listener, timer, command or open response behind."],
  ];
  const hasHistory = runs.some(({ replies }) => replies > 1) && !draft.goesOn;
  return [
    ...all.flatMap(([applies, code, meaning]) => (applies ? [comment(meaning), `${code},`] : [])),
    ...(hasHistory ? HISTORY : []),
  ];
}

function notesOn({ runs, leftOut }: Findings): Record<string, string> {
  const tools = named(runs.flatMap((seen) => seen.tools));
  const failed = named(leftOut.map(({ call }) => call?.tool ?? ""));
  return {
    model: failed
      ? `A script, since "any" would also call ${failed}, which could not be checked.`
      : `The search plays the model${tools && `, and calls any of the tools: ${tools}`}.`,
    env: "It fails without these. No request of a run reaches a real service.",
    files: "It fails without these settings.",
    modules: "Stand-ins for what cannot load in a run.",
    commands: "It runs these with no tool call, and repeats them when nothing has failed, or keeps them running.",
    records: "It writes these in a turn with no tool call too, so they count as its own bookkeeping.",
  };
}

/** A file such as `index.ts` goes by its folder. */
function nameOf(file: string): string {
  const parts = [...dirname(file).split(/[\\/]/), stemOf(file)];
  return parts.findLast((part) => !/^(index|route|main|src|source|\s*)$/.test(part)) ?? "agent";
}

/** An application that waits for its next message keeps its servers, and may put off saving for a moment. */
function allowLines(draft: Draft, { runs }: Findings): string[] {
  const { values, goesOn, awaitsApproval } = draft;
  const servers = entriesOf(values.commands).flatMap(([line, result]) =>
    goesOn && valueAt(result, ["start"]) ? line : [],
  );
  const left = [...servers, ...(runs[0]?.shortTimers ?? [])].map(quoted);
  const leaks = [
    comment("It leaves these even when nothing goes wrong. If that is not meant, remove this line."),
    `"no-leaks": ${codeOf(left)},`,
  ];
  const waits = [
    comment("The caller asks the user for approval, and so has to end that question on a stop."),
    `"stops-promptly": [${quoted(`the pause ${APPROVAL}`)}],`,
  ];
  const lines = [...(left.length > 0 ? leaks : []), ...(awaitsApproval && canBeStopped(draft) ? waits : [])];
  return lines.length > 0 ? [`allow: ${braced(lines)},`] : [];
}

function suiteCode(name: string, system: string, properties: readonly string[], more: readonly string[] = []): string {
  return `suite(${braced([`name: ${quoted(name)},`, `system: ${system},`, `properties: [\n${block(properties)}\n],`, ...more])})`;
}

/** A second message would multiply the runs of every property, and a server's work on it would count as late. So it has its own suite. */
function suitesCode(draft: Draft, findings: Findings, takesSignal: boolean): string {
  const [name, properties] = [nameOf(draft.file), propertyLines(draft, findings)];
  const allow = allowLines(draft, findings);
  if (!draft.goesOn) return suiteCode(name, "program(options, start)", properties, allow);
  // One round of tool calls, and a timeout as the way to fail, can break a history. More would leave no proof in reach.
  const turns = draft.values.model === '"any"' ? ', modelTurns: options.model === "any" ? 1 : undefined' : "";
  const options = `{ ...options, error: 0, decline: 0${turns} }`;
  const suites = [
    `${suiteCode(name, `program(options, ${conversation(takesSignal, 1)})`, properties, allow)},`,
    comment("The user's next message shows whether the first has left a history that the model refuses."),
    `${suiteCode(`${name}-history`, `program(${options}, ${conversation(takesSignal, 2)})`, HISTORY)},`,
  ];
  return `[\n${block(suites)}\n]`;
}

export function suiteText(draft: Draft, findings: Findings): string {
  const options = [...optionLines(draft, false, notesOn(findings)), ...questions(draft, findings)];
  const { lines, takesSignal } = bodyLines(draft, false);
  const imports = [
    ...(entriesOf(draft.values.files).length > 0 ? ['import { readFileSync } from "node:fs";'] : []),
    'import { type ProgramOptions, program, programProperties, properties, suite, type World } from "stopcheck";',
  ];
  const parts = [
    imports.join("\n"),
    `const options: ProgramOptions = ${braced(options)};`,
    startCode(lines),
    `export default ${suitesCode(draft, findings, takesSignal)};`,
  ];
  return `${parts.join("\n\n")}\n`;
}
