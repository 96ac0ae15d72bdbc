// An application that answers requests: a route handler, an exported app, or a main module that listens.
import type { Observation } from "../../trial/observation.ts";
import { type Draft, follower, type Shape, type Stop, type Tried, type Writer, withEdit } from "../draft.ts";
import { ID, MESSAGES, SIGNAL, samplesFor, TEXT } from "../samples.ts";
import { codeOf, type Edit, type Fields, fromJson, member, pathsIn, quoted, type Value, valueAt } from "../values.ts";
import { loginEdits, needsLogin } from "./login.ts";
import { maySpeakMcp, mcpOver } from "./mcp.ts";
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
const EMPTY: Fields = { headers: REQUEST.headers, body: '"{}"' };

const labelOf = (path: string): string => `POST ${path.replaceAll(ID, ":id")}`;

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

/** What the other routes of a server are good for. */
interface Neighbours {
  /** The paths that may stop the work. */
  readonly stops: readonly string[];
  /** The expressions that open a conversation, and give its ID. */
  readonly openings: readonly string[];
}

/** In the code of a request, the ID that the draft's `opening` has given stands for the sample one. */
function withOwnId(code: string, { values }: Draft): string {
  if (values.opening === undefined) return code;
  return code.replaceAll(quoted(ID), "id").replaceAll(ID, '" + id + "').replaceAll(' + ""', "");
}

function requestTo({ port, send }: Host, path: string, init: Fields, write?: Writer): string {
  const url = quoted(`http://localhost${port ? `:${port}` : ""}${path}`);
  const [options, context] = [codeOf({ method: '"POST"', ...init }), write?.arguments("context") ?? ""];
  return send ? send(url, options, context && `, ${context}`) : `fetch(${url}, ${options})`;
}

function editsOf(tried: Tried, { openings }: Neighbours): Edit[] {
  const { seen } = tried;
  const bodies = seen.heard.first ? [] : [{ model: '"gpt-4o"', messages: MESSAGES }, ANY_NAME];
  return [
    ...loginEdits(tried),
    ...(seen.status ? openings.map((opening): Edit => [[["opening"], opening]]) : []),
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
    stop: withOwnId(requestTo(host, to, { headers: draft.values.headers, body: text }), draft),
    stopTravels: host.port !== undefined,
  });
  const routes = others.map((other): Stop => ({ draft: posting(other, body), isMeant: false, label: labelOf(other) }));
  const cancelTask = (): Draft =>
    posting(path, `JSON.stringify(${codeOf(A2A_CANCEL)})`, [[["body", "params", "message", "taskId"], quoted(ID)]]);
  const byProtocol = valueAt(draft.values, ["body", "jsonrpc"])
    ? [{ draft: cancelTask(), isMeant: false, label: "tasks/cancel" }]
    : [];
  return [...byProtocol, ...routes, { draft, isMeant: true }];
}

function route(host: Host, path: string, weight: number, neighbours: Neighbours = { stops: [], openings: [] }): Shape {
  return {
    label: path ? labelOf(path) : host.label,
    weight,
    statements(write, draft) {
      const { headers, signal, opening } = draft.values;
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
      return {
        setUp: [
          ...host.setUp(write, draft),
          ...(opening ? [`const id = await world.setup(async () => ${opening});`] : []),
        ],
        send: [`const body = ${body};`, ...send, "await world.idle();"].map((line) => withOwnId(line, draft)),
      };
    },
    edits: (tried) => editsOf(tried, neighbours),
    stops: (tried) => stopsOf(host, path, neighbours.stops, tried),
  };
}

/** For a function that serves one route. */
export function handlerOf(tried: Tried, host: Host): Draft[] {
  const plain = follower(tried.draft, route(host, "", 6), { ...REQUEST, context: [{}] });
  return maySpeakMcp(tried) ? [follower(tried.draft, mcpAt(host, "/mcp"), { context: [{}] }), plain] : [plain];
}

function jsonIn(body: string): Value {
  try {
    return fromJson(body);
  } catch {
    return undefined;
  }
}

/** A route that answers an empty request with an ID may be the one that opens a conversation. */
function openingsAt(host: Host, path: string, { status, body }: Observation["answers"][string]): string[] {
  const field = pathsIn(jsonIn(body)).find((each) => samplesFor(each.at(-1) ?? "")[0] === quoted(ID));
  if (status >= 300 || field === undefined) return [];
  return [`(await (await ${requestTo(host, path, EMPTY)}).json())${field.map(member).join("")}`];
}

function mcpAt(host: Host, path: string): Shape {
  const init = { headers: "headers", body: "body" };
  return mcpOver({
    label: path,
    setUp: host.setUp,
    port: host.port,
    request: (write) => requestTo(host, path, init, write),
  });
}

/** The texts in the source that look like a path, alone and under each that a router may be mounted at. */
function likelyPaths(tried: Tried): string[] {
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
      const probe = (path: string): string =>
        `$.probe(${quoted(path)}, (async () => ${requestTo(host, path, EMPTY, write)})()); await world.idle();`;
      return { setUp: host.setUp(write, draft), send: [NO_ROUTE, ...paths].map(probe) };
    },
    followers(tried) {
      const { answers } = tried.seen;
      const none = answers[NO_ROUTE];
      if (none === undefined) return [];
      if (paths.length === 0) return [follower(tried.draft, probeOf(host, likelyPaths(tried)))];
      const isLikeNone = (path: string): boolean =>
        answers[path]?.status === none.status && answers[path].body === none.body.replaceAll(path, "");
      // Behind a login, all paths look alike.
      const routes = paths.filter((path) => needsLogin(none.status) || !isLikeNone(path));
      const stops = routes.filter((path) => STOPS.test(path));
      const openings = routes.flatMap((path) => (answers[path] ? openingsAt(host, path, answers[path]) : []));
      const weightOf = (path: string): number => (CHATS.test(path) || path === "/" ? 6 : 2) / (path in answers ? 1 : 3);
      const candidatesAt = (path: string): Draft[] => [
        ...(maySpeakMcp(tried) ? [follower(tried.draft, mcpAt(host, path))] : []),
        follower(tried.draft, route(host, path, weightOf(path), { stops, openings }), REQUEST),
      ];
      return routes.filter((path) => !stops.includes(path)).flatMap(candidatesAt);
    },
  };
}
