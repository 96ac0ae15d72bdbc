/** A word in lower case and without punctuation, so that `lostTrack`, `lost_track` and `LOST-TRACK` are equal. */
export const bare = (word: string): string =>
  word
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** The words of a name or a text, in lower case: `stopReason` and `STOP_REASON` both give `stop reason`. */
export const wordsOf = (text: string): string =>
  text
    .replace(/([a-z])(?=[A-Z])/g, "$1 ")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, " ")
    .trim();

export const isBlank = (value: unknown): boolean => value === undefined || value === null || value === "";

/** Reads true and false as logs write them. Returns undefined for any other value. */
export function booleanOf(value: unknown): boolean | undefined {
  if (typeof value === "boolean" || value === undefined) return value;
  const word = typeof value === "string" || typeof value === "number" ? String(value).trim().toLowerCase() : "";
  if (word === "true" || word === "yes" || word === "1") return true;
  return word === "false" || word === "no" || word === "0" ? false : undefined;
}
