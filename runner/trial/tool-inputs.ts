// Inputs for the tools that an MCP server lists.
import { groupBy } from "../../checker/support/group.ts";
import { type Sample, samplesOf } from "../../programs/resources/model/inputs/samples.ts";

const MAX_INPUTS = 12;

interface Schema {
  readonly properties?: Readonly<Record<string, { readonly type?: unknown; readonly enum?: unknown }>>;
  readonly required?: readonly string[];
}

/** The simplest comes first. Then come those with one optional field, since a tool may need one of several. */
function inputsFor(schema: Schema = {}): string[] {
  const { properties = {}, required = [] } = schema;
  const optional = Object.keys(properties).filter((name) => !required.includes(name));
  const schemas = [schema, ...optional.map((name) => ({ ...schema, required: [...required, name] }))];
  const samples = [...schemas.flatMap((each) => samplesOf(each).cases[0] ?? []), ...samplesOf(schema).cases];
  // Inputs that differ only in a free text are likely to be treated alike.
  const isText = (name: string): boolean => properties[name]?.type === "string" && !properties[name].enum;
  const kindOf = ({ json }: Sample): string => JSON.stringify(JSON.parse(json, (name, part) => isText(name) || part));
  return [...groupBy(samples, kindOf).values()].flatMap(([first]) => first?.json ?? []).slice(0, MAX_INPUTS);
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
