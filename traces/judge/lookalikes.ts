/**
 * Is equal for IDs that look like one ID written in two ways: with other letter case, punctuation, Unicode form or
 * leading zeros. Punctuation between two digits is kept, since `1-11` is not `11-1`, except in a UUID.
 */
function appearanceOf(id: string): string {
  const parts = id
    .normalize("NFKC")
    .toLowerCase()
    .match(/\p{L}+|\d+|\p{So}|\p{M}/gu) ?? [id];
  const joined = id.length >= 32 ? parts.join("") : "";
  if (/^[\da-f]{32}$/.test(joined)) return joined;
  // Digits sort before the colon, and letters after it.
  return parts.reduce((all, part) => all + (part < ":" ? `${part.replace(/^0+/, "")}.` : part), "");
}

/** A hash of the letters and of the digits 1 to 9. It is equal wherever `appearanceOf` is, and far quicker. */
function roughHash(id: string): number {
  const text = /[^ -~]/.test(id) ? appearanceOf(id) : id;
  let hash = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    // Setting the bit 32 puts an ASCII letter in lower case.
    if ((code > 48 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122))
      hash = (hash * 31 + (code | 32)) & 0x3fffffff;
  }
  return hash;
}

const none: ReadonlyMap<string, string> = new Map();

/** Returns each ID that looks like another one in the list, with that other one. */
export function lookalikes(ids: readonly string[]): ReadonlyMap<string, string> {
  const hashes = ids.map(roughHash);
  const sorted = hashes.toSorted((a, b) => a - b);
  const repeated: number[] = [];
  for (let at = 1; at < sorted.length; at++) if (sorted[at] === sorted[at - 1]) repeated.push(sorted[at] as number);
  if (repeated.length === 0) return none;
  const shared = new Set(repeated);
  return compareAll(ids.filter((_, index) => shared.has(hashes[index] as number)));
}

function compareAll(ids: readonly string[]): Map<string, string> {
  const firsts = new Map<string, string>();
  const found = new Map<string, string>();
  for (const id of ids) {
    const appearance = appearanceOf(id);
    const first = firsts.get(appearance);
    if (first === undefined) firsts.set(appearance, id);
    else found.set(id, first).set(first, id);
  }
  return found;
}
