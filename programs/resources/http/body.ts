import { never } from "../../process/arguments.ts";
import type { Port } from "../port.ts";
import { brokenConnection } from "./failures.ts";
import { nextChunkOf } from "./ways.ts";

interface LateBody {
  readonly port: Port;
  readonly call: string;
  readonly signal: AbortSignal | undefined;
  /** Called if the body breaks or is aborted. */
  failed(): void;
  /** Called once it has been read to its end, been cancelled or failed. */
  closed(): void;
}

/**
 * The same bytes, arriving after the headers. Half of the first chunk comes with them. The other half, and each later
 * chunk, is a wait of its own, which can fail or be aborted.
 */
export function lateBody(
  whole: ReadableStream<Uint8Array>,
  { port, call, signal, failed, closed }: LateBody,
): ReadableStream<Uint8Array> {
  const reader = whole.getReader();
  let begun = false;
  let rest: Uint8Array | undefined;
  let abandon: ((reason: unknown) => void) | undefined;
  const arrival = (): Promise<void> => {
    const [offer, story] = nextChunkOf(call);
    return port.wait<void>(offer, {
      signal,
      story,
      hear: ({ fault }, { resolve, reject }) => (fault ? reject(brokenConnection(port, "break-body")) : resolve()),
      started: (end) => {
        abandon = end;
      },
    });
  };
  const nextChunk = async (): Promise<Uint8Array | undefined> => {
    const chunk = rest ?? (await reader.read()).value;
    const early = !begun && chunk !== undefined && chunk.length > 1;
    begun = true;
    rest = early ? chunk.subarray(chunk.length >> 1) : undefined;
    if (chunk === undefined || early) await port.process.waits.refuseAborted(signal);
    else await (port.use("HTTP", call, arrival) ?? never());
    return early ? chunk.slice(0, chunk.length >> 1) : chunk;
  };
  const pull = (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> =>
    nextChunk().then(
      (chunk) => {
        if (chunk) return controller.enqueue(chunk);
        closed();
        controller.close();
      },
      (error) => {
        closed();
        failed();
        controller.error(error);
      },
    );
  const cancel = (reason: unknown): void => {
    closed();
    abandon?.(reason);
  };
  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
}
