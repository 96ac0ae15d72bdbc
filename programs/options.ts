import { InputError } from "../checker/support/errors.ts";
import { brief, knownKeys, oneOf, wholeNumber } from "../checker/support/validate.ts";
import { faults, MAX_BUDGET } from "../models/agent/options.ts";
import { namesProviderOf, type ProviderChoice, providersIn, readProviderChoice } from "../models/provider/choice.ts";
import type { Status } from "../models/status.ts";
import { type CancelSource, cancelSources } from "../models/status.ts";
import type { View } from "../models/view.ts";
import { type Commands, readCommands } from "./command-options.ts";
import { type GivenFiles, type Records, readFiles, readRecords } from "./file-options.ts";
import { type PostgresOptions, type PostgresSettings, readPostgres } from "./postgres-option.ts";
import { type FullReply, type Reply, readReply } from "./replies.ts";
import type { HttpRequest, Route } from "./route.ts";
/** The ledger is left out: it changes in steps that the program does not hear of. */
export type StatusView = Pick<View, "tables" | "files" | "processes" | "marks">;

/** Gives the status of each operation, by its ID in the ledger. `undefined` says nothing. */
export type StatusOf = (view: StatusView) => Readonly<Record<string, Status | undefined>> | undefined;

/** The provider behind a program, and what may go wrong. A number for a fault is its budget in one run. */
export interface ProgramOptions {
  /** One provider, or several by operation ID with `"*"` for the rest. Default `idempotent`, which is only a guess about a host that gets one key twice. */
  readonly provider?: ProviderChoice;
  /** The source of the cancel: one, `any` of the three, or `false` for no cancel. Default `user-cancel`. */
  readonly cancel?: CancelSource | "any" | false;
  /**
   * Whether a request can time out. Default true, except with a `local` provider. A number limits how often in a run a
   * timeout or timer comes while something else could, which makes endless retries and polls finite.
   */
  readonly timeouts?: boolean | number;
  /** The most faults of all kinds in one run. A proof then covers exactly that. By default it goes as far as its budget allows. */
  readonly faults?: number;
  /** Messages that the network may lose. */
  readonly drop?: number;
  /** Messages that the network may copy: requests, callbacks and those of `world.send`. */
  readonly duplicate?: number;
  /** Requests that may be answered with an error that proves nothing. Default: any number over HTTP, and no `world.call`. */
  readonly error?: number;
  /** Requests that may be refused for good. Default: any number over HTTP, and no `world.call`. */
  readonly decline?: number;
  /** Times that the program may die and be started again, with only `world.durable`. */
  readonly crash?: number;
  /**
   * What `world.durable` keeps. With `copy`, the default, values go in and come out as copies, as with a database. With `live`, the
   * stored objects are the database.
   */
  readonly durable?: "copy" | "live";
  /**
   * The cancel is tried before each of a step's first so many microtasks. 0 keeps it between steps. The default is 10,000
   * if the cancel can be `budget-exhausted`, which comes from code in the same process, and otherwise 0.
   */
  readonly microtasks?: number;
  /** The steps of a run whose order is explored. A longer run is finished in one fair order. Default 200. */
  readonly maxSteps?: number;
  /**
   * Answers requests to the APIs of OpenAI, Anthropic and Gemini, on any host. It is a script of replies, or `any` for
   * the search to choose among the tools that each request offers.
   */
  readonly model?: "any" | readonly Reply[];
  /** With `model: "any"`: in how many turns of a run the model may ask for tools. Default 2 in a proof, and 8 in sampling. */
  readonly modelTurns?: number;
  /** The run's environment variables. It gets none of the shell's but `PATH` and a few more, and placeholders for the vendors' keys. */
  readonly env?: Readonly<Record<string, string>>;
  /** Files that are laid over the disk at the start of each run, by their path from the working directory. */
  readonly files?: GivenFiles;
  /** The application's own bookkeeping. Changing it is no dispatch and has no effect. */
  readonly records?: Records;
  /** What the run's Postgres starts from. Every connection reaches that private database, whatever its address. */
  readonly postgres?: PostgresOptions;
  /** Reads each operation's status from the application's own rows or files after each step. A change is a report. Must be pure. */
  readonly status?: StatusOf;
  /** Says what a command does. Return nothing for a command that has an effect, and whose output is made up. Must be pure. */
  readonly commands?: Commands;
  /** Exports that take the place of a package, or of a file by its path from the suite's. */
  readonly modules?: Readonly<Record<string, object>>;
  /** The packages whose native code a run may load and call. Native code is not kept from the real machine. */
  readonly addons?: readonly string[];
  /** Says what an HTTP request means. Return nothing for the defaults. Must be pure. */
  readonly route?: (request: HttpRequest) => Route | undefined;
  /** MSW's request handlers. They give the response to each request that succeeds, unless `route` does. */
  readonly responses?: readonly object[];
}

/** Options with every default filled in. */
export type ProgramSettings = Required<Omit<ProgramOptions, "model" | "status" | "postgres" | "records">> & {
  readonly records: Required<Records>;
  readonly postgres: PostgresSettings | undefined;
  readonly model: "any" | readonly FullReply[] | undefined;
  readonly status: StatusOf | undefined;
  /** `modelTurns`, for sampling. */
  readonly sampledTurns: number;
  /** The faults that have no budget, and so can strike any HTTP request. */
  readonly overHttp: Readonly<Record<"error" | "decline", boolean>>;
  /** The same, whatever the provider is. They can strike any command. */
  readonly unbudgeted: Readonly<Record<"error" | "decline", boolean>>;
  /** Whether the suite names the provider of this operation. */
  isProviderGiven(call: string): boolean;
};

export const MICROTASKS = 10_000;

const names = [
  "provider",
  "cancel",
  "timeouts",
  "faults",
  ...faults,
  "durable",
  "microtasks",
  "maxSteps",
  "model",
  "modelTurns",
  "env",
  "files",
  "records",
  "postgres",
  "status",
  "commands",
  "modules",
  "addons",
  "route",
  "responses",
];

/** Fills in the defaults. Refuses unknown names, bad numbers and options that contradict each other. */
export function resolveProgramOptions(options: ProgramOptions, suiteFile = ""): ProgramSettings {
  knownKeys("program option", options, names);
  const provider = readProviderChoice(options.provider);
  const local = providersIn(provider).every((traits) => traits.local);
  const { cancel = "user-cancel", timeouts = !local, route = () => undefined } = options;
  if (typeof route !== "function")
    throw new InputError(`route must be a function of the request, not ${brief(route)}.`);
  if (options.status !== undefined && typeof options.status !== "function")
    throw new InputError(`status must be a function of the view, not ${brief(options.status)}.`);
  const remoteOnly = timeouts === true ? "timeouts" : (["error", "decline"] as const).find((name) => options[name]);
  if (local && remoteOnly) {
    throw new InputError(`The local provider has no faults or timeouts, so "${remoteOnly}" cannot be used with it.`);
  }
  const budget = (name: (typeof faults)[number]): number => wholeNumber(name, options[name] ?? 0, 0, MAX_BUDGET);
  const unbudgeted = { error: options.error === undefined, decline: options.decline === undefined };
  const fromWithin = cancel === "budget-exhausted" || cancel === "any";
  return {
    provider,
    cancel: cancel === false ? false : oneOf("cancel source", cancel, [...cancelSources, "any"] as const),
    timeouts: typeof timeouts === "boolean" ? timeouts : wholeNumber("timeouts", timeouts, 0, 99),
    faults: options.faults === undefined ? Number.POSITIVE_INFINITY : wholeNumber("faults", options.faults, 0, 99),
    drop: budget("drop"),
    duplicate: budget("duplicate"),
    error: budget("error"),
    decline: budget("decline"),
    crash: budget("crash"),
    durable: oneOf("durable mode", options.durable ?? "copy", ["copy", "live"] as const),
    microtasks: wholeNumber("microtasks", options.microtasks ?? (fromWithin ? MICROTASKS : 0), 0, 100_000),
    maxSteps: wholeNumber("maxSteps", options.maxSteps ?? 200, 1, 10_000),
    model: readModel(options),
    modelTurns: wholeNumber("modelTurns", options.modelTurns ?? 2, 1, 20),
    sampledTurns: options.modelTurns ?? 8,
    env: readVariables(options.env ?? {}),
    files: readFiles(options.files ?? {}),
    records: readRecords(options.records ?? {}),
    postgres: readPostgres(options.postgres, suiteFile),
    status: options.status,
    commands: readCommands(options.commands),
    modules: readModules(options.modules ?? {}),
    addons: readAddons(options.addons ?? []),
    route,
    responses: readHandlers(options.responses ?? []),
    overHttp: local ? { error: false, decline: false } : unbudgeted,
    unbudgeted,
    isProviderGiven: (call) => namesProviderOf(options.provider, call),
  };
}

/** Those of WebSockets, which have no `info`, are left out. */
function readHandlers(handlers: readonly object[]): object[] {
  const wrong = Array.isArray(handlers)
    ? handlers.find((handler) => typeof Object(handler).run !== "function")
    : handlers;
  if (Array.isArray(handlers) && wrong === undefined) return handlers.filter((handler) => "info" in handler);
  throw new InputError(
    `responses must be a list of MSW's request handlers, such as http.get(), but it has ${brief(wrong)}.`,
  );
}

function readModel({ model, modelTurns }: ProgramOptions): ProgramSettings["model"] {
  if (modelTurns !== undefined && model !== "any")
    throw new InputError('modelTurns can be used only with model: "any".');
  if (model === undefined || model === "any") return model;
  if (Array.isArray(model)) return model.map(readReply);
  throw new InputError(`model must be "any" or a list of replies, not ${brief(model)}.`);
}

/** A message names a variable but never shows its value, which may be a secret. */
function readVariables(env: Readonly<Record<string, string>>): Record<string, string> {
  if (typeof env !== "object" || Array.isArray(env)) throw new InputError("env must be an object of variables.");
  for (const [name, value] of Object.entries(env)) {
    if (typeof value !== "string")
      throw new InputError(`The variable ${name} in env must be text, not ${typeof value}.`);
  }
  return { ...env };
}

function readModules(modules: ProgramSettings["modules"]): ProgramSettings["modules"] {
  if (typeof modules !== "object" || Array.isArray(modules) || modules instanceof Map)
    throw new InputError('modules must be an object such as { "server-only": {} }.');
  for (const [name, exports] of Object.entries(modules)) {
    if (/^$|[*\0]/.test(name))
      throw new InputError(`In modules, ${JSON.stringify(name)} is not the name of a package or the path of a file.`);
    if (Object(exports) !== exports || exports instanceof Promise)
      throw new InputError(
        `In modules, ${JSON.stringify(name)} must have an object of exports, not ${brief(exports)}.`,
      );
  }
  return modules;
}

function readAddons(addons: readonly string[]): string[] {
  if (Array.isArray(addons) && addons.every((name) => typeof name === "string" && name !== "")) return [...addons];
  throw new InputError(`addons must be a list of the names of packages, not ${brief(addons)}.`);
}
