import { expect, test, vi } from "vitest";
import { plainRun } from "./support.ts";

test("a runtime whose async hooks stay silent is refused", async () => {
  vi.resetModules();
  vi.doMock("node:async_hooks", async (original) => ({
    ...(await original()),
    createHook: () => ({ enable() {}, disable() {} }),
  }));
  const silent = await import("../../programs/program.ts");
  await expect(plainRun(silent.program({}, () => {}))).rejects.toThrow(/async hooks do not report.*Bun and Deno/);
});
