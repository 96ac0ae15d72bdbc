// As much of SQL's syntax as it takes to split a script, and to find the keywords that read the clock.

const TOKEN =
  /\s+|--.*|\/\*|[Ee]'(?:[^'\\]|\\[\s\S]|'')*'|'[^']*'|"[^"]*"|(\$(?:[\p{L}_][\p{L}\d_]*)?\$)[\s\S]*?\1|[\p{L}_][\p{L}\d_$]*|[\s\S]/uy;

interface Token {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** Comments nest. */
function endOfComment(sql: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(sql);
    if (mark === null) return sql.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}

/** The first token from `from` on that is neither space nor a comment. */
function tokenAt(sql: string, from: number): Token | undefined {
  for (let start = from; start < sql.length; ) {
    TOKEN.lastIndex = start;
    const [text = ""] = TOKEN.exec(sql) ?? [];
    const end = text === "/*" ? endOfComment(sql, start + 2) : start + text.length;
    if (!/^(\s|--|\/\*)/.test(text)) return { text, start, end };
    start = end;
  }
  return undefined;
}

export const CLOCK_KEYWORDS = {
  current_timestamp: "timestamptz",
  current_date: "date",
  current_time: "timetz",
  localtimestamp: "timestamp",
  localtime: "time",
};
const MAY_READ_CLOCK = new RegExp([...Object.keys(CLOCK_KEYWORDS), "'now'"].join("|"), "i");

/** A function such as `now()` can be replaced in the database, and a keyword cannot. So each becomes a call of its name. */
export function withClockCalls(sql: string): string {
  if (!MAY_READ_CLOCK.test(sql)) return sql;
  let [result, copied, before, isCode] = ["", 0, "", false];
  for (let token = tokenAt(sql, 0); token; token = tokenAt(sql, token.end)) {
    const { text, start, end } = token;
    const word = text.toLowerCase();
    let replacement = text;
    isCode = word !== ";" && (isCode || ["do", "function", "procedure"].includes(word));
    const quote = isCode && ["as", "do", "plpgsql"].includes(before) ? /^\$[^$]*\$/.exec(text)?.[0] : undefined;
    if (quote) replacement = quote + withClockCalls(text.slice(quote.length, -quote.length)) + quote;
    else if (word === "'now'" && /^\s*::\s*(time|date)/i.test(sql.slice(end, end + 20))) replacement = "now()";
    else if (Object.hasOwn(CLOCK_KEYWORDS, word) && before !== "as" && before !== ".")
      replacement = `"${word}"${tokenAt(sql, end)?.text === "(" ? "" : "()"}`;
    result += sql.slice(copied, start) + replacement;
    [copied, before] = [end, word];
  }
  return result + sql.slice(copied);
}

export interface ScriptStatement {
  readonly sql: string;
  /** Its offset in the script. */
  readonly start: number;
  /** The lines that follow `COPY … FROM stdin`. */
  readonly data?: string;
}

/** Splits a script as `psql` does. The lines that `pg_dump` adds for `psql` alone are left out. */
export function* statementsOf(script: string): Iterable<ScriptStatement> {
  const lineEnd = (from: number): number => script.indexOf("\n", from) + 1 || script.length;
  for (let first = tokenAt(script, 0), end = 0; first; first = tokenAt(script, end)) {
    const { start } = first;
    if (/^\\(un)?restrict /.test(script.slice(start, start + 12))) {
      end = lineEnd(start);
      continue;
    }
    let [depth, blocks, before, hasData] = [0, 0, "", false];
    for (let token: Token | undefined = first; token; token = tokenAt(script, end)) {
      const word = token.text.toLowerCase();
      end = token.end;
      if (word === ";" && depth <= 0 && blocks === 0) break;
      depth += Number(word === "(") - Number(word === ")");
      if ((word === "atomic" && before === "begin") || (word === "case" && blocks > 0)) blocks += 1;
      if (word === "end" && blocks > 0) blocks -= 1;
      hasData ||= word === "stdin" && before === "from" && first.text.toLowerCase() === "copy";
      before = word;
    }
    const sql = script.slice(start, end);
    const lines = hasData ? script.slice(lineEnd(end)) : "";
    const data = hasData ? lines.slice(0, /^\\\.\r?$/m.exec(lines)?.index) : undefined;
    if (data !== undefined) end = lineEnd(lineEnd(end) + data.length);
    yield { sql, start, data };
  }
}

export const literal = (text: string): string => `E'${text.replace(/['\\]/g, "$&$&")}'`;
