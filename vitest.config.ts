import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^stopcheck$/, replacement: source("index.ts") },
      { find: /^stopcheck\/vitest$/, replacement: source("runner/vitest.ts") },
      { find: /^stopcheck\/(.+)$/, replacement: `${source("programs/adapters")}/$1.ts` },
    ],
  },
  test: { include: ["test/**/*.test.ts"], testTimeout: 300_000, hookTimeout: 120_000, maxWorkers: 2 },
});
