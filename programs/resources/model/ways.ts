import type { ModelWay } from "../http/model-interface.ts";
import type { Leeway } from "./any-model.ts";
import type { Turn } from "./formats/format.ts";

/** What is known of a turn when it is asked for. */
interface Situation {
  readonly mayGoOn: boolean;
  /** Whether the search chooses the reply, and can choose a call. */
  readonly mayCall: boolean;
  /** Whether the request allows a free text. */
  readonly mayTalk: boolean;
  readonly mayOverload: boolean;
  readonly streams: boolean;
  readonly streamsToConversation: boolean;
}

/** How an answer differs from the plain reply. */
interface Answer extends Pick<Turn, "ending"> {
  readonly leeway?: Leeway;
  /** What stands beside the calls. */
  readonly aside?: Pick<Turn, "text" | "thinking">;
  readonly isOverload?: boolean;
}

interface Variant extends Answer {
  readonly way: ModelWay;
  applies(situation: Situation): boolean;
}

const VARIANTS: readonly Variant[] = [
  {
    way: { action: "reply-with-tools", kind: "reply", beyondBounds: true, text: "answers" },
    applies: ({ mayGoOn }) => mayGoOn,
    leeway: { goesOn: true, calls: true },
  },
  {
    way: { action: "reply-with-text", kind: "reply", text: "answers, with a text beside its calls," },
    applies: ({ mayCall, mayTalk }) => mayCall && mayTalk,
    leeway: { calls: true, simplest: true },
    aside: { text: "One moment.", thinking: "This needs a tool." },
  },
  {
    way: { action: "reply-kept-late", kind: "reply", text: "will keep nothing of an abandoned stream, and answers" },
    applies: ({ streamsToConversation }) => streamsToConversation,
    leeway: { simplest: true },
    ending: "kept-late",
  },
  {
    way: { action: "cut-off", fault: "error", text: "runs out of tokens within a tool call in" },
    applies: ({ mayCall }) => mayCall,
    leeway: { calls: true, simplest: true },
    ending: "cut-off",
  },
  {
    way: { action: "fail-in-stream", fault: "error", text: "sends an error within the stream of" },
    applies: ({ streams }) => streams,
    leeway: { simplest: true },
    ending: "failed",
  },
  {
    way: { action: "overload", fault: "error", text: "is overloaded, and answers 529 to" },
    applies: ({ mayOverload }) => mayOverload,
    isOverload: true,
  },
];

export const waysOf = (situation: Situation): ModelWay[] =>
  VARIANTS.filter(({ applies }) => applies(situation)).map(({ way }) => way);

export const answerIn = (action: string): Answer => VARIANTS.find(({ way }) => way.action === action) ?? {};
