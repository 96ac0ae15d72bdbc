/** The names that an action's source gives to the context, or to fields that it takes out of it. */
function contextPattern(source: string): string {
  const alias = /\bcontext\s*:\s*([\w$]+)/.exec(source)?.[1] ?? "context";
  const unpacked = /\bcontext\s*:\s*\{([^}]*)\}|\{([^{}]*)\}\s*=\s*context\b/.exec(source);
  const fields = (unpacked?.[1] ?? unpacked?.[2] ?? "").match(/[\w$]+(?=\s*(?:,|$))/g) ?? [];
  return String.raw`(?<![\w$])(?:${["context", alias, ...fields].join("|").replaceAll("$", "\\$")})`;
}

/**
 * Effectful actions are never run, so one that changes the system behind XState's back would be missed silently.
 * This reads an action's source for the usual ways of doing that. It cannot see into the functions that it calls.
 */
export function hiddenChange(action: unknown): string | undefined {
  const source = String(action);
  const context = contextPattern(source);
  const member = String.raw`(?:\??\.[\w$]+|\[[^\]]*\])`;
  const mutations = [
    String.raw`${context}${member}+\s*(?:(?:[-+*/%|&^]|\*\*|\|\||&&|\?\?)?=(?![=>])|\+\+|--)`,
    String.raw`(?:\+\+|--|\bdelete\s+)${context}${member}`,
    String.raw`${context}${member}*\.(?:push|pop|shift|unshift|splice|sort|reverse|fill|add|set|delete|clear)\(`,
    String.raw`Object\.assign\(\s*${context}`,
  ];
  if (new RegExp(mutations.join("|")).test(source)) return "mutates context. Use assign()";
  const sending = String.raw`(?:\bself(?:\._parent)?|\bsystem\.get\([^)]*\))\??\.send\(|${context}${member}*\??\.send\(\s*\{\s*type\b`;
  if (new RegExp(sending).test(source))
    return "sends an event by hand, and effectful actions are never run. Use sendTo() or raise()";
  return undefined;
}
