// The model behind the `model` option. It answers the vendors' HTTP APIs from a script, or as the search chooses.

import { bound } from "../../../checker/caveat.ts";
import type { Gist } from "../../../checker/scene.ts";
import { InputError, messageOf } from "../../../checker/support/errors.ts";
import { loadZod } from "../../../checker/support/lazy.ts";
import { memo } from "../../../checker/support/memo.ts";
import type { ProgramSettings } from "../../options.ts";
import type { FullReply } from "../../replies.ts";
import type { HttpRequest } from "../../route.ts";
import type { Model } from "../http/model-interface.ts";
import { withoutMadeValues } from "../http/operations.ts";
import type { Port } from "../port.ts";
import { AnyModel } from "./any-model.ts";
import type { Format, Offer, Turn } from "./formats/format.ts";
import type { Stored } from "./formats/response-items.ts";
import { responses } from "./formats/responses.ts";
import { checkHistory, refuseHistory } from "./history.ts";
import { isAtVendor, isForVendor, isGiven, placeOf, recognise } from "./recognise.ts";
import { conversationOf, Script } from "./script.ts";
import { measuresOf, OTHER_REPLIES } from "./services/measures.ts";
import { askStore } from "./services/store.ts";
import { answerIn, waysOf } from "./ways.ts";

/** Without the option, only what needs no script is answered. */
function missing(port: Port): Model {
  const measure = measuresOf(port);
  return {
    ask(request, route) {
      if (!isAtVendor(request)) return undefined;
      if (!isForVendor(request) || isGiven(route())) return measure(request, route);
      throw new InputError(
        `The request ${placeOf(request)} is for a model, and the program has none. Set the model option of program() to "any", or to a script such as [{ tool: "name", input: {} }, "Done."].`,
      );
    },
  };
}

const textsIn = (value: unknown): string[] =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(textsIn);

/** What a turn asks for. A script's inputs may be the user's own values, so only those that were made up are told. */
function gistOf({ calls }: Turn, withInputs: boolean): Gist {
  const asked = calls.map(({ tool, input }) => {
    const text = withInputs ? JSON.stringify(input).replace(/(?<=^.{40}).{2,}/, "…") : "{}";
    return text === "{}" ? tool : `${tool} ${text}`;
  });
  const brief = asked.length === 0 ? "answers with a text" : `asks for ${asked.join(" and ")}`;
  return withInputs ? { brief, madeUp: calls.flatMap(({ input }) => textsIn(input)) } : { brief };
}

function scripted(script: Script, position: number, { tools }: Offer, request: HttpRequest): FullReply {
  try {
    return script.replyAt(position, tools);
  } catch (error) {
    throw new InputError(
      `${messageOf(error)} That is reply ${position + 1} of the model option, for the request ${placeOf(request)}. Change the script to fit the tools that this request offers.`,
    );
  }
}

export function openModels(settings: ProgramSettings): (port: Port) => Model {
  const { model } = settings;
  if (model === undefined) return missing;
  // zod must not load in the middle of a run.
  loadZod();
  return (port) => {
    const measure = measuresOf(port);

    const script = new Script(model);
    const any = new AnyModel(port, settings);
    /** What OpenAI keeps. Each other format has a map of its own in `kept`. */
    const responseStore: Stored = new Map();
    const kept = new Map<Format, Map<string, unknown>>([[responses, responseStore]]);
    /** How often each turn has been answered. */
    const answers: number[] = [];
    const ask: Model["ask"] = (request, route) => {
      const served = measure(request, route) ?? askStore(request, route, port, responseStore);
      if (served) return served;
      const recognised = recognise(request, route);
      if (recognised === undefined) return undefined;
      const { format, caveats } = recognised;
      const { asFormat1 } = port.process.application;
      const body = asFormat1 ? { ...Object(recognised.body), background: undefined } : recognised.body;
      for (const caveat of [...caveats, OTHER_REPLIES]) port.caveat(caveat);
      const stored = memo(kept, format, () => new Map());
      const offer = format.offer(body, stored);
      const history = format.history(body, stored);
      // The offer tells apart two agents that get the same question.
      const { tools, allowed, required, output } = offer;
      const conversation = conversationOf(history, [tools.map(({ name }) => name), allowed, required, output]);
      const position = script.positionOf(withoutMadeValues(conversation, port.process.random.uuids));
      const call = `model turn ${position + 1}`;
      const context = { url: request.url, headers: request.headers, stored };
      const wrong = checkHistory(port, history, format, asFormat1 ? [] : format.faults?.(body, context));
      const refuse = (): Response => {
        port.faults.sawBadAnswer(false);
        port.caveat(bound("refused-history", "the model answers some requests with 400 (see valid-history)"));
        return refuseHistory(wrong);
      };
      if (wrong.length > 0) return { call, isDispatch: true, ways: [], respond: refuse };
      // A mistake in the script is reported now, while the line that sent the request is on the stack.
      const fixed = model === "any" ? undefined : scripted(script, position, offer, request);
      const ways = waysOf({
        mayGoOn: model === "any" && any.mayGoOn(call, offer),
        mayCall: model === "any" && any.mayCall(call, offer),
        mayTalk: !required && output === undefined,
        mayOverload: format.overloaded !== undefined,
        streams: format.streams(body, context),
        streamsToConversation: format.streamsToConversation?.(body) === true,
      });
      const respond = (action: string): Response => {
        const { isOverload, leeway = {}, aside, ending } = answerIn(action);
        if (isOverload && format.overloaded) return format.overloaded();
        const serial = (answers[position] ?? 0) + 1;
        answers[position] = serial;
        const turn = script.turn(position, serial, fixed ?? any.reply(call, offer, leeway));
        if (port.narrated) port.tell("", "model", { ...gistOf(turn, fixed === undefined), subject: call });
        port.faults.hadGarbledBody ||= ending === "cut-off" || ending === "failed";
        return format.respond({ ...turn, ...(turn.calls.length > 0 && aside), ending }, body, context);
      };
      return { call, isDispatch: true, ways, respond };
    };
    return {
      ask,
      crashed: () => model !== "any" && script.restart(),
      sawRequestEnd: (failed) => any.sawRequestEnd(failed),
    };
  };
}
