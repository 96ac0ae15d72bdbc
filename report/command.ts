import { unprintable } from "./terminal.ts";

const byteEscapes = (text: string): string =>
  [...Buffer.from(text)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");

/** Text as one word of a POSIX shell, which gives exactly that text back. */
export function shellWord(text: string): string {
  if (/^[\w@%+:,./-][\w@%+:,./=~-]*$/.test(text)) return text;
  if (text.search(unprintable) < 0) return `'${text.replaceAll("'", "'\\''")}'`;
  return `$'${text.replace(/['\\]/g, "\\$&").replace(unprintable, byteEscapes)}'`;
}

/** A flag and its value, joined where the value could be taken for a flag. Nothing, for no value. */
export function flagWords(name: string, value: string | number | undefined): string[] {
  if (value === undefined) return [];
  return String(value).startsWith("-") ? [`--${name}=${value}`] : [`--${name}`, String(value)];
}

export const fileWord = (file: string): string => (file.startsWith("-") ? `./${file}` : file);

export function command(words: readonly string[]): string {
  return ["stopcheck", ...words].map(shellWord).join(" ");
}

export function replayCommand(file: string, suiteFile?: string): string {
  return command(["replay", fileWord(file), ...flagWords("suite", suiteFile)]);
}

/** A command as the user can paste it. One who came through npm has no `stopcheck` on the shell's path. */
export function pasteable(line: string): string {
  return process.env.npm_execpath && line.startsWith("stopcheck ") ? `npx ${line}` : line;
}
