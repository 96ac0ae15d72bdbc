import fc from "fast-check";
import { expect, test } from "vitest";
import { everyStep, leadsTo, monitor, statecharts } from "../../index.ts";
import { caseCount } from "../cases.ts";
import { pairs } from "./generated.ts";
import { naiveAvoids, naiveGraph } from "./naive.ts";
import { find, outcomeOf, withOneSession } from "./support.ts";

const conditions = fc.tuple(fc.constantFrom("left", "right"), fc.constantFrom("x", "y", "z"), fc.nat(2));
const inputOf = (step) => (step.action === "input" ? `${step.actor} ${step.event}` : undefined);

/** The length of the shortest path that breaks a monitor. A path is followed until it repeats a state and a memory. */
function shortestBreak(start, { initial, next, holds }) {
  const seen = new Map([[start, new Set([initial])]]);
  const paths = [{ node: start, memory: initial, length: 0 }];
  for (const { node, memory, length } of paths) {
    if (!holds(memory)) return length;
    for (const { to, input } of node.edges) {
      const after = next(memory, node.state, to.state, input);
      if (seen.get(to)?.has(after)) continue;
      seen.set(to, (seen.get(to) ?? new Set()).add(after));
      paths.push({ node: to, memory: after, length: length + 1 });
    }
  }
  return undefined;
}

test("the three kinds agree with a naive evaluation of every path, loops included", async () => {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(
      pairs(),
      fc.noShrink(fc.tuple(conditions, conditions, fc.nat(2))),
      async (options, [a, b, most]) => {
        const system = withOneSession(statecharts(options));
        fc.pre((await find(system, undefined, { maxStates: 80 })).verdict === "holds");
        const nodes = naiveGraph(options, 500);
        const [p, q] = [a, b].map(
          ([name, state, n]) =>
            ({ actors }) =>
              Object.hasOwn(options.actors[name].states, state) &&
              actors[name].matches(state) &&
              actors[name].context.n !== n,
        );
        const agree = async (kind, property, verdict, length?) => {
          for (const search of ["exhaustive", "auto", "random"]) {
            const { verdict: given, path } = await find(system, property, { search, runs: 4 });
            if (search !== "random" || path) expect(given).toBe(verdict);
            else expect(given).not.toBe("holds");
            if (path) expect(await outcomeOf(system, property, path)).toBe("violates");
            if (path && length !== undefined) expect(path.steps.length).toBe(length);
            seen.add(`${kind} ${path?.loop < path?.steps.length ? "loops" : verdict}`);
          }
        };

        const triggers = nodes.filter(({ state }) => p(state));
        const unanswered = triggers.some((node) => naiveAvoids([node], q));
        await agree(
          "leadsTo",
          leadsTo("p", p, q),
          unanswered ? "violated" : triggers.length ? "holds" : "inconclusive",
        );

        const allowed = (before, after, input) => !(p(before) && !q(after) && input === "left a");
        const next = (_, before, after, input) => allowed(before, after, input);
        const bad = shortestBreak(nodes[0], { initial: true, next, holds: Boolean });
        const stepwise = everyStep("p", (before, after, step) => allowed(before, after, inputOf(step)));
        await agree("everyStep", stepwise, bad === undefined ? "holds" : "violated", bad);

        const count = (n, view, input) => (q(view) ? 0 : n + Number(input === "left a"));
        const holds = (n) => n <= most;
        const over = shortestBreak(nodes[0], { initial: 0, next: (n, _, view, input) => count(n, view, input), holds });
        const counter = monitor("p", { initial: 0, next: (n, view, step) => count(n, view, inputOf(step)), holds });
        await agree("monitor", counter, over === undefined ? "holds" : "violated", over);
      },
    ),
    { seed: 11, numRuns: caseCount(20) },
  );
  expect([...seen].sort()).toEqual([
    ...["everyStep holds", "everyStep violated"],
    ...["leadsTo holds", "leadsTo inconclusive", "leadsTo loops", "leadsTo violated"],
    ...["monitor holds", "monitor violated"],
  ]);
});
