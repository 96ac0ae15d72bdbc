// Between a promise actor and its call: the request that its input means, and how an answer settles it.
import { mustBe } from "../../checker/support/validate.ts";
import { describe } from "../../statecharts/actors/plain.ts";
import type { PromiseLink } from "../../statecharts/actors/promise-link.ts";
import type { PromiseOutcome } from "../../statecharts/actors/spontaneous.ts";
import type { CallSettings, Source } from "./settings.ts";
import type { Answer } from "./state.ts";

export interface CallDetails {
  readonly id: string;
  readonly key: string | undefined;
  /** The input without its key, for a call with an effect and the default ID. Two inputs may mean two operations. */
  readonly input: string | undefined;
}

export interface Settling {
  readonly call: string;
  readonly answer: Answer["type"] | "timeout";
  readonly receipt: string | undefined;
  /** An index into `Source.outputs`. */
  readonly choice: number;
}

function detailsOf(src: string, source: Source, input: unknown): CallDetails {
  const id: unknown = typeof source.id === "function" ? source.id({ input }) : source.id;
  const key: unknown = typeof source.key === "function" ? source.key({ input }) : source.key;
  mustBe(`the operation ID of the call "${src}"`, "text", id, typeof id === "string" && id !== "");
  mustBe(`the key of the call "${src}"`, "text", key, typeof (key ?? "") === "string" || typeof key === "number");
  const text = String(key ?? "");
  const fields = typeof input === "object" && input !== null ? Object.entries(input) : [["", input]];
  const rest = fields.filter(([, value]) => key === undefined || value !== key);
  return { id, key: text || undefined, input: source.unnamed && source.effect ? describe(rest) : undefined };
}

const rejection = (name: string, message: string): PromiseOutcome => ({
  error: Object.assign(new Error(message), { name }),
});

/** The errors and default outputs are those of a program's `world`. */
function outcomeOf({ kind, outputs }: Source, input: unknown, settling: Settling): PromiseOutcome {
  const { call, answer, receipt, choice } = settling;
  const noun = kind === "dispatch" ? "request" : kind === "compensate" ? "undo" : kind;
  if (answer === "timeout") return rejection("TimeoutError", `The ${noun} for ${call} timed out.`);
  if (answer === "declined") return rejection("DeclinedError", `The provider declined ${call}.`);
  if (answer === "error") return rejection("ProviderError", `The provider answered ${call} with an error.`);
  const output = outputs[choice];
  if (outputs.length > 0) return { output: typeof output === "function" ? output({ input, answer, receipt }) : output };
  if (kind === "compensate") return { output: answer === "undone" ? "compensated" : "compensation-failed" };
  return { output: kind === "fence" ? answer : receipt };
}

export function promiseLink({ sources }: CallSettings): PromiseLink {
  return {
    sources: [...sources.keys()],
    describe: (src, input) => detailsOf(src, sources.get(src) as Source, input),
    outcome: (src, input, { settling }) => outcomeOf(sources.get(src) as Source, input, settling),
  };
}
