import type { Status } from "stopcheck";

/** Your client for one service, which must honour idempotency keys. Each method rejects when it gets no answer. */
export interface Service {
  call(id: string, options: { key: string; signal: AbortSignal }): Promise<string>;
  /** Resolves to "unsupported" if the service cannot refuse an operation for good. */
  fence(id: string): Promise<"fenced" | "too-late" | "acknowledged" | "unsupported">;
  /** Resolves to the receipt, if the service finds one. */
  lookup(id: string): Promise<string | undefined>;
}

export interface ToolOptions {
  readonly signal: AbortSignal;
  /** Called on each change of status. Tell the user and the model the last one. */
  readonly report: (id: string, status: Status) => void;
  readonly retries?: number;
}

/**
 * Performs the operation `id` at most once, and says only what is known about it.
 * Derive `id` from what the operation means, such as "charge-order-7", so that it survives retries and restarts.
 * Resolves to no status if the cancel came before anything was sent.
 */
export async function runTool(service: Service, id: string, options: ToolOptions): Promise<Status | undefined> {
  const { signal, report, retries = 1 } = options;
  if (signal.aborted) return undefined;
  const finish = (status: Status): Status => {
    report(id, status);
    return status;
  };
  for (let attempt = 0; attempt <= retries && !signal.aborted; attempt++) {
    // No error proves that nothing happened: this request, or an earlier one, may still commit.
    const receipt = await service.call(id, { key: id, signal }).catch(() => undefined);
    if (receipt !== undefined) return finish("completed");
  }
  if (signal.aborted) report(id, "cancelled-outcome-unknown");
  return finish(await findOut(service, id, signal));
}

/** Finds out what happened. It must finish even after a cancel. In production, wait between fences. */
async function findOut(service: Service, id: string, signal: AbortSignal): Promise<Status> {
  let answer: Awaited<ReturnType<Service["fence"]>> | undefined;
  while (answer === undefined) answer = await service.fence(id).catch(() => undefined);
  if (answer === "fenced") return signal.aborted ? "cancelled-before-commit" : "failed";
  if (answer === "too-late") return "reconciled-committed";
  // "Not found" is not "never happened": the request may be on its way.
  const receipt = await service.lookup(id).catch(() => undefined);
  return receipt === undefined ? "unresolved" : "reconciled-committed";
}
