// An application that is called: a function, a method of an object or a class, what a factory returns, a graph or an agent.

import { dirname } from "node:path";
import type { Member, Path } from "../../trial/observation.ts";
import {
  type Draft,
  follower,
  gradeOf,
  isClean,
  type Shape,
  type Slot,
  type Stop,
  slotAt,
  TOP_GRADE,
  type Tried,
  type Writer,
  withEdit,
} from "../draft.ts";
import { CONTROLLER, INPUTS, MESSAGES, SIGNAL, samplesFor, TEXT } from "../samples.ts";
import { contains, type Edit, type Fields, member, type Value, valueAt } from "../values.ts";
import type { Host } from "./http.ts";
import { mcpOver } from "./mcp.ts";
import { handlerOf, probeOf } from "./routes.ts";
import { optionsReadBy, parametersOf } from "./signature.ts";
import { matchesIn, specifierOf } from "./source.ts";

/** A call on the way to the work. */
interface Link {
  /** From the last value that a call has made, or else from the module. */
  readonly path: Path;
  readonly source: string;
  /** Whether it only prepares its object, so that its result is of no use. */
  readonly prepares?: boolean;
}

const MAX_LINKS = 4;
const RUNS = /^(run|chat|prompt|send|ask|answer|invoke|generate|stream|execute|process|query|handle|respond|submit)/i;
const LIBRARY_RUNS = /^(run|chat|prompt|invoke|generate|generateText|(get|list)Agents)$/;
const AGENTS = /agent|session|assistant|bot|chat|runner|runtime|loop|graph|server|app$|^(default|main|create)$/i;
const PREPARES = /^(init|connect|start|load|setup|prepare|open|set\w*(callback|handler|approv|confirm|permission))/i;
const METHODS = /^(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE)$/;
const STOPS = /^(stop|abort|cancel|interrupt)/i;

const isClass = ({ source }: Link): boolean => /^class\b/.test(source);
const nameOf = ({ path }: Link): string => path.at(-1) ?? "";
const rootOf = (index: number): string => `call ${index + 1}`;
const sameOwner = (one: Link, other: Link): boolean => one.path.slice(0, -1).join() === other.path.slice(0, -1).join();

function weightOf(found: Member): number {
  const name = nameOf(found);
  if (METHODS.test(name)) return 0;
  if (!found.isOwn) return LIBRARY_RUNS.test(name) ? 3 : 0;
  const byName = Number(RUNS.test(name) || name === "") + Number(AGENTS.test(name));
  const isSlow = isClass(found) || /^async\b|\.then\(|\bsignal\b/.test(found.source);
  const byText = isSlow
    ? /signal|abort/i.test(found.source)
      ? 2
      : 1.2
    : /^(create|make|build)/.test(name)
      ? 1.2
      : 0.4;
  return (1 + 1.5 * byName) * byText * (/^(get|set|is|has|list)[A-Z]/.test(name) ? 0.4 : 1);
}

function firstArguments(link: Link, isOwn: boolean): Value[] {
  if (!isOwn)
    return nameOf(link) === "invoke" ? [{ messages: MESSAGES }, { configurable: { thread_id: '"1"' } }] : [TEXT];
  return parametersOf(link.source).map(({ name, hasDefault }, index) => {
    const [sample] = samplesFor(name);
    if (hasDefault) return typeof sample === "object" && !Array.isArray(sample) ? {} : undefined;
    return sample ?? (index === 0 && !isClass(link) && !link.prepares ? TEXT : {});
  });
}

/** The statements that make the objects, and the name of the last. */
function setUpFor(
  links: readonly Link[],
  write: Writer,
  { file, loadsAtOnce }: Draft,
): { setUp: string[]; last: string } {
  const load = `world.import(${specifierOf(file, dirname(file))})`;
  const setUp = [`const app = await ${loadsAtOnce ? load : `world.setup(() => ${load})`};`];
  let last = "app";
  for (const [index, link] of links.entries()) {
    const call = callOf(last, link, write.arguments(rootOf(index), "in set-up"));
    const work = `await world.setup(${call.includes("await ") ? "async " : ""}() => ${call});`;
    if (!link.prepares) last = nameAfter(links.slice(0, index + 1));
    setUp.push(link.prepares ? work : `const ${last} = ${work}`);
  }
  return { setUp, last };
}

function nameAfter(links: readonly Link[]): string {
  const made = links.filter(({ prepares }) => !prepares).length;
  return ["app", "agent"][made] ?? `agent${made}`;
}

const reach = (holder: string, path: Path): string => holder + path.map(member).join("");
const callOf = (holder: string, link: Link, args: string): string =>
  `${isClass(link) ? "new " : ""}${reach(holder, link.path)}(${args})`;

function labelOf(links: readonly Link[]): string {
  const parts = links.map((link) => `${link.path.join(".")}()`);
  return (links[0] && isClass(links[0]) ? "new " : "") + parts.join(".");
}

function parametersIn(links: readonly Link[]): Slot[] {
  return links.flatMap((link, call) =>
    parametersOf(link.source).map(({ name }, index) => ({ name, path: [rootOf(call), String(index)] })),
  );
}

/** Each way to pass the signal: as an argument, as an option that the callee has looked for, or under its usual names. */
function signalEdits(links: readonly Link[], { draft, seen }: Tried): { edit: Edit; isMeant: boolean }[] {
  const named = [...parametersIn(links), ...seen.misses.map(slotAt)].reverse();
  const meant = named.flatMap(({ path, name }) => {
    const [sample] = samplesFor(name);
    return sample === SIGNAL || sample === CONTROLLER ? { edit: [[path, sample] as const], isMeant: true } : [];
  });
  const blind = ["0", "1", "2"].flatMap((index) => {
    const path = [rootOf(links.length - 1), index];
    const given = valueAt(draft.values, path);
    if (typeof given === "string" || Array.isArray(given)) return [];
    const options = [SIGNAL, "abortSignal"].map((name): Edit => [[[...path, name], SIGNAL]]);
    return [...options, [[path, SIGNAL]] as Edit].map((edit) => ({ edit, isMeant: false }));
  });
  return [...meant, ...blind];
}

function stopsOf(links: readonly Link[], siblings: readonly Member[], tried: Tried): Stop[] {
  const { draft } = tried;
  const asGiven = { draft, isMeant: true };
  const given = [SIGNAL, CONTROLLER].some((code) => contains(draft.values, code)) ? [asGiven] : [];
  const signals = signalEdits(links, tried).map(({ edit, isMeant }) => ({ draft: withEdit(draft, edit), isMeant }));
  const methods = siblings
    .filter((each) => !isClass(each) && (STOPS.test(nameOf(each)) || (each.isOwn && !RUNS.test(nameOf(each)))))
    .map((each): Stop => {
      const stop = callOf(nameAfter(links.slice(0, -1)), each, "");
      // One that needs an argument more likely cancels an order or a job.
      const isMeant = STOPS.test(nameOf(each)) && parametersOf(each.source).every(({ name }) => /reason/i.test(name));
      return { draft: { ...draft, stop }, isMeant, ...(isMeant && { label: stop }) };
    });
  const all = [...given, ...signals, ...methods];
  return [...all.filter(({ isMeant }) => isMeant), ...all.filter(({ isMeant }) => !isMeant)];
}

function editsOf(links: readonly Link[], { draft, seen }: Tried): Edit[] {
  const hidden = links.flatMap(({ source }, index) => {
    const copies = seen.copied.filter((path) => path[0] === rootOf(index) && path.length === 2).slice(0, 1);
    const fields = copies.flatMap((path) => optionsReadBy(source).map((name) => [...path, name]));
    return fields.filter((path) => valueAt(draft.values, path) === undefined);
  });
  const options = hidden.flatMap((path) => samplesFor(path.at(-1) ?? "").map((value): Edit => [[path, value]]));
  const last = links.at(-1) as Link;
  const takesInput = !seen.heard.first && !isClass(last) && parametersOf(last.source).length > 0;
  const inputs = takesInput ? INPUTS.map((input): Edit => [[[rootOf(links.length - 1), "0"], input]]) : [];
  return [...inputs, ...options.filter(([change]) => typeof change?.[1] === "string")];
}

/** `siblings` are the other functions of the object that the last link is called on. */
function call(links: readonly Link[], weight: number, siblings: readonly Member[]): Shape {
  const [before, last] = [links.slice(0, -1), links.at(-1) as Link];
  return {
    label: labelOf(links),
    weight,
    get parameters() {
      return parametersIn(links);
    },
    statements(write, draft) {
      const { setUp, last: holder } = setUpFor(before, write, draft);
      const result = write.shown("result", `await ${callOf(holder, last, write.arguments(rootOf(before.length)))}`);
      const stream = draft.stream ? `(${result})${member(draft.stream)}` : result;
      return { setUp, send: [draft.stream === undefined ? `${result};` : `for await (const _ of ${stream});`] };
    },
    edits: (tried) => editsOf(links, tried),
    stops: (tried) => stopsOf(links, siblings, tried),
    followers(tried) {
      const { draft, seen } = tried;
      if (links.length >= MAX_LINKS || gradeOf(tried) === TOP_GRADE) return [];
      if (seen.replies === 0 && isClean(tried) && seen.members.length > 0) return callsIn(tried, links, weight / 4);
      if (before.some(({ prepares }) => prepares) || isClass(last) || !RUNS.test(nameOf(last))) return [];
      const preparations = siblings.filter((each) => each.isOwn && PREPARES.test(nameOf(each)));
      return preparations.map((each) => {
        const shape = call([...before, { ...each, prepares: true }, last], weight * 0.7, siblings);
        const [own, next] = [rootOf(before.length), rootOf(links.length)];
        return follower(draft, shape, {
          [own]: firstArguments({ ...each, prepares: true }, true),
          [next]: draft.values[own],
        });
      });
    },
  };
}

/** An agent of OpenAI's Agents SDK has no method that runs it. */
function agentOfSdk(links: readonly Link[], path: Path): Shape {
  return {
    label: `run(${[labelOf(links), ...path].filter(Boolean).join(".")})`,
    weight: 3,
    statements(write, draft) {
      const { setUp, last } = setUpFor(links, write, draft);
      return {
        setUp: [...setUp, 'const { run } = await world.import("@openai/agents");'],
        send: [`await run(${reach(last, path)}, text, ${write.value("options")});`],
      };
    },
  };
}

/** The candidates that belong to a protocol, if a function is part of one. */
function servedBy(found: Member, siblings: readonly Member[], links: readonly Link[], tried: Tried): Draft[] {
  const { draft } = tried;
  const name = nameOf(found);
  const has = (other: string): boolean => siblings.some((each) => nameOf(each) === other);
  const label = [labelOf(links), ...found.path.slice(0, -1)].filter(Boolean).join(".");
  const setUp: Host["setUp"] = (write, each) => setUpFor(links, write, each).setUp;
  const callee = reach(nameAfter(links), found.path);
  const handle: Host["send"] = (url, init, rest) => `${callee}(new Request(${url}, ${init})${rest})`;
  if (name === "asTool")
    return [follower(draft, agentOfSdk(links, found.path.slice(0, -1)), { options: { signal: SIGNAL } })];
  if (name === "connect" && (has("setRequestHandler") || has("sendToolListChanged")))
    return [follower(draft, mcpOver({ label, setUp, connect: callee }))];
  if (name === "fetch") return [follower(draft, probeOf({ label, setUp, send: handle }), { context: [{}] })];
  if (name === "listen" && !has("fetch")) {
    const listen = `await world.setup(() => Promise.all([${callee}({ port: 3000 }), world.idle()]));`;
    return [follower(draft, probeOf({ label, port: 3000, setUp: (...args) => [...setUp(...args), listen] }))];
  }
  const takesRequest = found.isOwn && /^_?req(uest)?$/.test(parametersOf(found.source)[0]?.name ?? "");
  if (name !== "POST" && (!takesRequest || METHODS.test(name))) return [];
  return handlerOf(tried, { label: `${found.path.join(".")}(request)`, setUp, send: handle });
}

/** The candidates among the functions of a call's result. */
function callsIn(tried: Tried, links: readonly Link[], share: number): Draft[] {
  const { draft, seen } = tried;
  // A run cannot tell what TypeScript keeps private.
  const hidden = matchesIn(tried, /\b(?:private|protected) (?:(?:readonly|async|static) )*\*?(\w+)/g);
  return seen.members.flatMap((found) => {
    const siblings = seen.members.filter((each) => each !== found && sameOwner(each, found));
    const isHidden = found.path.some((name) => hidden.includes(name));
    const served = isHidden && found.isOwn ? [] : servedBy(found, siblings, links, tried);
    const weight = weightOf(found) * Math.min(1.5, share) * (found.path.length > 2 ? 0.5 : 1) * (isHidden ? 0.2 : 1);
    if (weight === 0) return served;
    const values: Fields = { [rootOf(links.length)]: firstArguments(found, found.isOwn) };
    return [...served, follower(draft, call([...links, found], weight, siblings), values)];
  });
}

/** Loads the module, to see what it exports. */
export const exportsOfModule: Shape = {
  label: "import",
  weight: 8,
  role: "probe",
  statements: (write, draft) => ({
    setUp: setUpFor([], write, draft).setUp,
    send: [`${write.shown("result", "app")};`],
  }),
  followers: (tried) => (isClean(tried) ? callsIn(tried, [], 1) : []),
};
