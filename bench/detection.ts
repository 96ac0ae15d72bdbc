// How reliably random search finds known faults, and how short it makes them. Usage: jiti bench/detection.ts [SEEDS] [FAULT...]
//
// Every column has the same seeds and the default number of runs. Only sampling looks for the fault, but a small
// exhaustive search does part of the shortening. The search was tuned on these same cases.
// `uniform` picks among the enabled steps with equal chances. `fc.scheduler()` is given each step as a task when it
// becomes enabled and picks the order; it has no cancel between microtasks. "Runs" is the median over the seeds that
// found the fault. The true shortest length comes from exhaustive search.
import fc from "fast-check";
import type { Planner } from "../checker/search/planner.ts";
import type { Step } from "../checker/step.ts";
import { built } from "./built.ts";
import { type Case, cases } from "./detection-cases.ts";

const { verify } = await built<typeof import("../checker/verify.ts")>("checker/verify");
const { defaultEffort } = await built<typeof import("../checker/gather.ts")>("checker/gather");
const { numericSeed, sample } = await built<typeof import("../checker/search/random.ts")>("checker/search/random");
const { reexecute } = await built<typeof import("../checker/search/reexecute.ts")>("checker/search/reexecute");
const { Pacer } = await built<typeof import("../checker/search/budget.ts")>("checker/search/budget");

const seeds = Array.from({ length: Number(process.argv[2] ?? 100) }, (_, index) => `seed-${index}`);
const pacer = new Pacer({});

const uniformWalk: Planner = { plan: (random) => (steps) => steps[random.nextInt(0, steps.length - 1)] as Step };

const fastCheckScheduler: Planner = {
  plan(random) {
    let released: string | undefined;
    const scheduler = fc.scheduler().generate(random, undefined).value;
    const waiting = new Set<string>();
    return (enabled) => {
      const steps = enabled.filter(({ name }) => name.interrupted === undefined);
      for (const { id } of steps.filter((step) => !waiting.has(step.id))) {
        waiting.add(id);
        scheduler.schedule(Promise.resolve(), id, undefined, async () => {
          released = id;
        });
      }
      for (;;) {
        void scheduler.waitOne();
        waiting.delete(released ?? "");
        const step = steps.find(({ id }) => id === released);
        if (step) return step;
      }
    };
  },
};

function median(values: readonly number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

const summary = (runs: readonly number[]): string => `${runs.length} | ${median(runs) ?? "-"}`;

async function baseline({ name, system, property }: Case, planner: Planner): Promise<string> {
  const session = system.open();
  const { runs, maxSteps } = { ...defaultEffort, ...session.effort };
  const found: number[] = [];
  for (const seed of seeds) {
    const result = await sample(session, property, {
      seed: numericSeed(seed, name, property.name),
      runs,
      maxSteps,
      pacer,
      planner,
    });
    if (result.path) found.push(result.runs);
  }
  session.close?.();
  return summary(found);
}

/** The length of the shortest counterexample. `known` is the length of one that has already been found. */
async function trueShortest({ system, property }: Case, known: number): Promise<number> {
  const session = system.open();
  if (session.space) {
    const [finding] = await verify(session, [property], { search: "exhaustive", seed: "", suite: "" });
    return finding?.path?.steps.length ?? known;
  }
  for (let length = known; ; length--) {
    const [proof] = await reexecute(session, [property], {
      schedules: Number.POSITIVE_INFINITY,
      maxSteps: length - 1,
      pacer,
    });
    session.close?.();
    if (length === 0 || proof?.path === undefined) return length;
  }
}

const totals = { least: seeds.length, found: 0, shortest: 0 };
console.log(`Of ${seeds.length} seeds:\n`);
console.log(
  "| fault | found | runs | steps | shortest | at shortest | uniform: found | runs | `fc.scheduler()`: found | runs |",
);
console.log(`|---|${"--:|".repeat(9)}`);
const named = process.argv.slice(3);
for (const fault of cases.filter(({ name }) => named.length === 0 || named.includes(name))) {
  const session = fault.system.open();
  const runs: number[] = [];
  const lengths: number[] = [];
  for (const seed of seeds) {
    const [finding] = await verify(session, [fault.property], { search: "random", seed, suite: fault.name });
    if (finding?.path === undefined) continue;
    runs.push(finding.runs);
    lengths.push(finding.path.steps.length);
  }
  const shortest = await trueShortest(fault, Math.min(...lengths, defaultEffort.maxSteps));
  const exact = lengths.filter((length) => length === shortest).length;
  const others = [
    await baseline(fault, uniformWalk),
    session.space ? " | " : await baseline(fault, fastCheckScheduler),
  ];
  console.log(`| ${[fault.name, summary(runs), median(lengths), shortest, exact, ...others].join(" | ")} |`);
  totals.least = Math.min(totals.least, runs.length);
  totals.found += runs.length;
  totals.shortest += exact;
}
console.log(`\nEvery fault was found on at least ${totals.least} of ${seeds.length} seeds (target: 99 of 100).`);
console.log(
  `${((100 * totals.shortest) / totals.found).toFixed(1)}% of the shrunk counterexamples are the shortest (target: 95%).`,
);
