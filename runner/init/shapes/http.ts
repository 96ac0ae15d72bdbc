// An application that answers requests: a route handler, an exported app, or a main module that listens.
import { type Draft, type Shape, type Stop, type Tried, type Writer, withEdit } from "../draft.ts";
import { ID, MESSAGES, SIGNAL, TEXT } from "../samples.ts";
import { codeOf, type Edit, type Fields, quoted, valueAt } from "../values.ts";
import { loginEdits } from "./login.ts";

/** How requests reach the application: through the `port` that it listens on, or by a call that `send` writes. */
export interface Host {
  readonly label: string;
  readonly port?: number;
  setUp(write: Writer, draft: Draft): readonly string[];
  /** `rest` has any further arguments, each after a comma. */
  send?(url: string, init: string, rest: string): string;
}

export const REQUEST: Fields = { body: {}, headers: { "content-type": '"application/json"' }, signal: SIGNAL };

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

export function requestTo({ port, send }: Host, path: string, init: Fields, write?: Writer): string {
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

export function route(
  host: Host,
  path: string,
  weight: number,
  neighbours: Neighbours = { stops: [], openings: [] },
): Shape {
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
