// The requests about what OpenAI keeps: responses and conversations. None of them starts work, so none is a dispatch.
import type { HttpRequest, Route } from "../../../route.ts";
import type { ModelCall } from "../../http/model-interface.ts";
import type { Port } from "../../port.ts";
import type { Stored } from "../formats/response-items.ts";
import { hasVendorSign, isAtVendor, isGiven, pathOf, takenForModel } from "../recognise.ts";
import { askConversation } from "./conversations.ts";
import { askResponse } from "./stored-responses.ts";

const PATH = /\/(responses|conversations)(?:\/([^/]+)(?:\/(cancel|input_items|items)(?:\/([^/]+))?)?)?$/;

/** Returns undefined for any other request. An ID that the model knows is the model's on any host, unless a route answers it. */
export function askStore(
  request: HttpRequest,
  routeOf: () => Route,
  port: Port,
  stored: Stored,
): ModelCall | undefined {
  const [, collection, id, part, itemId] = PATH.exec(pathOf(request.url)) ?? [];
  if (collection === undefined || port.process.application.asFormat1) return undefined;
  const isKnown = stored.has(id ?? "");
  if (!isKnown && !hasVendorSign(request)) return undefined;
  const target = { request, stored, id, part, itemId };
  const asked = collection === "responses" ? askResponse(target) : askConversation(target);
  if (asked === undefined) return undefined;
  const route = routeOf();
  if (isKnown ? route.body !== undefined || route.respond : isGiven(route)) return undefined;
  if (!isAtVendor(request)) port.caveat(takenForModel(`/${collection}`, request.url.host));
  const respond = (action: string): Response => {
    const response = asked.respond(action);
    if (!response.ok) port.faults.sawBadAnswer(false);
    return response;
  };
  return { ways: [], ...asked, isDispatch: false, respond };
}
