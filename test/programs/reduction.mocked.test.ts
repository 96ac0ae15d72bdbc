// Reductions that are broken on purpose, to show that the comparison of reduction.test.ts notices.
import { afterEach, expect, test, vi } from "vitest";
import { SignalWatch } from "../../programs/process/signal-watch.ts";
import * as deferral from "../../programs/proof/deferral.ts";
import { cases, compare } from "./searches.ts";

vi.mock("../../programs/proof/deferral.ts", { spy: true });
afterEach(() => {
  vi.restoreAllMocks();
  vi.resetAllMocks();
});

test("the comparison fails if nothing depends on an arrival that was put off", async () => {
  vi.mocked(deferral.dependsOn).mockImplementation((move, { step }) => move.step.name.call === step.name.call);
  await expect(compare(cases["two requests with one key"])).rejects.toThrow("to deeply equal");
});

test("the comparison fails if looks at the signal are missed", async () => {
  vi.spyOn(SignalWatch.prototype, "poll").mockReturnValue(false);
  await expect(compare(cases["a look at the signal"])).rejects.toThrow("to deeply equal");
});

test("with a listener, it is not enough to try the offsets at which the code looks at the signal", async () => {
  const { poll } = SignalWatch.prototype;
  vi.spyOn(SignalWatch.prototype, "poll").mockImplementation(function (signals) {
    const { read } = this;
    poll.call(this, signals);
    return read;
  });
  await expect(compare(cases["a listener"])).rejects.toThrow("to deeply equal");
});
