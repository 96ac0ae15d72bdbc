// The run is cancelled during a step's first attempt. The workflow waits out each delay, and makes each retry.
import assert from "node:assert/strict";
import { MastraNonRetryableError } from "@mastra/core/error";
import { noopLogger } from "@mastra/core/logger";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const schemas = { inputSchema: z.object({}), outputSchema: z.object({}) };

async function attemptsWith(error) {
  const attempts = [];
  async function execute({ abortSignal }) {
    attempts.push({ aborted: abortSignal.aborted, at: performance.now() });
    await run.cancel();
    throw error;
  }
  const workflow = createWorkflow({ id: "checkout", ...schemas, retryConfig: { attempts: 2, delay: 50 } })
    .then(createStep({ id: "charge", ...schemas, execute }))
    .commit();
  workflow.__setLogger(noopLogger);
  const run = await workflow.createRun();
  await run.start({ inputData: {} });
  return attempts;
}

const attempts = await attemptsWith(new DOMException("Stopped.", "AbortError"));
assert.deepEqual(
  attempts.map(({ aborted }) => aborted),
  [false, true, true],
);
assert(attempts[2].at - attempts[0].at > 90);
assert.equal((await attemptsWith(new MastraNonRetryableError("Stopped."))).length, 1);
console.log("The step ran twice more after the cancel, each time after its delay.");
