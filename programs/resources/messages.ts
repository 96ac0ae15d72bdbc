// `world.send`: a message within the program's own system. It may be late, lost or copied, and it survives a crash.
import { seen } from "../../checker/caveat.ts";
import { callable } from "../process/arguments.ts";
import type { Way } from "../seam.ts";
import type { Port, Resource } from "./port.ts";

function send(port: Port, message: string, deliver: () => unknown, faults: readonly ("duplicate" | "drop")[]): void {
  const noun = `"${message}"`;
  const instead = faults.map((fault): Way => {
    const step = fault === "drop" ? { actor: "network", action: "drop" } : { actor: "peer", action: "receive-copy" };
    return { step: { ...step, message }, fault };
  });
  const told = { duplicate: `receives a copy of ${noun}`, drop: `never gets ${noun}: the network loses it` };
  port.caveat(seen("message"));
  port.tell(`${noun} is sent`);
  port.offer(
    {
      ways: [
        { step: { actor: "peer", action: "receive", message }, fair: true, kind: `receive ${message}` },
        ...instead,
      ],
      lasting: true,
      awaited: { kind: "message", text: `the message ${noun}` },
    },
    () => deliver(),
    {
      story: () => ({
        texts: [`receives ${noun}`, ...faults.map((fault) => told[fault])],
        hop: { from: "agent", to: "peer", label: message },
      }),
    },
  );
}

export const messages: Resource = {
  open(settings) {
    const faults = (["duplicate", "drop"] as const).filter((fault) => settings[fault] > 0);
    return (port) => ({
      world: {
        send: (label, deliver) =>
          port.use("send", label, () => send(port, label, callable("The second argument", deliver), faults)),
      },
    });
  },
};
