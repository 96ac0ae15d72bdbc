import { z } from "zod";
import { InputError, unknownName } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";

/** A tool as the model is told of it. */
export interface Offer {
  readonly name: string;
  /** The JSON Schema of its input. */
  readonly schema: unknown;
}

const validators = new Map<string, z.ZodType>();

function validatorOf(schema: unknown): z.ZodType {
  const text = JSON.stringify(schema ?? {});
  let validator = validators.get(text);
  if (validator === undefined) {
    try {
      validator = z.fromJSONSchema(JSON.parse(text));
    } catch {
      // A schema that zod cannot read is left to the framework.
      validator = z.unknown();
    }
    validators.set(text, validator);
  }
  return validator;
}

/** Why the framework would not run this call. A tool that never runs breaks no invariant, so that must not pass. */
export function mismatch(tool: string, input: unknown, offers: readonly Offer[]): InputError | undefined {
  const offer = offers.find(({ name }) => name === tool);
  if (offer === undefined) {
    const names = offers.map(({ name }) => name);
    return unknownName("tool in the script:", tool, names);
  }
  const issue = validatorOf(offer.schema).safeParse(input, { reportInput: true }).error?.issues[0];
  if (issue === undefined) return undefined;
  const where = issue.path.length > 0 ? `${issue.path.join(".")}: ` : "";
  return new InputError(
    `The script calls ${JSON.stringify(tool)} with ${brief(input)}, which its schema refuses (${where}${issue.input === undefined ? "missing" : issue.message}).`,
  );
}
