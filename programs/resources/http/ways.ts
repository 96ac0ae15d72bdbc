// How an HTTP request can fail: in the connection, in front of the service, and between the headers and the body.

import { costOf } from "../../fault-levels.ts";
import type { ProgramSettings } from "../../options.ts";
import type { Call, Cost, Offer, Story, Way } from "../../seam.ts";
import { type ModelCall, REPLY } from "./model-interface.ts";

export const REFUSAL = "refusal";

const FAILURES = {
  timeout: [{ fault: "timeout" }, "times out on"],
  // Unless the program reads the cause, these two are like a request that is late for ever.
  disconnect: [{ fault: "timeout", onDemand: true }, "loses its connection before any answer to"],
  "fail-to-connect": [{ fault: "timeout", onDemand: true, unsent: true }, "cannot connect, and so does not send"],
  "gateway-error": [{ fault: "error" }, "gets a gateway's error, which proves nothing, in answer to"],
  "rate-limit": [{ fault: "error", unsent: true }, "gets a limiter's 429 in answer to"],
  [REFUSAL]: [{ fault: "decline", unsent: true, whole: true }, "gets a refusal in answer to"],
} as const;

const partial = { body: "late" };
const PARTIAL = ", but not yet the whole body of the response";

/** The way with the cost of its fault, or nothing if the settings turn that fault off. */
function ifAllowed<T extends Cost>(settings: ProgramSettings, way: T): T[] {
  if (way.fault !== "error" && way.fault !== "decline") return way.fault && settings.timeouts === false ? [] : [way];
  const cost = costOf(settings, way.fault, settings.overHttp);
  return cost ? [{ ...way, ...cost }] : [];
}

/** The failures that the settings allow. */
export class Failures {
  readonly #settings: ProgramSettings;
  readonly #ways: readonly Way[];
  readonly #texts: readonly string[];

  constructor(settings: ProgramSettings) {
    const allowed = Object.entries(FAILURES).flatMap(([action, [way, text]]) =>
      ifAllowed(settings, { step: { actor: "tool", action }, ...way, text }),
    );
    this.#settings = settings;
    this.#ways = allowed.map(({ text, ...way }) => way);
    this.#texts = allowed.map(({ text }) => text);
  }

  ofCall(call: Omit<Call, "ways">): [Call, () => Story] {
    return [Object.assign(call, { ways: this.#ways, partial }), () => ({ texts: [...this.#texts, PARTIAL] })];
  }

  /** The model has no state that a run could see, so the request and its answer are one step. */
  ofModel({ call, ways: all }: ModelCall): [Offer, () => Story] {
    const others = all.flatMap((way) => ifAllowed(this.#settings, way));
    const failures = this.#ways.map((way) =>
      Object.assign({}, way, { step: { actor: "tool", action: way.step.action, call } }),
    );
    const own = others.map(({ action, text, ...way }) => ({ step: { actor: "model", action, call }, ...way }));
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
