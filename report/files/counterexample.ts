import type { ErrorKind } from "../../checker/run-error.ts";
import type { Path } from "../../checker/step.ts";
import { InputError } from "../../checker/support/errors.ts";
import { withZod } from "../../checker/support/lazy.ts";
import type { Source } from "../results.ts";
import { loopFits, loopProblem, sharedSchemas, validated } from "./schemas.ts";

/** Raise this only for a change that an older stopcheck would misread. Every earlier format must stay readable. */
const FORMAT = 2;

/** A counterexample file. The paths in its `Source` are relative to the file. */
export interface Saved extends Source, Path {
  /** Of a file that was read. `runner/load/format-1.ts` migrates the steps of format 1. */
  readonly format?: number;
  readonly suite: string;
  readonly property: string;
  readonly seed: string;
  readonly search: "random" | "exhaustive";
  /** Set if the steps lead to an error, and not to a violation of the property. */
  readonly error?: ErrorKind | undefined;
  /** See `Example.subjects`. */
  readonly subjects?: readonly string[] | undefined;
}

/** The fields of a file that are only for people to read. Replay does not use them. */
export interface Notes {
  readonly versions: Readonly<Record<string, string>>;
  readonly story: readonly string[];
  readonly explanation: string;
}

const schemas = withZod((z) => {
  const { errorSchema, pathShape, searchSchema, sourceShape } = sharedSchemas();
  const header = z.object({ format: z.number().min(1) });

  const body = z
    .object({
      suite: z.string().min(1),
      property: z.string().min(1),
      ...sourceShape,
      seed: z.string().default(""),
      search: searchSchema.default("random"),
      error: errorSchema,
      subjects: z.array(z.string()).optional(),
      ...pathShape,
    })
    .refine(loopFits, loopProblem)
    .refine(({ suiteFile, model }) => !(suiteFile && model), 'it has both a "suiteFile" and a "model"');
  return { header, body };
});

/** Validates the parsed text of a counterexample file. */
export function parseCounterexample(json: unknown, file: string): Saved {
  const { header, body } = schemas();
  const complaint = `${file} is not a valid counterexample file`;
  const { format } = validated(header, json, complaint);
  if (format > FORMAT) {
    throw new InputError(`${file} has the newer format ${format}; this stopcheck reads up to ${FORMAT}. Upgrade it.`);
  }
  return { format, ...validated(body, json, complaint) };
}

/** JSON on one line, with spaces for reading. JSON escapes line breaks in strings, so the regex leaves strings alone. */
const inline = (value: unknown): string => JSON.stringify(value, null, 1).replace(/\n */g, " ");

/** The file's text: a line for each field and each step, so that it reads and diffs well. */
export function formatCounterexample(saved: Saved, { versions, story, explanation }: Notes): string {
  const { suite, property, suiteFile, model, seed, search, error, subjects, steps, loop } = saved;
  const fields = { format: FORMAT, suite, property, suiteFile, model, seed, search, error, subjects, versions };
  const lines = Object.entries({ ...fields, story, explanation, steps, loop }).flatMap(([name, value]) => {
    if (value === undefined) return [];
    const listed = Array.isArray(value) && value.length > 0;
    return `  "${name}": ${listed ? `[\n    ${value.map(inline).join(",\n    ")}\n  ]` : inline(value)}`;
  });
  return `{\n${lines.join(",\n")}\n}\n`;
}
