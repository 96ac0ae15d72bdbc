// An application that answers requests: a route handler, an exported app, or a main module that listens.
import { type Draft, type Shape, type Stop, type Tried, type Writer, withEdit } from "../draft.ts";
import { ID, idFieldIn, MESSAGES, SIGNAL, TEXT } from "../samples.ts";
import { codeOf, type Edit, edited, type Fields, member, quoted, type Value, valueAt } from "../values.ts";
import { loginEdits } from "./login.ts";
import { matchesIn } from "./source.ts";

/** How requests reach the application: through the `port` that it listens on, or by a call that `send` writes. */
export interface Host {
  readonly label: string;
  readonly port?: number;
  setUp(write: Writer, draft: Draft): readonly string[];
  /** `rest` has any further arguments, each after a comma. */
  send?(url: string, init: string, rest: string): string;
}

export const REQUEST: Fields = { body: {}, headers: { "content-type": '"application/json"' }, signal: SIGNAL };

const labelOf = (path: string, method = "POST"): string => `${method} ${path.replaceAll(ID, ":id")}`;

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

/** In a path, this stands for the ID of a job. */
const JOB = "00000000-0000-4000-8000-000000000002";

/** The code of a request, with an expression in place of a sample ID. */
function withId(code: string, sample: string, expression: string): string {
  return code
    .replaceAll(quoted(sample), () => expression)
    .replaceAll(sample, () => `" + ${expression} + "`)
    .replaceAll(' + ""', "");
}

const withOwnId = (code: string, { values }: Draft): string => (values.opening ? withId(code, ID, "id") : code);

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

/** The body of a stop is that of the message, without its text. */
const stopBody = (body: Value): string => `JSON.stringify(${codeOf(body, { replaced: new Map([[TEXT, '""']]) })})`;

function stoppedBy(request: string, stopFollows: Draft["stopFollows"], draft: Draft): Draft {
  return { ...withEdit(draft, [[["signal"], undefined]]), stop: withOwnId(request, draft), stopFollows };
}

/** For a route that answers with an ID and works on: a stop with that ID, or the deletion of what the route has created. */
function jobStops(host: Host, path: string, others: readonly string[], tried: Tried): Stop[] {
  const { draft, seen } = tried;
  const field = seen.answer && seen.replies > seen.answer.replies ? idFieldIn(seen.answer.body) : undefined;
  if (field === undefined) return [];
  const { headers } = draft.values;
  const body = stopBody(edited(draft.values, [[["body", field.at(-1) ?? ""], quoted(JOB)]]).body);
  const stop = (method: string, to: string, init: Fields): Stop => {
    const own = to.replace(new RegExp(`${ID}(?!.*${ID})`), JOB);
    const request = requestTo(host, own, { method: quoted(method), headers, ...init });
    const code = withId(request, JOB, `JSON.parse(answer)${field.map(member).join("")}`);
    return { draft: stoppedBy(code, "answer", draft), isMeant: false, label: labelOf(to, method) };
  };
  const deletes = matchesIn(tried, /\.delete\(\s*["'`]\/|\bDELETE\b(?! FROM)|@Delete\(/g).length > 0;
  return [
    ...others.map((other) => stop("POST", other, { body })),
    ...(deletes
      ? [
          stop("DELETE", `${path.replace(/\/$/, "")}/${ID}`, {
            headers: { ...Object(headers), "content-type": undefined },
          }),
        ]
      : []),
  ];
}

/** A route that stops the work is the better stop. The client can always hang up. */
function stopsOf(host: Host, path: string, others: readonly string[], tried: Tried): Stop[] {
  const { draft } = tried;
  const posting = (to: string, body: string, edit: Edit = []): Draft =>
    stoppedBy(
      requestTo(host, to, { headers: draft.values.headers, body }),
      host.port === undefined ? undefined : "arrival",
      withEdit(draft, edit),
    );
  const routes = others.map(
    (other): Stop => ({ draft: posting(other, stopBody(draft.values.body)), isMeant: false, label: labelOf(other) }),
  );
  const cancelTask = (): Draft =>
    posting(path, `JSON.stringify(${codeOf(A2A_CANCEL)})`, [[["body", "params", "message", "taskId"], quoted(ID)]]);
  const byProtocol = valueAt(draft.values, ["body", "jsonrpc"])
    ? [{ draft: cancelTask(), isMeant: false, label: "tasks/cancel" }]
    : [];
  return [...byProtocol, ...jobStops(host, path, others, tried), ...routes, { draft, isMeant: true }];
}

/** The statements that send the message's request, and read its answer. */
function exchange(host: Host, request: string, write: Writer, { values, stop = "", stopFollows }: Draft): string[] {
  const response = `const response = ${write.shown("response", `await ${request}`)};`;
  if (stopFollows === "answer")
    return [
      response,
      "const answer = await response.text();",
      `if (response.ok) world.stopWith(() => ${write.shown("stop", stop)});`,
    ];
  if (host.send)
    return [
      response,
      `await response.body?.pipeTo(new WritableStream()${values.signal ? ", { signal }" : ""}).catch(() => {});`,
    ];
  return [
    `await ${request}`,
    `  .then((response) => ${write.shown("response", "response")}.text())`,
    "  .catch(() => {});",
  ];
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
      const send = exchange(host, request, write, draft);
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
