// A write stream holds its chunks until the disk is ready for them. So a dispatch is the program's call of `write` or
// `end`, and not the native call that Node makes for it some steps later.
import { WriteStream, writeFileSync } from "node:fs";
import { memo } from "../../checker/support/memo.ts";
import type { Seal } from "../owner.ts";
import { substituteSealed } from "../substitute.ts";
import { pathText } from "./access.ts";
import { writeTo } from "./descriptors.ts";
import { asPartOf, Writing } from "./writes.ts";

type Stream = WriteStream & { readonly fd: number | null; readonly flags?: string | number };

/** By execution, since a stream that was opened outside the runs serves them all. */
const writings = new WeakMap<object, WeakMap<Stream, Writing>>();

function writingOf(seal: Seal, stream: Stream): Writing | undefined {
  const { path, fd, flags = "w" } = stream;
  if (!path) return fd === null ? undefined : Writing.of(seal, fd);
  const own = memo(writings, seal.owner, () => new WeakMap());
  return memo(own, stream, () => new Writing(seal, writeTo(pathText(path), flags)));
}

function dispatch(seal: Seal, stream: Stream, sample: string): void {
  const { path, fd, flags } = stream;
  writingOf(seal, stream)?.later(() => writeFileSync(fd ?? path, sample, { flag: flags as string }));
}

for (const name of ["write", "end"]) {
  substituteSealed(WriteStream.prototype, name, (seal, real, [chunk], self) => {
    const stream = self as Stream;
    const hasBytes = typeof chunk === "string" ? chunk !== "" : ArrayBuffer.isView(chunk) && chunk.byteLength > 0;
    if (hasBytes && stream.writable) dispatch(seal, stream, " ");
    return real();
  });
}

for (const name of ["_construct", "_write", "_writev"]) {
  substituteSealed(WriteStream.prototype, name, (seal, real, _, self) => {
    const stream = self as Stream;
    if (name === "_construct" && stream.fd === null) dispatch(seal, stream, "");
    const writing = writingOf(seal, stream);
    return writing ? asPartOf(writing.rest(), real) : real();
  });
}
