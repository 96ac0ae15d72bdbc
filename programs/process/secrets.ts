// Keeps variables, query strings and the values of headers out of reports and saved files.
import { allVariables, type Variables } from "./variables.ts";

/** A shorter value would match ordinary words and numbers. A variable of the `env` option is hidden from 4 characters on. */
const MIN_LENGTH = 8;
/** They say where and how a command was started, so hiding them would give the same step two names. */
const AMBIENT = /^(npm_|_$|(OLD)?PWD$|INIT_CWD$|LANG|LC_|TERM|SHELL$|USER$|LOGNAME$|HOSTNAME$|NODE_ENV$|VITEST)/;
/** The value of a field in a form or in JSON whose name says that it is a secret. */
const SECRET_FIELD = /((?:secret|password|api[-_]?key|(?:access|refresh|auth)[-_]?token)(?:=|":\s*"))(?!\$)[^&"\s]+/gi;
const PLAIN_HEADERS = ["content-type", "accept", "host", "connection", "accept-encoding"];

type Replacement = readonly [value: string, shown: string];

/** What is left of a URL in a request that is made from it: all but its query, and all but its last part. */
function partsOfUrl(value: string): string[] {
  if (!/^https?:/i.test(value) || !URL.canParse(value)) return [];
  const { origin, pathname } = new URL(value);
  return [pathname.replace(/\/$/, ""), pathname.replace(/\/[^/]*$/, "")].map((path) => origin + path);
}

function replaceAll(text: string, replacements: readonly Replacement[]): string {
  return replacements.reduce((rest, [value, shown]) => rest.replaceAll(value, () => shown), text);
}

/** The secrets of one session. Use it only while a run's variables are set. */
export class Secrets {
  readonly #given: Variables;
  #variables: Replacement[] | undefined;

  constructor(given: Variables) {
    this.#given = given;
  }

  /** Puts `$NAME` in place of each variable's value, also where it is encoded for a URL or for JSON. */
  hideVariables(text: string): string {
    this.#variables ??= allVariables()
      .filter(([name, value = ""]) =>
        name in this.#given ? value.length >= 4 : value.length >= MIN_LENGTH && !AMBIENT.test(name),
      )
      .flatMap(([name, value = ""]) => {
        const form = new URLSearchParams([["", value]]).toString().slice(1);
        const spellings = new Set([
          value,
          form,
          form.replaceAll("+", "%20"),
          JSON.stringify(value).slice(1, -1),
          value.toLowerCase(),
          ...partsOfUrl(value),
        ]);
        return [...spellings].map((spelling): Replacement => [spelling, `$${name}`]);
      })
      .sort(([a, first], [b, second]) => b.length - a.length || (first < second ? -1 : 1));
    return replaceAll(text, this.#variables);
  }

  /** Also hides the values of these headers, with or without a scheme such as `Bearer`. */
  hide(text: string, headers: readonly Headers[]): string {
    const values = headers
      .flatMap((each) => [...each])
      .filter(([name]) => !PLAIN_HEADERS.includes(name))
      .map(([name, value]): Replacement => [value.replace(/^\w+ (?=\S+$)/, ""), `[${name}]`]);
    return replaceAll(
      this.hideVariables(text).replace(SECRET_FIELD, "$1…"),
      values.filter(([value]) => value.length >= MIN_LENGTH),
    );
  }

  /** For the message of an error, which may quote a whole request. */
  hideInMessage(text: string, headers: readonly Headers[]): string {
    const noLogins = text.replace(/\/\/[^\s/@]+@/g, "//…@").replace(/\b(Bearer|Basic) [^\s"]{8,}/g, "$1 …");
    return this.hide(noLogins.replace(/(\/[^\s?"']*\?)[^\s"'…]*=[^\s"']*/g, "$1…"), headers);
  }
}
