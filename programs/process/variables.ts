// The environment variables that a run sees. They are really set, so that every way of reading them agrees.

export type Variables = Readonly<Record<string, string>>;

const PLACEHOLDER = "stopcheck-placeholder";
/** Where the SDKs of OpenAI, Anthropic and Google look for a key. Without one, a client cannot even be made. */
const KEYS = [
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
];
/** These change what an SDK does by being set at all, so they are replaced only if they are. */
const OTHER_KEYS = ["OPENAI_ADMIN_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN"];

let applied: Variables | undefined;
let originals: [name: string, value: string | undefined][] = [];

/** Sets these variables and the placeholders, in place of any that were set here before. */
export function applyVariables(variables: Variables): void {
  if (applied === variables) return;
  restoreVariables();
  const keys = [...KEYS, ...OTHER_KEYS.filter((name) => name in process.env || name in variables)];
  const all = { ...variables, ...Object.fromEntries(keys.map((name) => [name, PLACEHOLDER])) };
  originals = Object.keys(all).map((name) => [name, process.env[name]]);
  Object.assign(process.env, all);
  applied = variables;
}

export function restoreVariables(): void {
  for (const [name, value] of originals.splice(0)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  applied = undefined;
}
