// The functions of the world by which a program says what it has done, or has the search choose.
import { InputError } from "../../checker/support/errors.ts";
import { brief, oneOf } from "../../checker/support/validate.ts";
import { statuses } from "../../models/status.ts";
import type { Attachment, Port } from "../resources/port.ts";

function valueNames(values: readonly unknown[]): string[] {
  if (!Array.isArray(values) || values.length === 0 || values.length > 1000) {
    throw new InputError(`The second argument must be an array of 1 to 1,000 values, not ${brief(values)}.`);
  }
  return values.map((value, index) => (Object(value) === value ? `#${index + 1}` : String(value)));
}

export function reports(port: Port): Attachment {
  const announced = new Set<string>();
  const keyOf = (call: string): string => JSON.stringify([port.run, call]);
  const world: Attachment["world"] = {
    report: (call, status) => port.use("report", call, () => port.report(call, oneOf("status", status, statuses))),
    dispatch: (call) =>
      port.use("dispatch", call, () => {
        announced.add(keyOf(call));
        port.record({ type: "dispatch", call, kind: "local" });
        port.tell(`${call} is dispatched`, undefined, {
          who: "agent",
          brief: "begins %s",
          subject: call,
          role: "attempt",
        });
      }),
    effect: (call) =>
      port.use("effect", call, () => {
        const role = announced.has(keyOf(call)) ? undefined : "attempt";
        if (role) port.record({ type: "dispatch", call, kind: "local" });
        port.commit(call);
        port.tell(`${call} takes effect`, undefined, { who: "agent", brief: "commits %s", subject: call, role });
      }),
    mark: (name) =>
      port.use("mark", name, () => {
        port.append("marks", name);
        port.tell(`marks "${name}"`, "agent");
      }),
    choose: (label, values) => {
      const index = port.use("choose", label, () => port.process.chooseAlways(label, valueNames(values)));
      return values[index ?? 0] as (typeof values)[number];
    },
  };
  return { world };
}
