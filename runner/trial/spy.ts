// The `$` of a trial's code. It notes what the application does with the values that it is given, and what it gives back.
import { Server } from "node:net";
import type { StartedProgram } from "../../programs/world-interface.ts";
import { type Restore, replace } from "../../sandbox/substitute.ts";
import { isPlain, membersOf, streamOf } from "./members.ts";
import type { Complaint, Observation } from "./observation.ts";
import { type Path, RETURNS } from "./observation.ts";

const MAX_OUTPUT = 500_000;
const MAX_NOTES = 500;
const MAX_DEPTH = 8;
/** What the language and loggers look for in any object. */
const ROUTINE = /^(then|toJSON|constructor|__esModule|\$\$typeof|Symbol\.(?!iterator|toPrimitive).*|nodejs\..*)$/;

/** An issue of Zod or Valibot, if that is what the item is. */
function complaintIn(item: unknown, path: Path): Complaint | undefined {
  if (typeof item !== "object" || item === null || !("code" in item || "received" in item)) return undefined;
  const { code, expected, format, validation, options, values } = item as Record<string, unknown>;
  const [allowed] = [options ?? values ?? (code === "invalid_literal" ? [expected] : [])].flat();
  const type = [format, validation, expected].find((each) => typeof each === "string");
  // For a missing member of an enum, Zod 3 has only a text such as `'a' | 'b'`.
  const listed = allowed ?? /^['(]"?([^'"]*)/.exec(type ?? "")?.[1];
  if (type === undefined && listed === undefined) return undefined;
  return { path, expected: type?.toLowerCase(), allowed: JSON.stringify(listed) };
}

export class Spy {
  readonly #seen: Observation;
  readonly #proxies = new WeakMap<object, object>();
  readonly #bodies = new Set<unknown>();
  /** The member that was read last, until the code that read it yields. */
  #reading: Path | undefined;
  #restorePush: Restore | undefined;

  constructor(seen: Observation) {
    this.#seen = seen;
  }

  /** Returns the function that undoes it. */
  install(): Restore {
    const [{ parse }, { emit }, clone, seen] = [JSON, Server.prototype, structuredClone, this.#seen];
    const write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      this.#print(chunk);
      for (const callback of rest) if (typeof callback === "function") queueMicrotask(() => callback());
      return true;
    };
    const restores = [
      replace(process.stdout, "write", write),
      replace(process.stderr, "write", write),
      replace(JSON, "parse", (...args: Parameters<typeof parse>) =>
        this.#bodies.has(args[0]) ? this.watch(["body"], parse(...args)) : parse(...args),
      ),
      replace(globalThis, "structuredClone", (value: unknown, options?: StructuredSerializeOptions) => {
        try {
          return clone(value, options);
        } catch {
          // A proxy cannot be cloned.
          return parse(JSON.stringify(value));
        }
      }),
      replace(Server.prototype, "emit", function (this: Server, ...args: unknown[]) {
        if (args[0] === "listening") seen.port ??= Object(this.address()).port;
        return Reflect.apply(emit, this, args);
      }),
    ];
    return () => {
      this.endStep();
      for (const restore of restores) restore();
    };
  }

  /** The same value, but each member that is looked for and missing is noted, at any depth. */
  watch<T>(path: Path, value: T): T {
    if (Object(value) !== value || path.length > MAX_DEPTH) return value;
    const object = value as object;
    if (typeof value !== "function" && !Array.isArray(value) && !isPlain(object)) return value;
    const proxy = this.#proxies.get(object) ?? new Proxy(object, this.#trapsFor(path));
    this.#proxies.set(object, proxy).set(proxy, proxy);
    return proxy as T;
  }

  #trapsFor(path: Path): ProxyHandler<object> {
    const { misses, copied } = this.#seen;
    // The loader would copy the exports of a stand-in that has no default, which would hide what is read from it.
    const isModule = path.length === 2 && path[0] === "modules";
    const part = (name: string, value: unknown): unknown => {
      if (value === undefined && misses.length < MAX_NOTES) misses.push([...path, name]);
      return this.watch([...path, name], value);
    };
    return {
      get: (target, key, receiver) => {
        const name = typeof key === "symbol" ? String(key.description) : key;
        const value = Reflect.get(target, key, receiver);
        if (ROUTINE.test(name) || (value !== undefined && !Object.hasOwn(target, key))) return value;
        if (typeof key === "string") this.#read([...path, name]);
        const isFixed = Object.getOwnPropertyDescriptor(target, key)?.configurable === false;
        return isFixed ? value : part(name, value);
      },
      has: (target, key) => key in target || (isModule && key === "default"),
      ownKeys(target) {
        if (copied.length < MAX_NOTES) copied.push(path);
        return Reflect.ownKeys(target);
      },
      apply: (target, self, args) => part(RETURNS, Reflect.apply(target as () => unknown, self, args)),
      construct: (target, args, made) => part(RETURNS, Reflect.construct(target as () => void, args, made)) as object,
    };
  }

  /** A validator adds an issue to its list just after it has read the member, and the application may never show that list. */
  #read(path: Path): void {
    this.#reading = path;
    if (this.#restorePush) return;
    const [{ push }, { complaints }] = [Array.prototype, this.#seen];
    const note = (item: unknown): void => {
      const complaint = this.#reading && !this.#proxies.has(item as object) && complaintIn(item, this.#reading);
      if (complaint && complaints.length < MAX_NOTES) push.call(complaints, complaint);
    };
    this.#restorePush = replace(Array.prototype, "push", function (this: unknown[], ...items: unknown[]) {
      note(items[0]);
      return push.apply(this, items);
    });
  }

  endStep(): void {
    this.#restorePush?.();
    this.#reading = this.#restorePush = undefined;
  }

  /** The text of a request's body. What the application parses from it is watched. */
  json(text: string): string {
    this.#bodies.add(text);
    return text;
  }

  result<T>(value: T): T {
    if (Object(value) === value && !this.#proxies.has(value as object))
      Object.assign(this.#seen, { members: membersOf(value), stream: streamOf(value) });
    return value;
  }

  response(response: Response): Response {
    const seen = this.#seen;
    const { replies } = seen;
    const keep = (body: string): void => {
      seen.answer ??= { body, replies };
    };
    if (response.ok && response.headers.get("content-type")?.includes("json"))
      response.clone().text().then(keep, String);
    if (response.status < 400) return response;
    const failure = `It answered ${response.status}`;
    seen.failure ??= failure;
    seen.status ??= response.status;
    const explain = (text: string): void => {
      if (seen.failure === failure && text) seen.failure += `: ${text}`;
    };
    response.clone().text().then(explain, String);
    return response;
  }

  async stop(result: unknown): Promise<void> {
    const answer = await result;
    this.#seen.acceptedStop = answer instanceof Response && answer.ok;
  }

  /** Notes how a server answers a request for a path. */
  async probe(path: string, answer: Response | Promise<Response>): Promise<void> {
    try {
      const response = await answer;
      this.#seen.answers[path] = { status: response.status, body: (await response.text()).replaceAll(path, "") };
    } catch {
      // A path with no answer stays a candidate.
    }
  }

  program(started: StartedProgram): StartedProgram {
    for (const stream of [started.stdout, started.stderr]) stream?.on("data", (chunk) => this.#print(chunk));
    started.exited.then((code) => {
      this.#seen.exitCode = code;
      if (code !== 0) this.#seen.failure ??= `It exited with code ${code}`;
    });
    return started;
  }

  #print(chunk: string | Uint8Array): void {
    if (this.#seen.output.length < MAX_OUTPUT) this.#seen.output += Buffer.from(chunk).toString();
  }
}
