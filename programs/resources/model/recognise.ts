// Tells a request to the model from the program's other requests. The end of the path says which format to try. The
// request is the model's if it has a vendor's host, an SDK's headers, a body that fits the format exactly, or a route
// that declares it. Where none of these can tell, the user is asked.
import { bound, type Caveat, guess } from "../../../checker/caveat.ts";
import { InputError } from "../../../checker/support/errors.ts";
import { here } from "../../../sandbox/call-sites.ts";
import { PLACEHOLDER } from "../../../sandbox/variables.ts";
import type { HttpRequest, Route } from "../../route.ts";
import { shownTarget } from "../http/ids.ts";
import { rememberingLong } from "../http/long-texts.ts";
import { chatCompletions } from "./formats/chat-completions.ts";
import type { Format } from "./formats/format.ts";
import { gateway } from "./formats/gateway.ts";
import { gemini } from "./formats/gemini.ts";
import { messages } from "./formats/messages.ts";
import { responses } from "./formats/responses.ts";
import { type Fields, isRecord } from "./records.ts";

const VENDORS =
  /(^|\.)(api\.openai\.com|openai\.azure\.com|api\.anthropic\.com|ai-gateway\.vercel\.sh|(generativelanguage|([\w-]+-)?aiplatform)\.googleapis\.com)$/;
const SDK_USER_AGENTS = /(OpenAI|Anthropic\w*)\/JS |\b(ai-sdk[/-]|google-genai-sdk\/|langchainjs-)/;
/** The ends of the paths of the vendors' other model APIs, which are not simulated. */
const OTHER_APIS =
  /[/:](completions|embeddings|moderations|interactions|compact|count_tokens|input_tokens|countTokens|embedContent|batchEmbedContents|converse|converse-stream|invoke-with-response-stream|invocations|api\/generate)$/;
const ANSWER_IT = "answer it yourself with the route option, as in { effect: false, body: ... }";

/** The end of a path at which a format is served. It is `shared` if services that are no model have it too. */
interface Endpoint {
  readonly format: Format;
  readonly end: string;
  readonly shared?: boolean;
}

/** A request to the model. */
interface Recognised {
  readonly format: Format;
  readonly body: unknown;
  /** What was assumed in taking it for the model's. */
  readonly caveats: readonly Caveat[];
}

export const fieldsIn = rememberingLong((text): Fields | undefined => {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
});

export const pathOf = (url: URL): string => url.pathname.replace(/\/$/, "").replace(/%3A/gi, ":");

/** The request and the line that sent it, for a message. */
export const placeOf = (request: HttpRequest): string => shownTarget(request) + here();

/** Only a model's client sends a vendor's key, of which a run has the placeholder. */
function hasSdkHeaders({ headers }: HttpRequest): boolean {
  return (
    headers.has("anthropic-version") ||
    SDK_USER_AGENTS.test(headers.get("user-agent") ?? "") ||
    ["authorization", "x-api-key", "api-key", "x-goog-api-key"].some((name) => headers.get(name)?.includes(PLACEHOLDER))
  );
}

export const isAtVendor = ({ url }: HttpRequest): boolean => VENDORS.test(url.hostname);

/** Whether its host or its client shows that a request is for a model's API, whatever its body. */
export const hasVendorSign = (request: HttpRequest): boolean => isAtVendor(request) || hasSdkHeaders(request);

/** At a shared end, the body must also have the fields without which no model could answer. */
function endpointOf(request: HttpRequest, fields: Fields = {}): Endpoint | undefined {
  const path = pathOf(request.url);
  const end = /\/chat\/completions$|[/:]\w+$/.exec(path)?.[0] ?? "";
  const vendor = isAtVendor(request);
  const namesModel = typeof fields.model === "string";
  if (end === "/chat/completions") return { format: chatCompletions, end };
  if ([":generateContent", ":streamGenerateContent"].includes(end)) return { format: gemini, end };
  if (path.endsWith("/language-model") && request.headers.has("ai-language-model-id"))
    return { format: gateway, end: "/language-model" };
  // Claude on Vertex or on Bedrock.
  if ([":rawPredict", ":streamRawPredict", "/invoke"].includes(end))
    return "anthropic_version" in fields && !path.includes("count-tokens") ? { format: messages, end } : undefined;
  if (end === "/responses" && (vendor || (namesModel && ("input" in fields || "prompt" in fields))))
    return { format: responses, end, shared: true };
  const anthropic = vendor ? path === "/v1/messages" : request.headers.has("anthropic-version");
  if (end === "/messages" && (anthropic || (namesModel && "messages" in fields)))
    return { format: messages, end, shared: true };
  return undefined;
}

/** For a request in no simulated format. A conversation that is only being saved usually ends with the model's reply. */
function mayAskModel({ url }: HttpRequest, fields: Fields = {}): boolean {
  const last: unknown = Array.isArray(fields.messages) ? fields.messages.at(-1) : undefined;
  if (typeof fields.model === "string" && isRecord(last) && (last.role === "user" || last.role === "tool")) return true;
  return OTHER_APIS.test(pathOf(url)) && ["model", "messages", "contents", "requests"].some((name) => name in fields);
}

/** Whether the request is for one of the simulated APIs, on its vendor's own host. */
export const isForVendor = (request: HttpRequest): boolean =>
  request.method === "POST" && isAtVendor(request) && endpointOf(request, fieldsIn(request.body, "")) !== undefined;

export const isGiven = (route: Route): boolean => Object.keys(route).length > 0;

/** Returns undefined for a request that is not the model's. Throws if it cannot be answered, or if the user must say whose it is. */
export function recognise(request: HttpRequest, routeOf: () => Route): Recognised | undefined {
  if (request.method !== "POST") return undefined;
  const fields = fieldsIn(request.body, "");
  const endpoint = endpointOf(request, fields);
  if (endpoint === undefined) {
    if (!mayAskModel(request, fields) || isGiven(routeOf())) return undefined;
    const known = [chatCompletions, responses, messages, gemini, gateway].map(({ name }) => name).join(", ");
    throw new InputError(
      `The request ${placeOf(request)} seems to be for a model, but fits none of the formats that the model option answers: ${known}. Use one of those, or ${ANSWER_IT}. If it is for another service, have the route return { effect: true }.`,
    );
  }
  const { format, shared } = endpoint;
  const vendor = isAtVendor(request);
  const { data: body, error } = format.body().safeParse(fields);
  if (error === undefined)
    return vendor ? { format, body, caveats: [] } : atOtherHost(request, endpoint, fields ?? {}, body, routeOf());
  if ((shared && !vendor && !hasSdkHeaders(request)) || isGiven(routeOf())) return undefined;
  const [issue] = error.issues;
  const cause = fields === undefined ? "its body is not a JSON object" : `${issue?.path.join(".")}: ${issue?.message}`;
  throw new InputError(
    `The request ${placeOf(request)} does not fit ${format.name} (${cause}). Correct the request, or ${ANSWER_IT}.`,
  );
}

export function takenForModel(end: string, host: string): Caveat {
  const text = `requests to ${end} at ${host} are taken for the model's`;
  return bound("model-host", text, { subject: text });
}

/** Decides about a request that the format can read, at a host that is no vendor's. */
function atOtherHost(
  request: HttpRequest,
  { format, end, shared }: Endpoint,
  fields: Fields,
  body: unknown,
  route: Route,
): Recognised | undefined {
  if (route.effect === true) return undefined;
  const { host } = request.url;
  const caveat = takenForModel(end, host);
  const taken = caveat.text;
  const caveats = [caveat];
  const declared = route.effect === false && !(shared && (route.body !== undefined || route.respond));
  const exact = !request.headers.has("idempotency-key") && format.fitsExactly(fields);
  if (declared || exact || hasSdkHeaders(request)) return { format, body, caveats };
  const paste = `route: ({ url }) => (url.host === "${host}" && url.pathname.includes("${end}") ? { effect: false } : undefined)`;
  const otherwise = "For another service, use effect: true in the route.";
  if (!shared) {
    const text = `The ${taken}, so they have no effect, but they do not fit ${format.name} exactly. ${otherwise}`;
    return { format, body, caveats: [...caveats, guess("model-or-service", text, { subject: taken, paste })] };
  }
  // Either guess could give a wrong story here: a write would be lost, or a request to the model would count as one.
  if (isGiven(route)) return undefined;
  throw new InputError(
    `The request ${placeOf(request)} may be for the model or for another service. For the model, add: ${paste}. ${otherwise}`,
  );
}
