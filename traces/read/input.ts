import { createReadStream } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { createGunzip } from "node:zlib";
import { InputError, messageOf } from "../../checker/errors.ts";
import { fileError } from "../../checker/files.ts";

const CHUNK = 96 * 1024;

/** A stream's first two bytes, and the whole stream again. A pipe cannot be read twice. */
async function peek(stream: AsyncIterable<Buffer>): Promise<{ head: Buffer; all: AsyncIterable<Buffer> }> {
  const iterator = stream[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 2) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): AsyncIterable<Buffer> {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { head, all: all() };
}

/** UTF-16 shows by its BOM, or by the zero byte in its first character. */
function decoderFor([first, second]: Buffer): (bytes?: Buffer) => string {
  const little = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const big = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  if (little || big) {
    const wide = new TextDecoder(big ? "utf-16be" : "utf-16le");
    return (bytes) => wide.decode(bytes, { stream: bytes !== undefined });
  }
  const narrow = new StringDecoder("utf8");
  return (bytes) => (bytes ? narrow.write(bytes) : narrow.end());
}

/** A file, or standard input for `-`. */
export function openBytes(path: string): AsyncIterable<Buffer> {
  return path === "-" ? process.stdin : createReadStream(path, { highWaterMark: CHUNK });
}

/** The text of a stream in pieces, unzipped if it is gzip, whatever its name. */
export async function* textOf(bytes: AsyncIterable<Buffer>, file: string): AsyncIterable<string> {
  try {
    let { head, all } = await peek(bytes);
    if (head[0] === 0x1f && head[1] === 0x8b) {
      // A failure reaches the loop below, since the pipeline destroys its last stream with it.
      ({ head, all } = await peek(pipeline(Readable.from(all), createGunzip({ chunkSize: CHUNK }), () => {})));
    }
    const decode = decoderFor(head);
    for await (const chunk of all) yield decode(chunk);
    yield decode();
  } catch (cause) {
    if (!String(Object(cause).code).startsWith("Z_")) throw fileError("read", file, cause);
    throw new InputError(`Cannot read ${file}: its gzip data is cut short or damaged (${messageOf(cause)}).`, {
      cause,
    });
  }
}
