// The `status` option: reads the application's own records after each step, and reports each change.
import { strictView } from "../../checker/property.ts";
import { InputError, messageOf } from "../../checker/support/errors.ts";
import { brief, oneOf } from "../../checker/support/validate.ts";
import { type Status, statuses } from "../../models/status.ts";
import { readPart } from "../hashed.ts";
import type { ProgramSettings, StatusOf, StatusView } from "../options.ts";
import { SET_UP } from "../process/set-up.ts";
import { type Attachment, type Port, type Resource, shownAtFirst } from "./port.ts";

type Shown = Record<string, unknown>;

function read(given: unknown): [string, Status][] {
  if (given instanceof Promise) given.catch(() => {});
  if (Object.prototype.toString.call(given) !== "[object Object]") {
    const what = given instanceof Promise ? "a promise" : brief(given);
    throw new InputError(`It must return an object such as { refund: "completed" }, not ${what}.`);
  }
  return Object.entries(given as Shown).flatMap(([call, status]): [string, Status][] =>
    status === undefined ? [] : [[call, oneOf(`status of ${JSON.stringify(call)},`, status, statuses)]],
  );
}

function attach(port: Port, statusOf: StatusOf, shown: Shown): Attachment {
  const view = strictView({} as StatusView);
  for (const name of ["tables", "files", "processes", "marks"])
    Object.defineProperty(view, name, { get: () => readPart(shown[name]), enumerable: true });
  const reported = new Map<string, Status>();
  let hasStarted = false;
  return {
    beforeWake() {
      hasStarted = true;
    },
    beforeRequest(request) {
      if (request.type === "show") shown[request.name] = request.value;
      if (request.type === "append") shown[request.name] = [...(shown[request.name] as unknown[]), request.value];
    },
    afterStep() {
      // A report of set-up's would stay out of the ledger. What set-up leaves is read once it is over.
      if (!hasStarted || port.run === SET_UP) return;
      try {
        for (const [call, status] of read(statusOf(view) ?? {})) {
          if (reported.get(call) === status) continue;
          reported.set(call, status);
          port.report(call, status);
        }
      } catch (cause) {
        port.process.fail(new InputError(`In the status option: ${messageOf(cause)}`, { cause }));
      }
    },
  };
}

/** `others` are the resources whose parts of the view it reads. */
export const status = (others: readonly Resource[]): Resource => ({
  open(settings: ProgramSettings) {
    const statusOf = settings.status;
    if (statusOf === undefined) return () => ({});
    const first = { marks: [], ...shownAtFirst(others, settings) };
    return (port) => attach(port, statusOf, { ...first });
  },
});
