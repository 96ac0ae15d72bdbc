import {
  Brackets,
  checkLine,
  checkSize,
  errorAt,
  isTorn,
  type Sink,
  type Splitter,
  syntaxError,
} from "./json-value.ts";

/** One value a line. A torn line is forgiven only if nothing follows it. */
function lineSplitter(sink: Sink): Splitter {
  let line = 0;
  let rest = "";
  let torn: { line: number; error: Error } | undefined;
  const take = (raw: string): void => {
    line++;
    // Trimming also takes a BOM, which joined files have in the middle.
    const text = raw[0] === "{" ? raw : raw.trim();
    if (text === "") return;
    if (torn) throw torn.error;
    checkLine(text, sink.file, line);
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch (cause) {
      if (text.trim() !== text) {
        line--;
        take(text.trim());
        return;
      }
      torn = { line, error: syntaxError(cause, text, sink.file, line) };
      if (isTorn(text)) return;
      throw torn.error;
    }
    sink.value(value, line, text);
  };
  return {
    push(text) {
      let start = 0;
      for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", start)) {
        take(start === 0 ? rest + text.slice(0, end) : text.slice(start, end));
        start = end + 1;
      }
      rest = start === 0 ? rest + text : text.slice(start);
      checkSize(rest.length, sink.file, line + 1);
    },
    end() {
      take(rest);
      if (torn) sink.torn(torn.line);
    },
  };
}

/** Objects that may span lines, one after another or in arrays. Only one object is held at a time. */
function objectSplitter(sink: Sink): Splitter {
  const brackets = new Brackets();
  let line = 1;
  let arrayLine: number | undefined;
  let object = "";
  const finish = (): void => {
    let value: unknown;
    try {
      value = JSON.parse(object);
    } catch (cause) {
      throw syntaxError(cause, object, sink.file, line);
    }
    sink.value(value, line, object);
    for (let at = object.indexOf("\n"); at >= 0; at = object.indexOf("\n", at + 1)) line++;
    object = "";
  };
  const between = (character: string): void => {
    if (character === "\n") line++;
    else if (character === (arrayLine ? "]" : "[")) arrayLine = arrayLine ? undefined : line;
    else if (character.trim() !== "" && !(arrayLine && character === ",")) {
      throw errorAt(sink.file, line, `expected a JSON object, but found ${JSON.stringify(character)}.`);
    }
  };
  return {
    push(text) {
      for (let at = 0; at < text.length; ) {
        if (object === "" && text[at] !== "{") {
          between(text.charAt(at++));
          continue;
        }
        const end = brackets.close(text, at, sink.file, line);
        object += text.slice(at, end < 0 ? undefined : end);
        checkSize(object.length, sink.file, line);
        if (end < 0) return;
        finish();
        at = end;
      }
    },
    end() {
      if (arrayLine) throw errorAt(sink.file, arrayLine, "the array that begins here is never closed.");
      if (object === "") return;
      if (!object.trim().includes("\n") && isTorn(object)) sink.torn(line);
      else throw errorAt(sink.file, line, "the object that begins here is never closed.");
    },
  };
}

/** An array, an indented object, or an OTLP document whose first line goes on in the next. */
const SPANS_LINES = /^\s*(?:\[|\{[ \t\r]*[\r\n]|\{\s*"resourceSpans")/;
/** Enough of a file to tell its layout and its line ends. */
const HEAD = 4096;

/** Gives the sink every JSON value of a file, whichever way the file is laid out. */
export async function splitValues(pieces: AsyncIterable<string>, sink: Sink): Promise<void> {
  let head = "";
  let splitter: Splitter | undefined;
  let bareReturns = false;
  const push = (text: string): void => splitter?.push(bareReturns ? text.replaceAll("\r", "\n") : text);
  const begin = (): Splitter => {
    bareReturns = !head.includes("\n") && /\r./s.test(head);
    splitter = SPANS_LINES.test(head) ? objectSplitter(sink) : lineSplitter(sink);
    push(head);
    return splitter;
  };
  for await (const piece of pieces) {
    if (splitter) push(piece);
    else head += piece;
    if (!splitter && head.length >= HEAD) begin();
  }
  (splitter ?? begin()).end();
}
