import type { ProcessRequest } from "../seam.ts";

const onlyModel =
  "The program's only requests went to the model, so there was no effect to check. Have the model call a tool that sends a request, or record effects with world.effect.";
const empty =
  "No run dispatched anything, so there was nothing to check. Have the program send a request, over HTTP or with world.call, or record its effects with world.effect.";

type Seen = Readonly<Record<"dispatched" | "effectful" | "cancelled" | "heldBackYield", boolean>>;

/** What no run of a program did, by the tags that properties name in `needs`. */
export function lacksOf(
  requests: ReadonlySet<ProcessRequest["type"]>,
  { dispatched, effectful, cancelled, heldBackYield }: Seen,
): Record<string, string> {
  const lacks: Record<string, string> = {};
  if (!dispatched) lacks["tool call"] = requests.has("ask-model") ? onlyModel : empty;
  if (!dispatched && !requests.has("ask-model")) lacks.dispatch = empty;
  if (!effectful)
    lacks.effect =
      "Every request that the program dispatched has effect: false, so there was no effect to check. Leave that out for a request that changes something.";
  if (!cancelled) lacks.cancel = "No run had a cancel, so there was nothing to check. Is the cancel option false?";
  if (heldBackYield)
    lacks["prompt yields"] =
      "After the cancel the program sets a timer of 1 ms or less, which the timeouts option keeps from firing ahead of older waits. Set timeouts to true.";
  if (!requests.has("end")) lacks.end = "No run ended, so there was nothing to check.";
  if (!requests.has("history"))
    lacks["model request"] =
      "No run sent a request to the model, so there was no history to check. Set the model option, or use a scripted model.";
  if (!requests.has("other-run"))
    lacks["other run"] = "No run called world.otherRun, so there was no other run to spare.";
  if (requests.has("unwatched-body"))
    lacks["watched bodies"] =
      "The program uses the undici package, or a fetch that it took before stopcheck loaded, so it is not known whether it reads its responses. Use the global fetch, or load that code with world.import.";
  return lacks;
}
