import fc from "fast-check";
import { expect, test } from "vitest";
import { always, eventually, sometimes, statecharts } from "../../index.ts";
import { caseCount } from "../cases.ts";
import { pairs, stars } from "../checker/generated.ts";
import { naiveAvoids, naiveGraph } from "../checker/naive.ts";
import { find, outcomeOf, withOneSession } from "../checker/support.ts";

const goals = fc.tuple(fc.constantFrom("left", "right"), fc.constantFrom("y", "z"), fc.nat(2));

test("state counts, verdicts and shortest lengths agree with a naive search", async () => {
  const verdicts = new Set();
  await fc.assert(
    fc.asyncProperty(pairs(), fc.noShrink(goals), async (options, [name, wanted, n]) => {
      const state = wanted in options.actors[name].states ? wanted : "y";
      const system = withOneSession(statecharts(options));
      const { verdict, states } = await find(system, undefined, { maxStates: 120 });
      fc.pre(verdict === "holds");
      const nodes = naiveGraph(options, 500);
      expect(states).toBe(nodes.length);

      const goal = ({ actors }) => actors[name].matches(state) && actors[name].context.n !== n;
      const depth = nodes.find((node) => goal(node.state))?.depth;
      const never = always("never", (view) => !goal(view));
      expect((await find(system, never)).path?.steps.length).toBe(depth);
      expect((await find(system, never, { search: "auto", runs: 50 })).path?.steps.length).toBe(depth);
      expect((await find(system, sometimes("once", goal))).verdict).toBe(depth === undefined ? "violated" : "holds");

      const live = eventually("live", goal);
      for (const search of ["exhaustive", "auto"]) {
        const finding = await find(system, live, { search, runs: 20 });
        expect(finding.verdict).toBe(naiveAvoids(nodes, goal) ? "violated" : "holds");
        if (finding.path) expect(await outcomeOf(system, live, finding.path)).toBe("violates");
        verdicts.add(
          finding.path === undefined ? "holds" : finding.path.loop < finding.path.steps.length ? "cycle" : "dead end",
        );
      }
    }),
    { seed: 11, numRuns: caseCount(20) },
  );
  expect([...verdicts].sort()).toEqual(["cycle", "dead end", "holds"]);
});

test("symmetry changes no verdict and no shortest length, even for predicates that single out one actor", async () => {
  const state = fc.constantFrom("new", "x", "y", "z");
  const verdicts = new Set();
  await fc.assert(
    fc.asyncProperty(
      stars,
      fc.noShrink(fc.tuple(state, state, fc.nat(2), fc.boolean())),
      async (options, [first, second, n, readsHub]) => {
        const [full, reduced] = [options, { ...options, symmetry: [["w0", "w1", "w2"]] }].map((each) =>
          withOneSession(statecharts(each)),
        );
        const [all, classes] = [(await find(full)).states, (await find(reduced)).states];
        expect(classes).toBeLessThan(all / 2);
        expect(classes).toBeGreaterThanOrEqual(all / 6);
        const property = always(
          "p",
          ({ actors }) =>
            !(
              actors.w2.matches(first) &&
              actors.w0.matches(second) &&
              (!readsHub || actors.hub.context.seen[0] === `w${n}`)
            ),
        );
        const [expected, actual] = [await find(full, property), await find(reduced, property)];
        expect([actual.verdict, actual.path?.steps.length]).toEqual([expected.verdict, expected.path?.steps.length]);
        if (actual.path) expect(await outcomeOf(full, property, actual.path)).toBe("violates");
        verdicts.add(actual.verdict);
      },
    ),
    { seed: 11, numRuns: caseCount(10) },
  );
  expect([...verdicts].sort()).toEqual(["holds", "violated"]);
});
