// Inputs for the tools that an MCP server lists.
import { samplesOf } from "../../programs/resources/model/inputs/samples.ts";

const MAX_INPUTS = 12;

interface Schema {
  readonly properties?: object;
  readonly required?: readonly string[];
}

/** The simplest comes first. Then come those with one optional field, since a tool may need one of several. */
function inputsFor(schema: Schema = {}): string[] {
  const { properties = {}, required = [] } = schema;
  const optional = Object.keys(properties).filter((name) => !required.includes(name));
  const schemas = [schema, ...optional.map((name) => ({ ...schema, required: [...required, name] }))];
  const samples = [...schemas.flatMap((each) => samplesOf(each).cases[0] ?? []), ...samplesOf(schema).cases];
  return [...new Set(samples.map(({ json }) => json))].slice(0, MAX_INPUTS);
}

/** `output` is what the server has printed, with one message or one field of an event on each line. */
export function toolInputsIn(output: string): Record<string, string[]> {
  const inputs = output.split("\n").flatMap((line) => {
    try {
      const tools: { name: string; inputSchema?: Schema }[] = JSON.parse(line.replace(/^data:/, "")).result.tools;
      return tools.map(({ name, inputSchema }) => [name, inputsFor(inputSchema)]);
    } catch {
      return [];
    }
  });
  return Object.fromEntries(inputs);
}
