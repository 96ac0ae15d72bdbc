import { z } from "zod";
import { validated } from "./schemas.ts";

const figure = z.number().nonnegative().nullable();
const rows = z.array(
  z.object({
    policy: z.string(),
    mean_post_cancel_dispatches: figure,
    mean_orphaned_calls: figure,
    post_cancel_side_effect_rate: figure,
    cancel_compliance_rate: figure,
    mean_cancel_latency_steps: figure,
  }),
);
const printed = z.object({
  summary: rows,
  best: rows.optional(),
  published: rows.optional(),
  ownPolicies: z.array(z.string()).optional(),
});

/** A row for each policy. A latency of `null` means that the run need never end. */
export type Figures = z.infer<typeof rows>;

export interface Benchmark {
  readonly published: Figures;
  /** Both are empty unless the benchmark was measured. */
  readonly worst: Figures;
  readonly best: Figures;
  /** The names of the policies that are not built in. */
  readonly ownPolicies?: readonly string[] | undefined;
}

/** Validates the parsed output of `stopcheck acpb --json`, with or without `--measured`. */
export function parseBenchmark(json: unknown, file: string): Benchmark {
  const complaint = `${file} is not the output of "stopcheck acpb --json"`;
  const { summary, best, published = [], ownPolicies } = validated(printed, json, complaint);
  return best ? { published, worst: summary, best, ownPolicies } : { published: summary, worst: [], best: [] };
}
