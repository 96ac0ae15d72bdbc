// The model of `model: "any"`: the search chooses each reply.
//
// The model repeats a call only after the tool's request has failed, or if the request leaves it no other reply. Any other
// duplicate would not be the program's fault. A tool may use only part of its input, so two calls of one tool have no value in common.

import { bound, doubt, guess } from "../../../checker/caveat.ts";
import { InputError } from "../../../checker/support/errors.ts";
import type { ProgramSettings } from "../../options.ts";
import type { FullReply, ToolCall } from "../../replies.ts";
import type { Port } from "../port.ts";
import type { Offer } from "./formats/format.ts";
import { type Sample, type Samples, samplesOf } from "./inputs/samples.ts";
import { LAST_WORD } from "./script.ts";

const NO_INPUT = { type: "object", properties: {} };
const TEXT = "(a text)";
const NO_MORE = "(no more)";
const AGAIN = "(the same call again)";
const USE_A_SCRIPT = "Give the model option a script";
/** A request for data that comes more often than this is no retry: the program is asking until it likes the answer. */
const MAX_SAME_DATA = 3;

/** A request that names the one tool to call is asking for data, as one with a schema for its reply is. */
const namesOneTool = ({ required, allowed }: Offer): boolean => required && allowed?.length === 1;

interface Tool {
  readonly name: string;
  readonly samples: Samples;
}

/** A tool with the inputs that it could be given now. */
interface Option extends Tool {
  readonly inputs: readonly Sample[];
}

/** Whether `input` may follow `earlier` as an input of the same tool. */
type Rule = (input: Sample, earlier: Sample) => boolean;
const different: Rule = (input, earlier) => input.json !== earlier.json;
const unrelated: Rule = (input, earlier) =>
  different(input, earlier) && ![...input.leaves].some((leaf) => earlier.leaves.has(leaf));

/** How a way to answer narrows or widens the choice of a reply. */
export interface Leeway {
  /** It may ask for tools in a turn that a proof does not allow. */
  readonly goesOn?: boolean;
  /** It calls a tool if it can. */
  readonly calls?: boolean;
  /** Each tool gets only its simplest input, since the plain reply tries the others. */
  readonly simplest?: boolean;
}

/** The model of one execution. */
export class AnyModel {
  readonly #port: Port;
  readonly #settings: Pick<ProgramSettings, "modelTurns" | "sampledTurns">;
  /** The replies by turn, so that a retry gets the same one. */
  readonly #replies = new Map<string, FullReply>();
  /** The inputs so far, by the name of their tool. */
  readonly #used = new Map<string, Sample[]>();
  /** How often each turn that asks for data has been answered. */
  readonly #answers = new Map<string, number>();
  /** How many structured replies each schema has had. */
  readonly #outputs = new Map<Samples, number>();
  #turns = 0;
  /** The last reply's call, if it had only one. With two, it is not known whose request has failed. */
  #soleCall: Required<ToolCall> | undefined;
  #lastRequestFailed = false;

  constructor(port: Port, settings: ProgramSettings) {
    this.#port = port;
    this.#settings = settings;
  }

  sawRequestEnd(failed: boolean): void {
    this.#lastRequestFailed = failed;
  }

  /** Whether only sampling would let the model ask for tools in this turn. */
  mayGoOn(turn: string, { tools, required }: Offer): boolean {
    const { modelTurns, sampledTurns } = this.#settings;
    const isBetween = this.#turns >= modelTurns && this.#turns < sampledTurns;
    return isBetween && tools.length > 0 && !required && !this.#replies.has(turn);
  }

  /** Whether the reply in this turn can call a tool. */
  mayCall(turn: string, offer: Offer): boolean {
    const known = this.#replies.get(turn);
    if (known !== undefined) return typeof known !== "string";
    if (offer.required) return true;
    if (this.#turns >= this.#settings.modelTurns) return false;
    const tools = this.#callable(offer);
    return this.#repeatable(tools) !== undefined || this.#options(tools, unrelated).length > 0;
  }

  /** `turn` names the conversation, and begins the labels of its choices. */
  reply(turn: string, offer: Offer, leeway: Leeway): FullReply {
    const known = this.#replies.get(turn);
    const asksForData = namesOneTool(offer) || (offer.output !== undefined && offer.tools.length === 0);
    const answers = asksForData ? (this.#answers.get(turn) ?? 0) : 0;
    this.#answers.set(turn, answers + 1);
    if (known !== undefined && answers < MAX_SAME_DATA) {
      this.#port.caveat(bound("same-reply", "the model gives a repeated request the same reply"));
      return known;
    }
    // An agent may end with an error when the model will not stop.
    if (leeway.goesOn) this.#port.faults.sawBadAnswer(false);
    const reply = this.#choose(turn, offer, leeway);
    this.#replies.set(turn, reply);
    this.#soleCall = typeof reply !== "string" && reply.length === 1 ? reply[0] : undefined;
    this.#lastRequestFailed = false;
    return reply;
  }

  #choose(turn: string, offer: Offer, { goesOn, calls, simplest }: Leeway): FullReply {
    const { modelTurns } = this.#settings;
    const turns = `${modelTurns} turn${modelTurns === 1 ? "" : "s"}`;
    this.#port.caveat(
      bound(
        "model-turns",
        `the model asks for up to 2 tools at once in up to ${turns}, never twice with a value in common unless a request has failed`,
      ),
    );
    if (simplest)
      this.#port.caveat(
        bound("simplest-inputs", "a reply with a text beside its calls, or with a fault, has the simplest inputs"),
      );
    const tools = this.#callable(offer);
    const narrowed = (all: readonly Option[]): readonly Option[] =>
      simplest ? all.map((option) => ({ ...option, inputs: option.inputs.slice(0, 1) })) : all;
    const free = goesOn || this.#turns < modelTurns;
    // A vendor that runs a tool itself, such as a web search, meets the demand for a call, and answers with a text.
    const isForced = offer.required && (tools.length > 0 || offer.builtIn.length === 0);
    const options = isForced ? this.#forced(turn, tools, free) : free ? this.#options(tools, unrelated) : [];
    const ends = offer.required || calls ? [] : [TEXT];
    const first = this.#call(`${turn}, call 1`, narrowed(options), ends, free ? this.#repeatable(tools) : undefined);
    if (first === undefined) return this.#text(turn, offer);
    if (namesOneTool(offer)) return [first];
    this.#turns += 1;
    const others = offer.parallel && free ? this.#options(tools, unrelated) : [];
    const second = this.#call(`${turn}, call 2`, narrowed(others), [NO_MORE]);
    return second ? [first, second] : [first];
  }

  #repeatable(tools: readonly Tool[]): Required<ToolCall> | undefined {
    const call = this.#soleCall;
    return this.#lastRequestFailed && tools.some(({ name }) => name === call?.tool) ? call : undefined;
  }

  #callable({ tools, builtIn, allowed }: Offer): Tool[] {
    const permitted = (name: string): boolean => allowed?.includes(name) ?? true;
    const skipped = builtIn.find(permitted);
    if (skipped)
      this.#port.caveat(
        guess("built-in-tool", `The model never calls ${skipped}, for lack of a JSON Schema in the request.`),
      );
    return tools
      .filter(({ name }) => permitted(name) && !builtIn.includes(name))
      .map(({ name, schema }) => ({ name, samples: this.#samples(`the input of ${name}`, schema ?? NO_INPUT) }));
  }

  #samples(what: string, schema: unknown): Samples {
    const samples = samplesOf(schema);
    const count = samples.cases.length;
    if (count === 0)
      this.#port.caveat(doubt("no-input", `No value was found that fits the schema for ${what}. ${USE_A_SCRIPT}.`));
    else if (!samples.whole)
      this.#port.caveat(
        bound("sampled-inputs", `the model tries ${count} of the values for ${what}`, { subject: what }),
      );
    return samples;
  }

  /** To keep the search small, sampled inputs are all tried only in a tool's first call. A later call gets the first that `rule` allows. */
  #options(tools: readonly Tool[], rule: Rule): Option[] {
    return tools.flatMap((tool) => {
      const { cases, all, whole } = tool.samples;
      const used = this.#used.get(tool.name) ?? [];
      const left = used.length === 0 ? cases : all.filter((input) => used.every((earlier) => rule(input, earlier)));
      return left.length === 0 ? [] : [{ ...tool, inputs: whole || used.length === 0 ? left : left.slice(0, 1) }];
    });
  }

  /** The options when the request demands a call: those under the strictest rule that leaves any. */
  #forced(turn: string, tools: readonly Tool[], free: boolean): Option[] {
    for (const rule of [unrelated, different, () => true]) {
      const options = this.#options(tools, rule);
      if (options.length > 0) return free ? options : this.#inTurn(options);
    }
    throw new InputError(
      `The request for ${turn} demands a tool call, but offers no tool that an input can be made for. ${USE_A_SCRIPT}.`,
    );
  }

  /** An agent that demands a call in every turn ends with one of its tools. To come to that one, the model takes the least used. */
  #inTurn(options: Option[]): Option[] {
    if (options.length === 1 || this.#port.process.application.asFormat1) return options;
    this.#port.caveat(bound("tools-in-turn", "where later turns demand a call, the model takes the tools in turn"));
    const usesOf = ({ name }: Option): number => this.#used.get(name)?.length ?? 0;
    const least = Math.min(...options.map(usesOf));
    return options.filter((option) => usesOf(option) === least);
  }

  /** Returns undefined if the search picks one of the `alternatives`. They come last, so that the first run calls a tool. */
  #call(
    label: string,
    options: readonly Option[],
    alternatives: readonly string[],
    again?: Required<ToolCall>,
  ): Required<ToolCall> | undefined {
    const calls = [...options.map(({ name }) => name), ...(again ? [AGAIN] : [])];
    if (calls.length === 0) return undefined;
    const index = this.#port.choose(label, [...calls, ...alternatives]);
    const option = options[index];
    if (option === undefined) return index < calls.length ? again : undefined;
    const input = this.#pick(`${label}, input`, option.inputs);
    this.#used.set(option.name, [...(this.#used.get(option.name) ?? []), input]);
    return { tool: option.name, input: JSON.parse(input.json) };
  }

  /** The pick is a step even if there is one sample, so that a saved file shows the input. The sole input `{}` takes none. */
  #pick(label: string, samples: readonly Sample[]): Sample {
    const values = samples.map(({ json }) => json);
    return samples[values.join() === "{}" ? 0 : this.#port.choose(label, values)] as Sample;
  }

  #text(turn: string, { output, tools }: Offer): string {
    if (output === undefined) {
      this.#port.caveat(bound("model-text", `the model's only final text is "${LAST_WORD}"`));
      if (tools.length === 0)
        this.#port.caveat(
          guess(
            "only-text",
            `A request asks the model for a text alone, and only "${LAST_WORD}" was tried. ${USE_A_SCRIPT} to prove the property for texts of your own.`,
          ),
        );
      return LAST_WORD;
    }
    const samples = this.#samples("a structured reply", output.schema);
    const { cases } = samples;
    if (cases.length === 0)
      throw new InputError(`No value was found that fits the schema for the reply in ${turn}. ${USE_A_SCRIPT}.`);
    // An agent may ask again until a reply says that it is done. So each request begins at the next value, and the first run ends.
    const first = (this.#outputs.get(samples) ?? 0) % cases.length;
    this.#outputs.set(samples, first + 1);
    const { json } = this.#pick(`${turn}, output`, [...cases.slice(first), ...cases.slice(0, first)]);
    return output.bare ? String(JSON.parse(json)) : json;
  }
}
