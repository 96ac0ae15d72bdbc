import { z } from "zod";
import { retryModes } from "../models/options.ts";
import { providerNames } from "../models/providers.ts";
import type { Matrix } from "./matrix.ts";
import type { Report } from "./results.ts";
import { loopFits, loopProblem, sharedSchemas, validated } from "./schemas.ts";

const { count, errorSchema, pathShape, searchSchema, sourceShape, storySchema } = sharedSchemas();

const verdict = z.enum(["holds", "passed", "violated", "inconclusive"]);

const example = z
  .object({
    file: z.string().optional(),
    ...pathShape,
    story: storySchema.default([]),
    waiting: z.array(z.object({ text: z.string(), place: z.string().optional() })).optional(),
    explanation: z.string().default(""),
    error: errorSchema,
  })
  .refine(loopFits, loopProblem);

const result = z.object({
  suite: z.string(),
  property: z.string(),
  kind: z.enum(["always", "eventually", "sometimes"]).default("always"),
  verdict,
  expected: z.enum(["holds", "violated"]).default("holds"),
  search: searchSchema,
  seed: z.string(),
  runs: count.default(0),
  states: count.default(0),
  violatedRuns: count.optional(),
  inconclusiveRuns: count.optional(),
  schedules: count.optional(),
  depth: count.optional(),
  reason: z.string().optional(),
  bounds: z.string().optional(),
  blindSpots: z.array(z.string()).optional(),
  guessed: z.boolean().optional(),
  provedBetweenSteps: z.boolean().optional(),
  replayed: z.boolean().optional(),
  counterexample: example.optional(),
  witness: example.optional(),
  reproduce: z.string().optional(),
  source: z.object(sourceShape).optional(),
});

const texts = z.array(z.string());
const reach = z.object({ total: count, unreached: texts });
const coverage = z.object({
  suite: z.string(),
  machine: z.string(),
  states: reach,
  transitions: reach,
  skippedActions: texts,
});

const report = z.object({
  results: z.array(result),
  shard: z.string().optional(),
  coverage: z.array(coverage).optional(),
  warnings: texts.optional(),
  errors: texts.optional(),
});

/** Validates the parsed output of `stopcheck check --json`. */
export function parseReport(json: unknown, file: string): Report {
  return validated(report, json, `${file} is not a report of "stopcheck check --json"`);
}

const cell = z.object({ verdict, steps: pathShape.steps.optional(), loop: pathShape.loop });

const row = z.object({
  policy: z.string(),
  provider: z.enum(providerNames),
  retry: z.enum(retryModes),
  drop: count,
  duplicate: count,
  states: count,
  cells: z.record(z.string(), cell),
});

/** Validates the parsed output of `stopcheck matrix --json`. */
export function parseMatrix(json: unknown, file: string): Matrix {
  const matrix = z.object({ properties: texts, rows: z.array(row) });
  return validated(matrix, json, `${file} is not the output of "stopcheck matrix --json"`);
}
