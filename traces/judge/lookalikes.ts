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

/** Returns each ID that looks like another one in the list, with that other one. */
export function lookalikes(ids: readonly string[]): Map<string, string> {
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
