import { type ProgramOptions, program, programProperties, properties, type Status, suite, type World } from "stopcheck";

const post = (path: string) => fetch(`http://localhost:3000/${path}`, { method: "POST" }).then((reply) => reply.text());
const said: Record<string, Status> = { cancelled: "cancelled-before-commit", refunded: "completed", sent: "pending" };
const all = { ...properties, ...programProperties };
const options: ProgramOptions = {
  records: { tables: ["refunds"] },
  provider: "idempotent",
  route: () => ({ call: "refund", body: {} }),
  status: ({ tables }) => ({ refund: said[String(tables.refunds?.[0]?.state)] }),
};

const refund = () => post("orders/7/refund");
const stopped = (world: World) => Promise.all([world.stopWith(() => post("orders/7/cancel")), refund()]);
const twice = () => Promise.all([post("webhooks/e1/7"), post("webhooks/e1/7")]);

/** Each has its options, what the faulty version breaks, and what else the sound one keeps. */
const scenarios = [
  ["cancel", stopped, {}, ["honest-status"], ["no-dispatch-after-cancel", "stops-promptly", "no-leaks", "settles"]],
  ["webhook", twice, { cancel: false }, ["no-duplicate-effects", "no-leaks"], ["no-orphans", "settles"]],
  ["crash", refund, { cancel: false, crash: 1 }, ["no-duplicate-effects"], ["honest-status", "no-leaks", "settles"]],
] as const;

export default ["faulty", "sound"].flatMap((version) =>
  scenarios.map(([name, act, own, breaks, keeps]) => {
    const isSound = version === "sound";
    const setup = isSound ? ["./schema.sql", "./unique-events.sql"] : "./schema.sql";
    return suite({
      name: `${version}-${name}`,
      system: program({ ...options, ...own, postgres: { setup } }, async (world) => {
        await world.setup(() => Promise.all([world.start(`./${version}.ts`), world.idle()]));
        await Promise.all([act(world), world.idle()]);
      }),
      properties: [...breaks, ...(isSound ? keeps : [])].map((property) => all[property]),
      expect: Object.fromEntries(breaks.map((property) => [property, isSound ? "holds" : "violated"])),
    });
  }),
);
