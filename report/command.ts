import { unprintable } from "./terminal.ts";

const octal = (text: string): string =>
  [...Buffer.from(text)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");

/**
 * Quotes text so that any POSIX shell reads it back as one word, unchanged. The result is one printable line.
 * Unprintable characters are written with `printf`, because `dash` does not know `$'…'`.
 */
export function shellWord(text: string): string {
  if (/^[\w@%+:,./-](?:[\w@%+:,./=-]|\b~)*$/.test(text)) return text;
  if (text.search(unprintable) < 0) return `'${text.replaceAll("'", "'\\''")}'`;
  // `$(…)` drops the line breaks at the end of its output. A shell starts with one as the third character of $IFS.
  if (text.endsWith("\n")) return `${shellWord(text.slice(0, -1))}"\${IFS#??}"`;
  return `"$(printf '${text.replace(/^-|['"`$!%\\]/g, octal).replace(unprintable, octal)}')"`;
}

/** `--name value` for each flag that has a value, or `--name=value` if the value starts with a dash. */
export function flagWords(flags: Readonly<Record<string, string | number | undefined>>): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (value === undefined) return [];
    return String(value).startsWith("-") ? `--${name}=${value}` : [`--${name}`, String(value)];
  });
}

export const fileWord = (file: string): string => (file.startsWith("-") ? `./${file}` : file);

export function command(words: readonly string[]): string {
  return ["stopcheck", ...words].map(shellWord).join(" ");
}

/** A command for a file that people read. A project's own programs are not on the shell's path, but `npx` finds them. */
export const withNpx = (line: string): string => (line.startsWith("stopcheck ") ? `npx ${line}` : line);

export function replayCommand(file: string, suiteFile?: string): string {
  return command(["replay", fileWord(file), ...flagWords({ suite: suiteFile })]);
}
