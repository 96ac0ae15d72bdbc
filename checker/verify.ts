import { type Finding, MAX_STATES, type VerifyOptions } from "./finding.ts";
import { gatherAny } from "./gather-family.ts";
import type { Property } from "./property.ts";
import type { Session } from "./system.ts";
import { type Evidence, findingOf } from "./verdict.ts";

/** Checks each property of one system. The findings are in the order of `properties`. */
export async function verify<V>(
  session: Session<V>,
  properties: readonly Property<V>[],
  options: VerifyOptions & { readonly onEvidence?: (property: Property<V>, evidence: Evidence) => void },
): Promise<Finding[]> {
  const findings = new Map<Property<V>, Finding>();
  const conclude = (property: Property<V>, evidence: Evidence): void => {
    const finding = { ...findingOf(property, evidence), ...(evidence.timeUp && { outOfTime: true }) };
    findings.set(property, finding);
    options.onEvidence?.(property, evidence);
    options.onFinding?.(finding);
  };
  const maxStates = options.maxStates ?? (options.deadline && MAX_STATES);
  await gatherAny(session, properties, { ...options, maxStates }, conclude);
  return properties.flatMap((property) => findings.get(property) ?? []);
}
