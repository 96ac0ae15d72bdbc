import fc from "fast-check";

const junk = fc.constantFrom(...'"{}[],:;\t\n\r\\ -.0x\0\uFEFFé', "null", "1e999", "__proto__", '""', "{}", "[]");

/** The text with one to three cuts, deletions, insertions or repeated stretches. */
export function damaged(text) {
  const edit = fc.tuple(fc.nat(text.length), fc.nat(12), fc.constantFrom("cut", "delete", "insert", "repeat"), junk);
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) =>
    edits.reduce((now, [at, length, kind, insert]) => {
      const [head, tail] = [now.slice(0, at), now.slice(at)];
      if (kind === "cut") return head;
      if (kind === "delete") return head + tail.slice(length + 1);
      return head + (kind === "insert" ? insert : tail.slice(0, length * 8)) + tail;
    }, text),
  );
}
