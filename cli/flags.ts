import { Option } from "commander";
import { InputError } from "../checker/support/errors.ts";
import { oneOf, wholeNumber } from "../checker/support/validate.ts";
import { validSeconds } from "../runner/job.ts";
import { STALL_SECONDS } from "../runner/jobs/heartbeat.ts";

/** Parses a flag's whole number. Digits may be grouped with `_`, and `1e6` is a million. */
export function wholeFlag(name: string, min: number, max: number): (text: string) => number {
  return (text) =>
    wholeNumber(name, /^\d[\d_]*(e\d+)?$/.test(text) ? Number(text.replaceAll("_", "")) : text, min, max);
}

export function secondsFlag(name: string): (text: string) => number {
  return (text) =>
    validSeconds(name, /^(\d[\d_]*(\.\d+)?|\.\d+)(e\d+)?$/.test(text) ? Number(text.replaceAll("_", "")) : text);
}

export function nameFlag<T extends string>(what: string, known: readonly T[]): (text: string) => T {
  return (text) => oneOf(what, text, known);
}

export function pathFlag(name: string): (text: string) => string {
  return (text) => {
    if (text === "") throw new InputError(`${name} needs a path.`);
    return text;
  };
}

/** Collects the values of a flag that may be repeated. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const workersOption = (fallback: string): Option =>
  new Option("--workers <n>", `threads to run on (default: ${fallback})`).argParser(wholeFlag("--workers", 1, 256));

export const stallOption = (): Option =>
  new Option("--stall-limit <seconds>", "stop code that makes no progress for this long")
    .argParser(wholeFlag("--stall-limit", 1, 86_400))
    .default(STALL_SECONDS);

export const noSourceOption = (): Option =>
  new Option("--no-source", "leave your source code out of stories and the HTML page");

export const fullSourceOption = (): Option =>
  new Option("--full-source", "keep the contents of string literals in the page's excerpts").conflicts("source");
