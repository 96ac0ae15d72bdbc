// `ps`, `pgrep`, `pkill` and `kill` are answered from the run's own processes, since that is how a program finds and ends a
// tree of them. They are no dispatch. Any use that is not understood here is an ordinary command.
import { basename } from "node:path";
import { signalNumber } from "../../process/main.ts";
import { type Entry, isRunsPid, type ProcessTable } from "./process-table.ts";

/** Does the command's work. */
export type Tool = (table: ProcessTable) => { readonly stdout: string; readonly code: number };

const COLUMNS: Readonly<Record<string, (entry: Entry) => unknown>> = {
  pid: ({ pid }) => pid,
  ppid: (entry) => entry.parent(),
  pgid: ({ group }) => group,
  stat: () => "S",
  comm: ({ line }) => basename(line.split(" ")[0] ?? ""),
  args: ({ line }) => line,
  command: ({ line }) => line,
};

const SELECTORS: Readonly<Record<string, string>> = { "--ppid": "ppid", "-P": "ppid", "-p": "pid", "-g": "pgid" };

const selected = (table: ProcessTable, flag: string | undefined, ids = ""): Entry[] =>
  table.existing.filter((entry) => !flag || ids.split(",").includes(String(COLUMNS[SELECTORS[flag] ?? ""]?.(entry))));

const lines = (rows: readonly unknown[][]): string => rows.map((row) => `${row.join(" ")}\n`).join("");

function ps(args: readonly string[]): Tool | undefined {
  const columns = args.flatMap((arg, index) => (/^-?[Aaex]*o$/.test(arg) ? (args[index + 1]?.split(",") ?? []) : []));
  const names = columns.map((column) => column.replace(/=$/, ""));
  if (!names.includes("pid") || !names.every((name) => Object.hasOwn(COLUMNS, name))) return undefined;
  const flag = args.find((arg) => Object.hasOwn(SELECTORS, arg));
  const hasHeader = !args.includes("--no-headers") && columns.some((column) => !column.endsWith("="));
  const header = names.map((name) => (name === "comm" ? "COMMAND" : name.toUpperCase()));
  return (table) => {
    const rows = selected(table, flag, flag && args[args.indexOf(flag) + 1]).map((entry) =>
      names.map((name) => COLUMNS[name]?.(entry)),
    );
    return { stdout: lines(hasHeader ? [header, ...rows] : rows), code: flag && rows.length === 0 ? 1 : 0 };
  };
}

/** Takes `-9`, `-KILL`, `-SIGKILL` or `-s KILL` from the front. */
function withSignal(args: readonly string[]): [signal: number, rest: string[]] {
  const [first = "", ...rest] = args[0] === "-s" ? [`-${args[1]}`, ...args.slice(2)] : args;
  const signal = /^-\d\d?$/.test(first) ? -Number(first) : signalNumber(first.replace(/^-(SIG)?/, "SIG"));
  return signal === undefined ? [signalNumber("SIGTERM"), [...args]] : [Math.abs(signal), rest];
}

function matching(args: readonly string[], act: (table: ProcessTable, entry: Entry) => unknown[][]): Tool | undefined {
  const [flag = "", ids, ...rest] = args;
  if (!["-P", "-g"].includes(flag) || rest.length > 0) return undefined;
  return (table) => {
    const entries = selected(table, flag, ids);
    return { stdout: lines(entries.flatMap((entry) => act(table, entry))), code: entries.length > 0 ? 0 : 1 };
  };
}

export function toolFor([file = "", ...args]: readonly string[] = []): Tool | undefined {
  const name = basename(file);
  if (name === "ps") return ps(args);
  if (name === "pgrep") return matching(args, (_, { pid }) => [[pid]]);
  const [signal, rest] = withSignal(args);
  if (name === "pkill")
    return matching(rest, (table, { pid }) => {
      table.kill(pid, signal);
      return [];
    });
  const pids = rest.filter((arg) => arg !== "--").map(Number);
  if (name !== "kill" || pids.length === 0 || !pids.every(isRunsPid)) return undefined;
  return (table) => ({ stdout: "", code: pids.map((pid) => table.kill(pid, signal)).some(Boolean) ? 1 : 0 });
}
