// The text of a suite. A trial runs the same code, with a spy around the values that it watches.

import { basename, dirname, extname, join } from "node:path";
import { printable } from "../../report/terminal.ts";
import type { Observation } from "../trial/observation.ts";
import { FIRST_MESSAGE, NEXT_MESSAGE } from "../trial/observation.ts";
import { type Draft, OPTIONS, type Writer } from "./draft.ts";
import { CONTROLLER, SIGNAL, TEXT } from "./samples.ts";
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
    const code = name === "commands" ? commandsCode(value) : codeOf(value, { constructs: name === "modules" });
    const note = notes[name];
    return [
      ...(note ? [comment(note)] : []),
      `${name}: ${spies && name === "modules" ? `$.watch(["modules"], ${code})` : code},`,
    ];
  });
  const uncancelled = [
    comment("Nothing was found that stops it. Once it takes a signal, pass world.signal, and remove this."),
    "cancel: false,",
  ];
  return spies || canBeStopped(draft) ? lines : [...lines, ...uncancelled];
}

function bodyLines(draft: Draft, spies: boolean): string[] {
  const { shape, values, next, history } = draft;
  const statements = shape.statements(writerFor(draft, spies), draft);
  const hasController = contains(values, CONTROLLER);
  const stop = draft.stop ?? (hasController ? "controller.abort()" : undefined);
  const additions = history ? itemsOf(valueAt(values, history)).map((item) => `history.push(${item});`) : [];
  const send = [...additions, ...statements.send, ...(draft.lingers ? ["await world.idle();"] : [])];
  const setUp = [
    ...(hasController ? ["const controller = new AbortController();"] : []),
    ...statements.setUp,
    ...(history ? ["const history: unknown[] = [];"] : []),
    ...(stop ? [`world.stopWith(() => ${stop});`] : []),
  ];
  const uses = (name: string): boolean => new RegExp(`(?<![."\\w])${name}(?![\\w:"])`).test([...setUp, ...send].join());
  if (next === undefined) {
    const names = [...IN_SET_UP].filter(([name]) => uses(name)).map(([name, code]) => `const ${name} = ${code};`);
    return [...names, ...setUp, ...send];
  }
  const [parameter, first, second] = uses(SIGNAL)
    ? [", signal: AbortSignal", ", world.signal", ", signal"]
    : ["", "", ""];
  const other = `world.otherRun("next message", (${second.slice(2)}) => send(${quoted(NEXT_MESSAGE)}${second}));`;
  return [
    ...setUp,
    `const send = async (text: string${parameter}) => {\n${block(send)}\n};`,
    `try {\n  await send(${quoted(FIRST_MESSAGE)}${first});\n} finally {`,
    block([
      comment("The user's next message shows whether the first has left a history that the model refuses."),
      next === "own suite" && !spies ? `if (goesOn) ${other}` : other,
    ]),
    "}",
  ];
}

function programCode(options: readonly string[], body: readonly string[]): string {
  return `program(\n${block([`{\n${block(options)}\n},`, `async (world) => {\n${block(body)}\n},`])}\n)`;
}

export const trialCode = (draft: Draft): string => programCode(optionLines(draft, true), bodyLines(draft, true));

/** Commented lines for what the runs had to assume. */
function questions({ values }: Draft, { runs }: Findings): string[] {
  const keyed = runs.flatMap(({ requests }) => requests.flatMap(({ host, hasKey }) => (hasKey ? host : [])));
  const read = runs.flatMap(({ requests, readMadeUpAnswer }) => (readMadeUpAnswer ? requests : []));
  const hosts = [...new Set(read.map(({ host }) => host))];
  const commands = runs.flatMap(({ commands, readMadeUpAnswer }) => (readMadeUpAnswer ? commands : []));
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
        "The output of commands is made up. If your code needs the real one, give it:",
        `commands: ({ line }) => (line === ${quoted(commands[0]?.line ?? "")} ? { stdout: "" } : undefined),`,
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
  const hasHistory = runs.some(({ replies }) => replies > 0) && draft.next !== "own suite";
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
    commands: "It runs these in a turn with no tool call too.",
    records: "It writes these in a turn with no tool call too, so they count as its own bookkeeping.",
  };
}

/** A file such as `index.ts` goes by its folder. */
function nameOf(file: string): string {
  const parts = [...dirname(file).split(/[\\/]/), stemOf(file)];
  return parts.findLast((part) => !/^(index|route|main|src|source|\s*)$/.test(part)) ?? "agent";
}

export function suiteText(draft: Draft, findings: Findings): string {
  const options = [...optionLines(draft, false, notesOn(findings)), ...questions(draft, findings)];
  const system = programCode(options, bodyLines(draft, false));
  const suite = (name: string, code: string, properties: readonly string[]): string =>
    `suite({\n${block([`name: ${quoted(name)},`, `system: ${code},`, `properties: [\n${block(properties)}\n],`])}\n})`;
  const [name, properties] = [nameOf(draft.file), propertyLines(draft, findings)];
  const imports = [
    ...(entriesOf(draft.values.files).length > 0 ? ['import { readFileSync } from "node:fs";'] : []),
    'import { program, programProperties, properties, suite } from "stopcheck";',
  ].join("\n");
  if (draft.next !== "own suite") return `${imports}\n\nexport default ${suite(name, system, properties)};\n`;
  const suites = [
    `${suite(name, "system(false)", properties)},`,
    comment("The work of the next message cannot be told from that of the first, so it has a suite of its own."),
    `${suite(`${name}-history`, "system(true)", HISTORY)},`,
  ];
  return `${imports}\n\nconst system = (goesOn: boolean) => ${system};\n\nexport default [\n${block(suites)}\n];\n`;
}
