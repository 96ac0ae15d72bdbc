// How an HTTP request can fail: in the connection, in front of the service, and between the headers and the body.
import type { ProgramSettings } from "../../options.ts";
import type { Call, Offer, Story, Way } from "../../seam.ts";
import { type ModelCall, REPLY } from "./model-interface.ts";

export const REFUSAL = "refusal";

const FAILURES = {
  timeout: [{ fault: "timeout" }, "times out on"],
  // Unless the program reads the cause, these two are like a request that is late for ever.
  disconnect: [{ fault: "timeout", onDemand: true }, "loses its connection before any answer to"],
  "fail-to-connect": [{ fault: "timeout", onDemand: true, unsent: true }, "cannot connect, and so does not send"],
  "gateway-error": [{ fault: "error", overHttp: true }, "gets a gateway's error, which proves nothing, in answer to"],
  "rate-limit": [{ fault: "error", overHttp: true, unsent: true }, "gets a limiter's 429 in answer to"],
  [REFUSAL]: [{ fault: "decline", overHttp: true, unsent: true, whole: true }, "gets a refusal in answer to"],
} as const;

const partial = { body: "late" };
const PARTIAL = ", but not yet the whole body of the response";

/** Whether an HTTP request can meet this fault. */
export const canFail = (settings: ProgramSettings, fault: "error" | "decline"): boolean =>
  settings[fault] > 0 || settings.overHttp[fault];

/** The failures that the settings allow. */
export class Failures {
  readonly #ways: Way[] = [];
  readonly #texts: string[] = [];

  constructor(settings: ProgramSettings) {
    for (const [action, [way, text]] of Object.entries(FAILURES)) {
      if (way.fault === "timeout" ? settings.timeouts === false : !canFail(settings, way.fault)) continue;
      this.#ways.push({ step: { actor: "tool", action }, ...way });
      this.#texts.push(text);
    }
  }

  ofCall(call: Omit<Call, "ways">): [Call, () => Story] {
    return [Object.assign(call, { ways: this.#ways, partial }), () => ({ texts: [...this.#texts, PARTIAL] })];
  }

  /** The model has no state that a run could see, so the request and its answer are one step. */
  ofModel({ call, ways: others }: ModelCall): [Offer, () => Story] {
    const failures = this.#ways.map((way) =>
      Object.assign({}, way, { step: { actor: "tool", action: way.step.action, call } }),
    );
    const own = others.map(({ action, text, ...way }) => ({
      step: { actor: "model", action, call },
      overHttp: true as const,
      ...way,
    }));
    const ways = [{ step: { actor: "model", action: REPLY, call }, fair: true }, ...failures, ...own];
    const texts = (): string[] => ["answers", ...this.#texts, ...others.map(({ text }) => text)];
    return [
      { type: "offer", ways, partial, awaited: { kind: "request", text: `the answer to ${call}`, call } },
      () => ({ texts: [...texts().map((text) => `${text} ${call}`), PARTIAL] }),
    ];
  }
}

/** A request that has been refused gets the same answer, which is no further fault. */
export function refusedAgain(call: string): [Offer, () => Story] {
  const ways = [{ step: { actor: "tool", action: "refusal-again", call }, fair: true }];
  return [
    { type: "offer", ways, awaited: { kind: "request", text: `the answer to ${call}`, call } },
    () => ({ texts: [`gets the same refusal in answer to ${call}`] }),
  ];
}

/** The next chunk of a late body arrives or, like any answer, fails to. */
export function nextChunkOf(call: string): [Offer, () => Story] {
  const body = `the response's body for ${call}`;
  const ways: Way[] = [
    { step: { actor: "tool", action: "receive-body", call }, fair: true },
    { step: { actor: "tool", action: "break-body", call }, fault: "timeout" },
  ];
  return [
    { type: "offer", ways, awaited: { kind: "body", text: body, call } },
    () => ({ texts: [`receives more of ${body}`, `loses its connection within ${body}`] }),
  ];
}
