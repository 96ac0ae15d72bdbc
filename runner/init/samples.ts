// The values that are worth trying under a name, the likeliest first. A name only orders them: a run decides.
import { type Path, RETURNS } from "../trial/observation.ts";
import { fromJson, pathsIn, quoted, type Value } from "./values.ts";

/** The suite's names for the user's message, the signal, and a controller that the stop aborts. */
export const [TEXT, SIGNAL, CONTROLLER] = ["text", "signal", "controller"] as const;
export const ID = "00000000-0000-4000-8000-000000000001";
export const SECRET = "placeholder";
/** The label of the pause in which the user decides on an approval. */
export const APPROVAL = '"approval"';

const NEW_ID = "crypto.randomUUID()";
const PARTS = [{ type: '"text"', text: TEXT }];
const MESSAGE = { role: '"user"', content: TEXT };
/** As the AI SDK's front end sends it. */
const UI_MESSAGE = { id: NEW_ID, role: '"user"', parts: PARTS };
const URL = '"https://service.example"';

export const FUNCTION: Value = { [RETURNS]: undefined };
export const MESSAGES: Value = [MESSAGE];
/** The usual ways to give an agent its task. */
export const INPUTS: readonly Value[] = [TEXT, { messages: MESSAGES }, { prompt: TEXT }, MESSAGES, {}, MESSAGE];

const client = (name: string): string => `new (await world.import(${quoted(name)})).default()`;

/** Each is matched against the name in snake case. */
const BY_NAME: readonly (readonly [RegExp, ...Value[]])[] = [
  [/(^|_)signal$/, SIGNAL],
  [/(^|abort_)controller$/, CONTROLLER],
  [/^(allow|auto_approve|yolo|approved$|enabled?$)/, "true"],
  [/^behavior$/, '"allow"'],
  [/^on_|^can_|(^|_)(callback|cb|emit)$|^(confirm|approve|ask)/, FUNCTION, { [RETURNS]: "true" }],
  [/(^|_)(messages|msgs|conversation)$/, MESSAGES, [UI_MESSAGE], []],
  [/(^|_)(history|tools|servers)$/, [], {}],
  [/^parts$/, PARTS],
  [/^role$/, '"user"'],
  [/^system|instructions$/, '"Be brief."'],
  [/(^|_)(message|msg)$/, TEXT, UI_MESSAGE, MESSAGE],
  [/(^|_)(prompt|question|input|query|text|task|goal|instruction|content|topic|q)$/, TEXT],
  [/(^|_)model(_id|_name)?$/, '"gpt-4o"', '"openai/gpt-4o"', '"claude-sonnet-4-5"'],
  [/provider$/, '"openai"', '"anthropic"'],
  [/(^|_)(client|openai|anthropic|llm)$/, client("openai"), client("@anthropic-ai/sdk")],
  [/(^|_)(key|token|secret)$/, quoted(SECRET)],
  [/(^|_)(url|base|endpoint)$/, URL],
  [/message_id$/, NEW_ID],
  [/(^|_)id$/, quoted(ID)],
  [/email$/, '"user@mail.example"'],
  [/(^|_)(cwd|dir|directory|root|workspace)$/, "process.cwd()"],
  [/tokens$|timeout|_ms$/, "100000"],
  [/^max_|limit$/, "5"],

  [/(^|_)(options|opts|config|params|args|context|ctx|settings|deps|callbacks|env|session|user)$/, {}],
];

export function samplesFor(name: string): readonly Value[] {
  const words = name.replace(/(?<=[a-z\d])(?=[A-Z])/g, "_").replace(/^_+|\d+$/g, "");
  return (BY_NAME.find(([pattern]) => pattern.test(words.toLowerCase()))?.slice(1) as Value[] | undefined) ?? [];
}

/** Where an answer's body has an ID, if it is JSON. */
export function idFieldIn(body: string): Path | undefined {
  try {
    return pathsIn(fromJson(body)).find((path) => samplesFor(path.at(-1) ?? "")[0] === quoted(ID));
  } catch {
    return undefined;
  }
}

/** What a value has to be, if the application looks for this member in it. */
export function sampleWith(name: string, path: Path): Value {
  if (["aborted", "throwIfAborted", "addEventListener"].includes(name)) return SIGNAL;
  if (name === "Symbol.toPrimitive" || /^(trim|split|toLowerCase|startsWith|replace|substring)$/.test(name))
    return TEXT;
  const isList = /^(Symbol\.iterator|length|map|filter|push|slice|forEach|find|some|join|includes)$/.test(name);
  return isList ? (samplesFor(path.at(-1) ?? "").find(Array.isArray) ?? []) : undefined;
}

/** By what a validator says that it expects. */
export const OF_TYPE: Readonly<Record<string, Value>> = {
  string: TEXT,
  number: "1",
  boolean: "false",
  array: [],
  object: {},
  record: {},
  uuid: quoted(ID),
  url: URL,
  email: '"user@mail.example"',
};

const FOR_VARIABLES: readonly (readonly [RegExp, ...string[]])[] = [
  [/(DATABASE|POSTGRES|DB|PG).*(URL|URI|STRING)$/, "postgres://app@localhost/app", "file:app.db"],
  [/REDIS_URL$/, "redis://localhost"],
  [/(URL|URI|ENDPOINT|ORIGIN|BASE|HOOK)$/, "https://service.example"],
  [/(HOST|HOSTNAME|DOMAIN)$/, "service.example"],
  [/PORT$/, "3000"],
  [/EMAIL|ADDRESS$/, "user@mail.example"],
  [/MODEL/, "gpt-4o", "openai/gpt-4o"],
  [/PROVIDER$/, "openai", "anthropic"],
];

/** Values for an environment variable, as code. The example's comes first, unless it only marks a gap. */
export function samplesForVariable(name: string, example = ""): string[] {
  const own = /[a-z\d]/i.test(example) && !/^<|\$\{/.test(example) ? [example] : [];
  const byName = (FOR_VARIABLES.find(([pattern]) => pattern.test(name))?.slice(1) as string[] | undefined) ?? [];
  return [...new Set([...own, ...byName, SECRET, "0".repeat(64), "1"])].map(quoted);
}
