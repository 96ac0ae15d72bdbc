import { type ProgramOptions, program, programProperties, properties, type Status, suite, type World } from "stopcheck";

const post = (path: string) => fetch(`http://localhost:3000/${path}`, { method: "POST" }).then((reply) => reply.text());
const statuses: Record<string, Status> = {
  cancelled: "cancelled-before-commit",
  refunded: "completed",
  sent: "pending",
};
const { "honest-status": honest, "no-duplicate-effects": once, "no-dispatch-after-cancel": stops } = properties;
const { "no-leaks": tidy, "stops-promptly": prompt } = programProperties;

function cancel(world: World) {
  world.stopWith(() => post("orders/7/cancel"));
  return post("orders/7/refund");
}

const scenarios = [
  { name: "cancel", options: {}, act: cancel, breaks: [honest], keeps: [stops, prompt, once, tidy] },
  {
    name: "webhook",
    options: { cancel: false },
    act: () => Promise.all([1, 2].map(() => post("webhooks/e1/7"))),
    breaks: [once, tidy],
    keeps: [],
  },
  {
    name: "crash",
    options: { cancel: false, crash: 1 },
    act: () => post("orders/7/refund"),
    breaks: [once],
    keeps: [honest, tidy],
  },
] as const;

export default ["faulty", "sound"].flatMap((version) =>
  scenarios.map(({ name, options, act, breaks, keeps }) => {
    const service: ProgramOptions = {
      postgres: { setup: ["./schema.sql", ...(version === "sound" ? ["./unique-events.sql"] : [])] },
      records: { tables: ["refunds"] },
      provider: "idempotent",
      route: () => ({ call: "refund", body: {} }),
      status: ({ tables }) => ({ refund: statuses[String(tables.refunds?.[0]?.state)] }),
    };
    const system = program({ ...service, ...options }, async (world) => {
      await world.setup(() => Promise.all([world.start(`./${version}.ts`), world.idle()]));
      await act(world);
      await world.idle();
    });
    const expect = Object.fromEntries(
      breaks.map(({ name }) => [name, version === "sound" ? "holds" : "violated"] as const),
    );
    return suite({
      name: `${version}-${name}`,
      system,
      properties: [...breaks, ...(version === "sound" ? keeps : [])],
      expect,
    });
  }),
);
