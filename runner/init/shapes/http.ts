// An application that answers requests: a route handler, an exported app, or a main module that listens.
import { type Draft, follower, type Shape, type Stop, type Tried, type Writer, withEdit } from "../draft.ts";
import { ID, MESSAGES, SECRET, SIGNAL, TEXT } from "../samples.ts";
import { codeOf, type Edit, type Fields, quoted, valueAt } from "../values.ts";
import { matchesIn } from "./source.ts";

/** How requests reach the application: through the `port` that it listens on, or by a call that `send` writes. */
export interface Host {
  readonly label: string;
  readonly port?: number;
  setUp(write: Writer, draft: Draft): readonly string[];
  /** `rest` has any further arguments, each after a comma. */
  send?(url: string, init: string, rest: string): string;
}

const MAX_PATHS = 150;
const NO_ROUTE = "/no-such-route";
const CHATS = /chat|agent|message|ask|run|prompt|complet|generat|quer|stream|invoke/i;
const STOPS = /stop|abort|cancel|interrupt/i;
const REQUEST: Fields = { body: {}, headers: { "content-type": '"application/json"' }, signal: SIGNAL };

/** For a server whose reads of the body cannot be seen. */
const ANY_NAME: Fields = { message: TEXT, prompt: TEXT, question: TEXT, input: TEXT, query: TEXT, text: TEXT };

/** A message of the Agent2Agent protocol. */
const A2A: Fields = {
  jsonrpc: '"2.0"',
  id: "1",
  method: '"message/send"',
  params: {
    message: {
      kind: '"message"',
      messageId: "crypto.randomUUID()",
      contextId: quoted(ID),
      role: '"user"',
      parts: [{ kind: '"text"', text: TEXT }],
    },
  },
};

const A2A_CANCEL: Fields = { jsonrpc: '"2.0"', id: "2", method: '"tasks/cancel"', params: { id: quoted(ID) } };

function requestTo({ port, send }: Host, path: string, init: Fields, write?: Writer): string {
  const url = quoted(`http://localhost${port ? `:${port}` : ""}${path}`);
  const [options, context] = [codeOf({ method: '"POST"', ...init }), write?.arguments("context") ?? ""];
  return send ? send(url, options, context && `, ${context}`) : `fetch(${url}, ${options})`;
}

function editsOf({ draft, seen }: Tried): Edit[] {
  const key = valueAt(draft.values, ["headers", "x-api-key"]) ? undefined : quoted(SECRET);
  const login: Edit = [
    [["headers", "authorization"], quoted(`Bearer ${SECRET}`)],
    [["headers", "x-api-key"], key],
  ];
  const bodies = seen.heard.first ? [] : [{ model: '"gpt-4o"', messages: MESSAGES }, ANY_NAME];
  return [
    ...(key && /^It answered 40[13]/.test(seen.failure ?? "") ? [login] : []),
    ...(seen.misses.some((path) => path.join() === "body,jsonrpc") ? [A2A] : seen.misses.length ? [] : bodies).map(
      (body): Edit => [[["body"], body]],
    ),
  ];
}

/** A route that stops the work is the better stop. The client can always hang up. */
function stopsOf(host: Host, path: string, others: readonly string[], { draft }: Tried): Stop[] {
  const body = `JSON.stringify(${codeOf(draft.values.body, { replaced: new Map([[TEXT, '""']]) })})`;
  const posting = (to: string, text: string, edit: Edit = []): Draft => ({
    ...withEdit(draft, [[["signal"], undefined], ...edit]),
    stop: requestTo(host, to, { headers: draft.values.headers, body: text }),
  });
  const routes = others.map((other) => posting(other, body));
  const cancelTask = (): Draft =>
    posting(path, `JSON.stringify(${codeOf(A2A_CANCEL)})`, [[["body", "params", "message", "taskId"], quoted(ID)]]);
  const byProtocol = valueAt(draft.values, ["body", "jsonrpc"]) ? [cancelTask()] : [];
  return [...[...byProtocol, ...routes].map((each) => ({ draft: each, isMeant: false })), { draft, isMeant: true }];
}

function route(host: Host, path: string, weight: number, stops: readonly string[] = []): Shape {
  return {
    label: path ? `POST ${path}` : host.label,
    weight,
    statements(write, draft) {
      const { headers, signal } = draft.values;
      const body = write.shown("json", `JSON.stringify(${codeOf(draft.values.body)})`);
      const request = requestTo(host, path || "/", { headers, body: "body", signal }, write);
      const send = host.send
        ? [
            `const response = ${write.shown("response", `await ${request}`)};`,
            `await response.body?.pipeTo(new WritableStream()${signal ? ", { signal }" : ""}).catch(() => {});`,
          ]
        : [
            `await ${request}`,
            `  .then((response) => ${write.shown("response", "response")}.text())`,
            "  .catch(() => {});",
          ];
      return { setUp: host.setUp(write, draft), send: [`const body = ${body};`, ...send, "await world.idle();"] };
    },
    edits: editsOf,
    stops: (tried) => stopsOf(host, path, stops, tried),
  };
}

/** For a function that serves one route. */
export function handlerOf(parent: Draft, host: Host): Draft {
  return follower(parent, route(host, "", 6), { ...REQUEST, context: [{}] });
}

/** The texts in the source that look like a path, alone and under each that a router may be mounted at. */
function pathsIn(tried: Tried): string[] {
  const mounts = matchesIn(
    tried,
    /(?:\.use\(|\.route\(|basePath\(|[pP]refix[:(] ?|@Controller\()\s*["'`]([\w/-]+)["'`]/g,
  );
  const ends = matchesIn(tried, /(?:["'`](?=\/)|@Post\(["'`])([\w/:{}.-]+)["'`]/g);
  const posted = matchesIn(tried, /\.(?:post|all)\(\s*["'`]([\w/:{}.-]+)["'`]/g);
  const under = ["", ...mounts].flatMap((outer) => ["", ...mounts].map((inner) => `${outer}/${inner}`));
  const paths = [
    ...posted,
    "",
    ...ends,
    ...under.flatMap((mount) => [...posted, "", ...ends].map((end) => `${mount}/${end}`)),
  ];
  const tidy = (path: string): string =>
    `/${path}`
      .replace(/:\w+|\{\w+\}/g, ID)
      .replace(/\/+/g, "/")
      .replace(/(?<=.)\/$/, "");
  return [...new Set(paths.map(tidy))].slice(0, MAX_PATHS);
}

/** Sends a request to each path that may be a route. Those that are answered unlike a path that is none become candidates. */
export function probeOf(host: Host, paths: readonly string[] = []): Shape {
  return {
    label: `the routes of ${host.label || "the server"}${paths.length > 0 ? "" : " (start)"}`,
    weight: 8,
    role: "probe",
    statements(write, draft) {
      const init = { headers: REQUEST.headers, body: '"{}"' };
      const probe = (path: string): string =>
        `$.probe(${quoted(path)}, (async () => ${requestTo(host, path, init, write)})()); await world.idle();`;
      return { setUp: host.setUp(write, draft), send: [NO_ROUTE, ...paths].map(probe) };
    },
    followers(tried) {
      const { answers } = tried.seen;
      if (!(NO_ROUTE in answers)) return [];
      if (paths.length === 0) return [follower(tried.draft, probeOf(host, pathsIn(tried)))];
      // Behind a login, all paths look alike.
      const isHidden = /^40[13]/.test(answers[NO_ROUTE] ?? "");
      const routes = paths.filter((path) => isHidden || answers[path] !== answers[NO_ROUTE]?.replaceAll(path, ""));
      const stops = routes.filter((path) => STOPS.test(path));
      const weightOf = (path: string): number => (CHATS.test(path) || path === "/" ? 6 : 2) / (path in answers ? 1 : 3);
      return routes
        .filter((path) => !stops.includes(path))
        .map((path) => follower(tried.draft, route(host, path, weightOf(path), stops), REQUEST));
    },
  };
}
