import {
  properties as builtIn,
  type Call,
  type ProgramOptions,
  type Property,
  program,
  programProperties,
  type Suite,
  sometimes,
  suite,
  type World,
} from "stopcheck";

const properties = { ...builtIn, ...programProperties };

/** A fault from a public bug report, and its repair. */
export interface FieldCase {
  readonly name: string;
  /** The GitHub issue or pull request that describes the fault. The code here is our own. */
  readonly report: string;
  /** The property that the fault breaks. */
  readonly property: string;
  /** Checks that property alone, and expects a violation. */
  readonly faulty: Suite;
  /** Checks that property, that every run ends, and that the repair still gets its work done. */
  readonly repaired: Suite;
}

interface Definition extends Pick<FieldCase, "name" | "report"> {
  readonly property: keyof typeof properties | Property;
  readonly options: ProgramOptions;
  readonly faulty: (world: World) => Promise<unknown>;
  readonly repaired: (world: World) => Promise<unknown>;
}

/** A request to the model has no status, and nothing to commit. */
const isDone = (call: Call): boolean => call.committed || call.status === undefined;

const doesItsWork = sometimes(
  "does-its-work",
  ({ ledger }) => ledger.ended && ledger.calls.length > 0 && ledger.calls.every(isDone),
);

export function fieldCase({ name, report, property: given, options, faulty, repaired }: Definition): FieldCase {
  const property = typeof given === "string" ? properties[given] : given;
  return {
    name,
    report,
    property: property.name,
    faulty: suite({
      name,
      system: program(options, faulty),
      properties: [property],
      expect: { [property.name]: "violated" },
    }),
    repaired: suite({
      name: `${name}-repaired`,
      system: program(options, repaired),
      properties: [...new Set([property, properties.settles]), doesItsWork],
    }),
  };
}
