// As much of SQLite's grammar as a run needs: where a statement ends, its kind, and the files that it opens.
import { Refusal } from "./errors.ts";

const TOKEN = /--.*|\/\*[\s\S]*?(?:\*\/|$)|'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|[\w$]+|\S/g;

const tokensOf = (sql: string): RegExpExecArray[] =>
  [...sql.matchAll(TOKEN)].filter(([text]) => !/^(--|\/\*)/.test(text));

/** In capitals. It is the kind of the statement. */
export const firstWord = (sql: string): string =>
  (/^(?:[\s;]|--.*|\/\*[\s\S]*?\*\/)*(\w*)/.exec(sql)?.[1] ?? "").toUpperCase();

/** A statement ends at a semicolon, but one that makes a trigger ends only at `; END ;`. */
export function statementsIn(sql: string): string[] {
  const statements: string[] = [];
  let [start, words]: [number, string[]] = [0, []];
  for (const { 0: text, index } of tokensOf(sql)) {
    const isInTrigger = (): boolean =>
      /^(EXPLAIN (QUERY PLAN )?)?CREATE (TEMP(ORARY)? )?TRIGGER /.test(words.slice(0, 7).join(" ")) &&
      words.slice(-2).join(" ") !== "; END";
    if (text !== ";" || isInTrigger()) {
      if (words.length === 0) start = index;
      words.push(text.toUpperCase());
    } else if (words.splice(0).length > 0) statements.push(sql.slice(start, index));
  }
  return words.length > 0 ? [...statements, sql.slice(start)] : statements;
}

/**
 * The same SQL, with `map` applied to the file's name in each ATTACH [DATABASE] name AS …, and each VACUUM [schema] INTO name.
 * Refuses a name that is only known once the SQL runs.
 */
export function withFilesMapped(sql: string, map: (name: string) => string): string {
  if (!/attach|vacuum/i.test(sql)) return sql;
  const tokens = tokensOf(sql);
  const word = (index: number): string => tokens[index]?.[0].toUpperCase() ?? ";";
  const names = tokens.flatMap((_, index) => {
    if (word(index - 1) !== ";") return [];
    if (word(index) === "ATTACH") return index + (word(index + 1) === "DATABASE" ? 2 : 1);
    const into = [1, 2].find((gap) => word(index + gap) === "INTO" && word(index + 1) !== ";");
    return word(index) === "VACUUM" && into ? index + into + 1 : [];
  });
  return names.reduceRight((text, index) => {
    const { 0: token = "", index: start = 0 } = tokens[index] ?? {};
    const [quote = ""] = /^['"]/.exec(token) ?? [];
    if (quote === "" || !["AS", ";"].includes(word(index + 1))) {
      throw new Refusal(
        "gave SQLite's ATTACH or VACUUM INTO a file's name that is not plain text in the statement",
        "Write the name there in quotes, so that stopcheck can keep the file within the run.",
      );
    }
    const name = map(token.slice(1, -1).replaceAll(quote + quote, quote));
    return `${text.slice(0, start)}'${name.replaceAll("'", "''")}'${text.slice(start + token.length)}`;
  }, sql);
}
