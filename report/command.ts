import { unprintable } from "./terminal.ts";

const byteEscapes = (text: string): string =>
  [...Buffer.from(text)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");

/** Quotes text so that a shell reads it back as one word, unchanged. */
export function shellWord(text: string): string {
  if (/^[\w@%+:,./-][\w@%+:,./=~-]*$/.test(text)) return text;
  if (text.search(unprintable) < 0) return `'${text.replaceAll("'", "'\\''")}'`;
  return `$'${text.replace(/['\\]/g, "\\$&").replace(unprintable, byteEscapes)}'`;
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

export function replayCommand(file: string, suiteFile?: string): string {
  return command(["replay", fileWord(file), ...flagWords({ suite: suiteFile })]);
}
