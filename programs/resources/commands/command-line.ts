// Reads the arguments of a command.
import { parse } from "node:path";
import { digest } from "../../../checker/support/digest.ts";
import type { CommandLine } from "../../command-options.ts";

/** What Node hands to its native `spawn` and `spawnSync`. It has already turned `shell: true` into `sh -c`. */
export interface SpawnOptions {
  readonly file: string;
  readonly args?: readonly string[];
  readonly shell?: boolean | string;
  readonly cwd?: string;
  readonly detached?: boolean;
  readonly envPairs?: readonly string[];
  readonly serialization?: string;
  readonly timeout?: number;
  readonly killSignal?: number;
  readonly stdio?: unknown;
}

export interface ReadCommand extends CommandLine {
  /** Its operation's ID. It is the same on every machine. */
  readonly name: string;
  /** Whether a shell stays between the parent and the work. */
  readonly underShell: boolean;
  /** Set if its line ends in `&`, so that the shell exits at once. Work whose output is `redirected` does not hold the pipes. */
  readonly background: "piped" | "redirected" | undefined;
  /** The words of the work's own command. Undefined if only a shell could tell them. */
  readonly words: readonly string[] | undefined;
}

const SHELLS = ["sh", "dash", "ash", "bash", "zsh", "ksh", "fish"];
const MAX_NAME = 200;
const PLAIN_WORD = /^[\w@%+=:,./-]+$/;

const quoted = (word: string): string => (PLAIN_WORD.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

const isShell = (file: string): boolean => SHELLS.includes(parse(file).name);

/** The script of `sh -c`, or of `env bash -lc` and the like. */
function scriptOf({ shell }: SpawnOptions, argv: readonly string[]): string | undefined {
  if (shell) return argv.at(-1);
  const own = argv.slice(shellIn(argv));
  const flag = isShell(own[0] ?? "") ? own.findIndex((arg) => /^-[a-z]*c[a-z]*$/.test(arg)) : -1;
  return flag < 0 ? undefined : own.slice(flag + 1).find((arg) => !arg.startsWith("-"));
}

/** Where the program's name is, past an `env` with its settings. */
const shellIn = (argv: readonly string[]): number =>
  parse(argv[0] ?? "").name === "env" ? argv.findIndex((arg, index) => index > 0 && !/^-|=/.test(arg)) : 0;

function nameOf(line: string): string {
  const cwd = process.cwd();
  const portable = line.replaceAll(process.execPath, "node").replaceAll(parse(cwd).base ? cwd : "\0", ".");
  const text =
    portable
      .trim()
      .replace(/\s*\n\s*/g, " ↵ ")
      .replace(/\p{C}/gu, "?") || "''";
  return text.length <= MAX_NAME ? text : `${text.slice(0, MAX_NAME)}… #${digest(portable)}`;
}

/** A name for a story, which may tell of a long script in every step. */
export const labelOf = (name: string): string => JSON.stringify(name.replace(/(?<=^.{60}).{2,}| ↵ .*/, "…"));

export function readCommand(options: SpawnOptions): ReadCommand {
  const argv = [options.file, ...(options.args ?? []).slice(1).map(String)];
  const script = scriptOf(options, argv);
  const line = script ?? argv.map(quoted).join(" ");
  const words = script?.trim().split(/\s+/) ?? argv;
  // With `exec`, the shell becomes the command.
  const underShell =
    script === undefined
      ? isShell(argv[shellIn(argv)] ?? "")
      : !/^\s*exec\s[^;&|\n]*$/.test(script.replace(/\d?>&\d/g, ""));
  const isPlain = script === undefined || words.every((word) => PLAIN_WORD.test(word));
  const inBackground = script !== undefined && /(?<![&\\])&\s*((disown|echo \$!)\s*)?$/.test(script);
  const background = inBackground ? (/>/.test(line) ? "redirected" : "piped") : undefined;
  return { background, line, argv, name: nameOf(line), underShell, words: isPlain ? words : undefined };
}

/** What a module that runs as this command finds in `process.argv`, after its own path. */
export function argumentsFor(module: string, { words = [] }: ReadCommand): readonly string[] {
  const own = words.findIndex((word) => parse(word).name === parse(module).name);
  const isNode = parse(words[0] ?? "").name === "node";
  const script = isNode ? words.findIndex((word, index) => index > 0 && !word.startsWith("-")) : 0;
  return words.slice((own < 0 ? script : own) + 1);
}
