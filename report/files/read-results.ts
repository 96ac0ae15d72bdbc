import { z } from "zod";
import { caveatKinds } from "../../checker/caveat.ts";
import { searches } from "../../checker/finding.ts";
import { retryModes } from "../../models/agent/options.ts";
import { providerNames } from "../../models/provider/providers.ts";
import type { Matrix } from "../matrix.ts";
import type { Report, Share } from "../results.ts";
import { withCaveats } from "./migrate-parts.ts";
import { loopFits, loopProblem, sharedSchemas, validated } from "./schemas.ts";

const { count, errorSchema, pathShape, searchSchema, sourceShape, storySchema } = sharedSchemas();

const verdict = z.enum(["holds", "passed", "violated", "inconclusive"]);

const texts = z.array(z.string());

const note = z.string().optional();
const flag = z.boolean().optional();

const outlineLine = z.object({ who: z.string(), text: z.string(), place: note, faulty: flag, repeats: flag });

const example = z
  .object({
    file: z.string().optional(),
    ...pathShape,
    story: storySchema.default([]),
    outline: z.object({ wrong: note, lines: z.array(outlineLine), note, code: note, fix: note }).optional(),
    waiting: z.array(z.object({ text: z.string(), place: z.string().optional() })).optional(),
    explanation: z.string().default(""),
    error: errorSchema,
    subjects: texts.optional(),
    allow: texts.optional(),
  })
  .refine(loopFits, loopProblem);

const level = count.or(z.literal("any"));
const remainder = z.object({ faults: count, schedules: z.number().min(0), option: note });

const caveat = z.object({
  ...{
    id: z.string(),
    subject: note,
    kind: z.enum(caveatKinds),
    text: z.string(),
    paste: note,
    about: note,
    spares: note,
  },
  ...{ given: texts.optional(), unless: texts.optional(), rank: z.number().optional() },
});

const searched = { states: count, cut: note, triggered: z.boolean().optional() };

const evidence: z.ZodType<Share> = z.object({
  job: z.object({ number: count, owner: count }),
  code: z.record(z.string(), z.string()),
  claim: z.object({ trigger: z.boolean(), needs: texts }),
  caveats: z.array(caveat),
  found: z.object({
    requested: z.enum(searches),
    interrupted: z.boolean(),
    timeUp: note,
    objection: note,
    budget: count,
    sampled: z.object({ ...searched, runs: count }).optional(),
    proof: z.object({
      ...searched,
      schedules: count,
      faults: level.optional(),
      left: remainder.optional(),
      neededSchedules: count.optional(),
      coveredLikely: z.boolean().optional(),
      fingerprint: z.string(),
      rank: z.array(z.int()).optional(),
    }),
  }),
});

const part = z
  .object({ index: count.min(1), count, evidence: z.preprocess(withCaveats, evidence) })
  .refine(({ index, count }) => index <= count, { path: ["index"], error: "it is more than the count" });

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
  faults: level.optional(),
  left: remainder.optional(),
  depth: count.optional(),
  unfinished: z.boolean().optional(),
  reason: z.string().optional(),
  bounds: z.string().optional(),
  blindSpots: z.array(z.string()).optional(),
  assumed: z.array(z.object({ id: z.string(), text: z.string(), paste: z.string().optional() })).optional(),
  caveats: texts.optional(),
  guessed: z.boolean().optional(),
  provedBetweenSteps: z.boolean().optional(),
  replayed: z.boolean().optional(),
  counterexample: example.optional(),
  otherCauses: z.array(example).optional(),
  witness: example.optional(),
  unmatched: texts.optional(),
  reproduce: z.string().optional(),
  source: z.object(sourceShape).optional(),
  part: part.optional(),
});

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
  lines: z
    .array(z.object({ suite: z.string(), file: z.string(), reached: z.array(count), unreached: z.array(count) }))
    .optional(),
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
