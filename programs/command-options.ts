// The option `commands`.
import { InputError, messageOf } from "../checker/support/errors.ts";
import { brief, knownKeys } from "../checker/support/validate.ts";

/** A command that the program starts. */
export interface CommandLine {
  /** What a shell was given to run, or else the arguments as a shell would need them. */
  readonly line: string;
  readonly argv: readonly string[];
}

/** What a command does when nothing goes wrong. */
export interface CommandResult {
  /** If none of these three is given, the output is made up. */
  readonly stdout?: string | Uint8Array;
  readonly stderr?: string | Uint8Array;
  readonly code?: number;
  /** `false` for a command that changes nothing. */
  readonly effect?: boolean;
  /** Its operation's ID, which a retry shares. Default: its line. */
  readonly call?: string;
  /** `true` for a command that leaves its work to a child, as `npm run` does. It is then like a shell. */
  readonly launcher?: boolean;
  /** A module to run as the command, by its path from the suite's file. It makes its own output and effects. */
  readonly start?: string;
}

export type Commands = (command: CommandLine) => CommandResult | undefined;

const EXAMPLE = '({ line }) => (line === "git status" ? { effect: false } : undefined)';

export function readCommands(commands: Commands = () => undefined): Commands {
  if (typeof commands === "function") return commands;
  throw new InputError(`commands must be a function such as ${EXAMPLE}, not ${brief(commands)}.`);
}

const isOutput = (value: unknown): boolean => typeof value === "string" || value instanceof Uint8Array;

const FIELDS: Readonly<Record<keyof CommandResult, readonly [must: string, fits: (value: unknown) => boolean]>> = {
  stdout: ["text or bytes", isOutput],
  stderr: ["text or bytes", isOutput],
  code: ["a whole number from 0 to 255", (value) => value === (Number(value) & 255)],
  effect: ["true or false", (value) => typeof value === "boolean"],
  call: ["text", (value) => typeof value === "string" && value !== ""],
  launcher: ["true or false", (value) => typeof value === "boolean"],
  start: ["the path of a module", (value) => typeof value === "string" && value !== ""],
};

/** What the option says of one command, validated. `name` is how a message shows the command. */
export function resultOf(commands: Commands, command: CommandLine, name: string): CommandResult {
  const subject = `The commands option, asked about ${JSON.stringify(name)},`;
  let result: CommandResult;
  try {
    // `condition && result` gives false.
    result = commands(command) || {};
  } catch (cause) {
    throw new InputError(`${subject} threw: ${messageOf(cause)}`, { cause });
  }
  if (result instanceof Promise) throw new InputError(`${subject} returned a promise. It must answer at once.`);
  if (typeof result !== "object" || Array.isArray(result))
    throw new InputError(`${subject} returned ${brief(result)}. Return an object such as { stdout: "…" }, or nothing.`);
  knownKeys("field in a result of the commands option", result, Object.keys(FIELDS));
  const given = Object.entries(result).filter(([, value]) => value !== undefined);
  for (const [field, value] of given) {
    const [must, fits] = FIELDS[field as keyof CommandResult];
    if (!fits(value)) throw new InputError(`${subject} gave ${brief(value)} for ${field}, which must be ${must}.`);
  }
  if (result.start !== undefined && given.some(([field]) => !["start", "call", "launcher"].includes(field)))
    throw new InputError(`${subject} gave start beside other fields. The module makes its own output and effects.`);
  return result;
}
