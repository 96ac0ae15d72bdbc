import {
  properties as builtIn,
  type Call,
  type ProgramOptions,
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
  readonly property: keyof typeof properties;
  /** Checks that property alone, and expects a violation. */
  readonly faulty: Suite;
  /** Checks that property, that every run ends, and that the repair still gets its work done. */
  readonly repaired: Suite;
}

interface Definition extends Pick<FieldCase, "name" | "report" | "property"> {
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

export function fieldCase({ name, report, property, options, faulty, repaired }: Definition): FieldCase {
  return {
    name,
    report,
    property,
    faulty: suite({
      name,
      system: program(options, faulty),
      properties: [properties[property]],
      expect: { [property]: "violated" },
    }),
    repaired: suite({
      name: `${name}-repaired`,
      system: program(options, repaired),
      properties: [...new Set([properties[property], properties.settles]), doesItsWork],
    }),
  };
}
