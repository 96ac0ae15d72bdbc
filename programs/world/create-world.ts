// What a user's code calls. Each function checks its arguments, turns them into a request, and turns the answer into
// a value or an error. Nothing here sees the environment.
import { InputError } from "../../checker/support/errors.ts";
import { brief, oneOf } from "../../checker/support/validate.ts";
import { statuses } from "../../models/status.ts";
import { callingFile } from "../../sandbox/call-sites.ts";
import { callable, never } from "../process/arguments.ts";
import type { Process } from "../process/process.ts";
import type { Attachment, Port } from "../resources/port.ts";
import type { AnswerWake } from "../seam.ts";
import type { CallOptions, World } from "../world-interface.ts";
import { ask, call } from "./calls.ts";
import { lifecycle } from "./lifecycle.ts";
import { type Life, Modules } from "./modules.ts";
import type { OtherRuns } from "./other-runs.ts";

const PROCESS = Symbol("process");

interface Attached {
  readonly [PROCESS]: Process;
}

/** Shared by all worlds: a getter of its own would give each a hidden class of its own, which is slow. */
const lazySignal: PropertyDescriptor = {
  enumerable: true,
  get(this: Attached): AbortSignal {
    return this[PROCESS].cancel.signal();
  },
};

/** The functions by which a program says what it has done. */
function reporters(port: Port): Pick<World, "report" | "dispatch" | "effect" | "mark"> {
  const announced = new Set<string>();
  const keyOf = (call: string): string => JSON.stringify([port.run, call]);
  return {
    report: (call, given) =>
      port.use("report", call, () => {
        const status = oneOf("status", given, statuses);
        port.record({ type: "status", call, status });
        port.tell(`${call} is now "${status}"`);
      }),
    dispatch: (call) =>
      port.use("dispatch", call, () => {
        announced.add(keyOf(call));
        port.record({ type: "dispatch", call });
        port.tell(`${call} is dispatched`);
      }),
    effect: (call) =>
      port.use("effect", call, () => {
        if (!announced.has(keyOf(call))) port.record({ type: "dispatch", call });
        port.record({ type: "commit", call, effect: true });
        port.record({ type: "receipt", call });
        port.tell(`${call} takes effect`);
      }),
    mark: (name) =>
      port.use("mark", name, () => {
        port.append("marks", name);
        port.tell(`marks "${name}"`, "agent");
      }),
  };
}

/** For one execution. The function that it returns makes the world of one life of the program. */
export function worldMaker(
  process: Process,
  port: Port,
  attached: readonly Attachment[],
  { durable, others }: { readonly durable: Map<string, unknown>; readonly others: OtherRuns },
): (life: Life) => World {
  const question =
    <T>(type: "lookup" | "fence" | "compensate", read: (wake: AnswerWake) => T) =>
    (id: string, options: CallOptions = {}): Promise<T> =>
      port.use(type, id, () => ask(port, type, id, options, read)) ?? never();
  const core: Partial<World> = {
    durable,
    call: (id, options = {}) => port.use("call", id, () => call(port, id, options)) ?? never(),
    lookup: question("lookup", ({ answer, receipt }) => (answer === "found" ? receipt : undefined)),
    fence: question("fence", ({ answer }) =>
      oneOf("answer", answer, ["fenced", "too-late", "acknowledged", "unsupported"]),
    ),
    compensate: question("compensate", ({ answer }) => (answer === "undone" ? "compensated" : "compensation-failed")),
    choose: (label, values) => {
      const index = port.use("choose", label, () => process.chooseAlways(label, valueNames(values)));
      return values[index ?? 0] as (typeof values)[number];
    },
    onCallback: (handler) => port.use("onCallback", "handler", () => process.listen(callable("The argument", handler))),
    otherRun: (label, work) =>
      port.use("otherRun", label, () => others.start(label, callable("The second argument", work))) ?? never(),
  };
  const parts = [core, reporters(port), lifecycle(process, port), ...attached.map(({ world }) => world)];
  return (life) => {
    let modules: Modules | undefined;
    const importModule = <T>(path: string | URL): Promise<T> => {
      const name = path instanceof URL ? path.href : path;
      modules ??= new Modules(life);
      return (port.use("import", name, () => modules?.import(name, callingFile(importModule))) ??
        never()) as Promise<T>;
    };
    const world: World = Object.assign({ [PROCESS]: process, import: importModule }, ...parts);
    return Object.defineProperty(world, "signal", lazySignal);
  };
}

function valueNames(values: readonly unknown[]): string[] {
  if (!Array.isArray(values) || values.length === 0 || values.length > 1000) {
    throw new InputError(`The second argument must be an array of 1 to 1,000 values, not ${brief(values)}.`);
  }
  return values.map((value, index) => (Object(value) === value ? `#${index + 1}` : String(value)));
}
