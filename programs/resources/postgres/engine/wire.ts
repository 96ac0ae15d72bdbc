// Postgres's wire protocol. A message is a letter, a length and a body, and is passed on as the bytes that it came as.

export const typeOf = (message: Buffer): string => String.fromCharCode(message[0] ?? 0);

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

/** A text becomes a string that ends in a zero. */
export function message(type: string, ...parts: readonly (string | Buffer)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(`${part}\0`) : part)));
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
}

export const [SYNC, FLUSH] = [message("S"), message("H")];

/** The whole messages at the start of the bytes, and what is left. */
export function split(bytes: Buffer): { readonly messages: Buffer[]; readonly rest: Buffer } {
  const messages: Buffer[] = [];
  let at = 0;
  while (bytes.length >= at + 5) {
    const end = at + 1 + Math.max(4, bytes.readInt32BE(at + 1));
    if (end > bytes.length) break;
    messages.push(bytes.subarray(at, end));
    at = end;
  }
  return { messages, rest: bytes.subarray(at) };
}

/** The first `count` strings from `offset` on, and the bytes after them. */
export function strings(bytes: Buffer, count: number, offset = 5): { readonly texts: string[]; readonly rest: Buffer } {
  const texts: string[] = [];
  let at = offset;
  for (let end = bytes.indexOf(0, at); texts.length < count && end >= 0; end = bytes.indexOf(0, at)) {
    texts.push(bytes.toString("utf8", at, end));
    at = end + 1;
  }
  return { texts, rest: bytes.subarray(at) };
}

/** The fields of an error or a notice: `C` is its code, `M` its message, `D` its detail and `P` its position. */
export function fieldsOf(notice: Buffer): Partial<Record<string, string>> {
  return Object.fromEntries(strings(notice, Number.POSITIVE_INFINITY).texts.map((text) => [text[0], text.slice(1)]));
}

export const errorMessage = ([code, text]: readonly [string, string]): Buffer =>
  message("E", "SERROR", "VERROR", `C${code}`, `M${text}`, "");

/** The name and the type's ID of each column in a row description. */
export function columnsOf(description: Buffer): { readonly name: string; readonly type: number }[] {
  let left = description.subarray(7);
  return Array.from({ length: description.readInt16BE(5) }, () => {
    const { texts, rest } = strings(left, 1, 0);
    left = rest.subarray(18);
    return { name: texts[0] ?? "", type: rest.readUInt32BE(6) };
  });
}

export function valuesOf(row: Buffer): (string | null)[] {
  let at = 7;
  return Array.from({ length: row.readInt16BE(5) }, () => {
    const length = row.readInt32BE(at);
    at += 4 + Math.max(0, length);
    return length < 0 ? null : row.toString("utf8", at - length, at);
  });
}
