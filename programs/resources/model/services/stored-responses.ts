// Reading, cancelling and deleting a response. A job in the background moves on only when it is polled, so every proof ends.
import type { ModelWay } from "../../http/model-interface.ts";
import { failed, streamOf, unfinished } from "../formats/response-events.ts";
import type { Job } from "../formats/response-items.ts";
import { type Asked, notFound, pageOf, refusal, type Target } from "./target.ts";

const FAIL: ModelWay = { action: "fail-job", fault: "error", text: "says that the job has failed, in answer to" };

const isRunning = ({ response }: Job): boolean => response.status === "queued" || response.status === "in_progress";

/** The first poll finds the job in progress, and the second finds it finished. A stream follows it to its end. */
function poll(job: Job, query: URLSearchParams, fails: boolean): Response {
  const streams = query.get("stream") === "true";
  if (isRunning(job)) {
    if (fails) job.response = failed(job.response);
    else if (job.response.status === "queued" && !streams) job.response = unfinished(job.response, "in_progress");
    else job.finish();
  }
  const skip = Number(query.get("starting_after") ?? -1) + 1;
  if (!streams) return Response.json(job.response);
  // A response with no output has three events, and a client that resumes must still get the last.
  return streamOf(job.response, { skip: job.response.output.length > 0 ? skip : Math.min(skip, 2) });
}

function cancel(job: Job): Response {
  const { status, background } = job.response;
  if (!background) return refusal(400, "Only a response in the background can be cancelled.");
  // A streamed job is finished at once here, but its client may have stopped long before the end.
  if (isRunning(job) || job.isStreamed) job.response = unfinished(job.response, "cancelled");
  else if (status !== "cancelled") return refusal(400, `Cannot cancel a ${status} response.`);
  return Response.json(job.response);
}

export function askResponse({ request, stored, id, part }: Target): Asked | undefined {
  const { method, url } = request;
  const kept = stored.get(id ?? "");
  const job = kept?.job;
  const isCancel = method === "POST" && part === "cancel";
  if (!kept || !job) {
    // Of a response from before the run, only the outcome of a cancel is known.
    const cancelled = { id, object: "response", status: "cancelled", background: true, output: [] };
    return isCancel ? { call: "model cancel", respond: () => Response.json(cancelled) } : undefined;
  }
  // A job in the background can be polled and cancelled even with `store: false`.
  const asked = (call: string, respond: Asked["respond"]): Asked => ({
    call,
    respond: (action) => (kept.isGone && !job.response.background ? notFound() : respond(action)),
  });
  if (isCancel) return asked("model cancel", () => cancel(job));
  if (method === "GET" && part === "input_items")
    return asked("model items", () => pageOf(job.input, url.searchParams));
  if (part !== undefined) return undefined;
  if (method === "GET") {
    const polled = asked("model poll", (action) => poll(job, url.searchParams, action === FAIL.action));
    return { ...polled, ways: isRunning(job) ? [FAIL] : [] };
  }
  const remove = (): Response => {
    kept.isGone = true;
    job.response = { ...job.response, background: false };
    return Response.json({ id, object: "response.deleted", deleted: true });
  };
  return method === "DELETE" ? asked("model deletion", remove) : undefined;
}
