// What the kinds that look at several states cost, beside `eventually` on the same system. Each time is the best of
// five, taken in turn, and includes filling the tables. It is CPU time, which other load on the machine changes less.
import type { Search } from "../checker/finding.ts";
import type { Property } from "../properties/define.ts";
import type { System } from "../properties/suite.ts";
import { built, whole } from "./built.ts";

const { agentModel, eventually, everyStep, leadsTo, monitor, policies, program } =
  await built<typeof import("../index.ts")>("index");
const { verify } = await built<typeof import("../checker/verify.ts")>("checker/verify");

const ROUNDS = 5;
/** The most that `leadsTo` may cost, as a multiple of `eventually`. */
const TARGET = 2;

const properties: Property[] = [
  eventually("eventually", ({ ledger }) => ledger.ended),
  leadsTo(
    "leadsTo",
    ({ ledger }) => ledger.cancelled,
    ({ ledger }) => ledger.ended,
  ),
  everyStep("everyStep", (before, after) => after.ledger.ended || !before.ledger.ended),
  monitor("monitor", { initial: 0, next: (n, _, step) => n + Number(step.action === "cancel"), holds: (n) => n <= 1 }),
];

const model = agentModel({
  policy: policies.fenced,
  provider: "fencing",
  retry: "same-key",
  parallel: 2,
  cancel: "user-cancel",
});
const twoCalls = program({ microtasks: 0 }, async (world) => {
  for (const id of ["charge", "mail"]) await world.call(id, { signal: world.signal });
});
const cases: [string, System, Search][] = [
  ["agent model", model, "exhaustive"],
  ["agent model", model, "random"],
  ["program", twoCalls, "auto"],
];

for (const [name, system, search] of cases) {
  const best = properties.map(() => ({ seconds: Number.POSITIVE_INFINITY, states: 0 }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, property] of properties.entries()) {
      const start = process.cpuUsage();
      const [finding] = await verify(system.open(), [property], { search, seed: "", suite: "" });
      const { user, system: kernel } = process.cpuUsage(start);
      const seconds = (user + kernel) / 1e6;
      if (finding?.verdict !== (search === "random" ? "passed" : "holds")) throw new Error(JSON.stringify(finding));
      if (seconds < (best[index]?.seconds ?? 0)) best[index] = { seconds, states: finding.states };
    }
  }
  console.log(`${name}, ${search}`);
  for (const [index, { seconds, states }] of best.entries()) {
    const kind = properties[index]?.name ?? "";
    const ratio = (seconds / (best[0]?.seconds ?? seconds)).toFixed(2);
    const target = kind === "leadsTo" ? ` (target: at most ${TARGET})` : "";
    console.log(
      `  ${kind.padEnd(10)} ${whole(states).padStart(9)} states  ${seconds.toFixed(3)} s  ${ratio} times${target}`,
    );
  }
}
