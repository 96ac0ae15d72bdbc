// Turns the clauses of a run's steps into short lines, each with who acts and what they do.
import type { Clause, Scene } from "../checker/scene.ts";
import type { StepName } from "../checker/step.ts";
import { PROVIDER } from "../models/network/message.ts";
import type { OutlineLine } from "./results.ts";

export const STOP = "STOP";
/** The actor of the steps in which statements run. */
const DATABASE = "database";
const DISK = "disk";

/** Of a stretch of lines with one actor, this many stay at each end. */
const KEPT = 2;

/** A line, with what is needed to tell whether it is the faulty one. */
export interface ShortLine extends OutlineLine, Pick<Clause, "subject" | "role" | "minor" | "key"> {
  /** From 0. */
  readonly step: number;
  /** Set if the text needs no actor before it, as "the run ends" does not. */
  readonly standsAlone?: boolean;
  /** For a repeated attempt that has an idempotency key. */
  readonly resent?: "same key" | "new key" | undefined;
}

type Told = Pick<Scene, "lane" | "text" | "places" | "clauses">;

/** The ID of a request that no route names: its method and URL, and then its query, the fields of its body and a digest. */
const REQUEST = /\b([A-Z]+) \w+:\/\/([^\s/]+)([^\s?]*)(?:\?\S*)?(?: \{[^{}]*\})?(?: #[\da-f]+)?/g;

/** Returns a function that shortens the requests in a text to method, host and path. Those that it makes alike are numbered. */
export function shortener(): (text: string) => string {
  const known = new Map<string, string[]>();
  return (text) =>
    text.replace(REQUEST, (whole, method, host, path) => {
      // An ID that ends with its path takes the sentence's punctuation with it.
      const end = /[.,;:]?$/.exec(whole)?.[0] ?? "";
      const id = whole.slice(0, whole.length - end.length);
      const short = `${method} ${host}${path}`.replace(/\/?[.,;:]?$/, "");
      const ids = [...new Set([...(known.get(short) ?? []), id])];
      known.set(short, ids);
      return (ids[0] === id ? short : `${short} #${ids.indexOf(id) + 1}`) + end;
    });
}

/** A service goes by the longest word of its host before the ending: `api.stripe.com` is "stripe". */
function serviceOf(subject = ""): string {
  const [[, , host = PROVIDER] = []] = subject.matchAll(REQUEST);
  const words = host.split(".").filter((word) => /^[a-z]/.test(word));
  const [longest = host] = words
    .slice(0, -1)
    .reverse()
    .sort((a, b) => b.length - a.length);
  return longest;
}

/** A step that was told as one text. That of a cancel begins with what `STOP` says. */
function asClause({ text, places }: Told, name: StepName | undefined): Clause {
  const clause = { text, place: places?.at(-1) };
  return name?.action === "cancel"
    ? { ...clause, role: "stop", brief: text.replace(/^is told to stop.*?(; |$)/, "") }
    : clause;
}

/** In a program, the tool is a part of the agent's code, and it is that code which tells what no lane does. */
function clauseLines(scene: Told, name: StepName | undefined, step: number, isProgram: boolean): ShortLine[] {
  const clauses = (scene.clauses ?? [asClause(scene, name)]).filter(({ text, brief }) => text || brief);
  // A step that makes no request has the line of the wait that it ends.
  const began = clauses.some(({ place }) => place) ? undefined : scene.places?.[0];
  return clauses.map(({ text, brief = text, lane, who: given = lane, place, ...gist }, index) => {
    const actor = given ?? (isProgram && index > 0 ? "agent" : scene.lane);
    const own = isProgram && actor === "tool" ? "agent" : actor;
    const who = gist.role === "stop" ? STOP : own === PROVIDER ? serviceOf(gist.subject) : own;
    const isOwn = index === 0 && gist.subject === undefined;
    return { ...gist, step, who, text: brief, standsAlone: !given, place: place ?? (isOwn ? began : undefined) };
  });
}

/** Says "again" of what has been told before, and of a request whether it has kept its key. */
function withRepeats(lines: readonly ShortLine[]): ShortLine[] {
  const seen = new Map<string, ShortLine>();
  return lines.map((line) => {
    const { who, text, subject, role, key } = line;
    const id = JSON.stringify([who, text, subject]);
    const before = seen.get(id);
    seen.set(id, line);
    if (before === undefined || subject === undefined || text.endsWith(" again")) return line;
    if (role !== "attempt") return line.minor ? line : { ...line, text: `${text} again` };
    const resent = key === undefined ? undefined : key === before.key ? "same key" : "new key";
    const how = resent ? `, with ${resent === "same key" ? "the" : "a"} ${resent}` : "";
    return { ...line, text: `${text} again${how}`, resent, minor: false };
  });
}

/** If statements run on several connections, each line of the database says on which. */
function withConnections(lines: readonly ShortLine[], steps: readonly StepName[]): readonly ShortLine[] {
  const connectionOf = ({ who, step }: ShortLine): string | undefined =>
    who === DATABASE && steps[step]?.actor === DATABASE ? steps[step].connection : undefined;
  if (new Set(lines.flatMap((line) => connectionOf(line) ?? [])).size < 2) return lines;
  return lines.map((line) => (connectionOf(line) ? { ...line, who: `db conn ${connectionOf(line)}` } : line));
}

/** A cancel between microtasks says how far into the step before it comes. */
const refersBack = ({ role, text }: ShortLine): boolean => role === "stop" && text !== "";

/** A line for each clause that is worth telling. Their texts still have `%s` for the subject. */
export function shortLines(scenes: readonly Told[], steps: readonly StepName[], isProgram: boolean): ShortLine[] {
  const told = withRepeats(scenes.flatMap((scene, step) => clauseLines(scene, steps[step], step, isProgram)));
  const all = isProgram ? withConnections(told, steps) : told;
  return all.filter(({ minor, subject, role, step }, index) => {
    const [before, next] = [all[index - 1], all[index + 1]];
    const isAlone = before?.step !== step && next?.step !== step;
    if (isAlone && next && [step, next.step].every((each) => steps[each]?.action === "set-up")) return false;
    // Each step of a statechart keeps a line, and so its number.
    if (!minor || (!isProgram && isAlone)) return true;
    if (next === undefined) return role === "attempt" || before?.step !== step;
    if (subject === undefined) return next.step !== step && (before !== undefined || refersBack(next));
    return next.subject !== subject || next.role === "failure";
  });
}

/** Leaves out the middle of each long stretch in which one actor does things that the faulty line is not about. */
export function folded(lines: readonly ShortLine[]): ShortLine[] {
  const about = new Set(lines.flatMap(({ faulty, subject }) => (faulty && subject) || []));
  const matters = ({ faulty, subject = "", role }: ShortLine): boolean =>
    faulty || about.has(subject) || (role !== undefined && role !== "attempt");
  const stretches: ShortLine[][] = [];
  for (const line of lines) {
    const last = stretches.at(-1)?.at(-1);
    if (last?.who === line.who && !matters(last) && !matters(line)) stretches.at(-1)?.push(line);
    else stretches.push([line]);
  }
  return stretches.flatMap((stretch) => {
    // Of the disk's steps for no operation, such as reads, only the last is needed: it wakes the program.
    const isRoutine = stretch.every(({ who, subject }) => who === DISK && subject === undefined);
    const [head, tail] = isRoutine ? [0, 1] : [KEPT, KEPT];
    const [first, ...more] = stretch.slice(head, -tail);
    if (first === undefined || more.length < tail) return stretch;
    const gap = { step: first.step, who: first.who, text: `does ${more.length + 1} ${head ? "more " : ""}things` };
    return [...stretch.slice(0, head), gap, ...stretch.slice(-tail)];
  });
}

/** The text with its subject's name, or with "it" or nothing if that was the last to be `named`. */
function withSubject({ text, subject }: ShortLine, named: string | undefined): string {
  if (subject === undefined) return text;
  return subject === named ? text.replace(/ (for|to) %s/, "").replace("%s", "it") : text.replace("%s", () => subject);
}

/** The lines in their final words. A line joins the one before it in its step, unless it has a place of its own to show. */
export function worded(lines: readonly ShortLine[], shorten: (text: string) => string): ShortLine[] {
  const joined: ShortLine[] = [];
  let named: string | undefined;
  for (const [index, line] of lines.entries()) {
    const { who, place, role, standsAlone } = line;
    const [text, last] = [shorten(withSubject(line, named)), joined.at(-1)];
    named = line.subject ?? named;
    const isApart = place !== undefined && (place !== last?.place || who !== last.who || role === "attempt");
    if (last?.step !== line.step || isApart || who === STOP) {
      joined.push({ ...line, text });
      continue;
    }
    const clause = standsAlone || who === (lines[index - 1] as ShortLine).who ? text : `the ${who} ${text}`;
    // After a line on two operations, "it" could be either.
    if (lines.some(({ step, subject }) => step === line.step && subject && subject !== named)) named = undefined;
    const faulty = last.faulty || line.faulty;
    joined[joined.length - 1] = { ...last, faulty, text: last.text ? `${last.text}; ${clause}` : clause };
  }
  return joined;
}
