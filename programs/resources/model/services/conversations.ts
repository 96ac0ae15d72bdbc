// OpenAI's conversations and their items. One from before the run starts with no item that can be listed.
import { CREATED } from "../formats/reply.ts";
import { conversationAt, type Item, item, type Kept, listed, resolved } from "../formats/response-items.ts";
import { fieldsIn } from "../recognise.ts";
import { isRecord } from "../records.ts";
import { type Asked, listOf, notFound, pageOf, refusal, type Target } from "./target.ts";

const shown = (id: string, { metadata = {} }: Kept): Response =>
  Response.json({ id, object: "conversation", created_at: CREATED, metadata });

/** Adds the request's items and metadata. Returns the items, or undefined if they are malformed. */
function update(conversation: Kept, { request, stored }: Target): Item[] | undefined {
  const { items, metadata } = fieldsIn(request.body, "") ?? {};
  const { data } = item()
    .array()
    .safeParse(items ?? []);
  if (data === undefined) return undefined;
  const added = listed(resolved(data, stored), stored);
  conversation.items = [...conversation.items, ...added];
  if (isRecord(metadata)) conversation.metadata = metadata;
  return added;
}

function respond(target: Target): Response {
  const { request, stored, part, itemId } = target;
  const id = target.id ?? `conv_scripted_${stored.size + 1}`;
  if (target.id === undefined) stored.set(id, { items: [] });
  const conversation = conversationAt(id, stored);
  if (conversation.isGone) return notFound();
  if (request.method === "POST") {
    const added = update(conversation, target);
    if (added === undefined) return refusal(400, "The items must be a list of objects.");
    return part ? listOf(added) : shown(id, conversation);
  }
  if (itemId !== undefined) {
    const found = conversation.items.find((one) => one.id === itemId);
    if (found === undefined) return notFound();
    if (request.method === "GET") return Response.json(found);
    conversation.items = conversation.items.filter((one) => one !== found);
    return shown(id, conversation);
  }
  if (request.method === "GET")
    return part ? pageOf(conversation.items, request.url.searchParams) : shown(id, conversation);
  conversation.isGone = true;
  return Response.json({ id, object: "conversation.deleted", deleted: true });
}

function methodsAt({ id, part, itemId }: Target): string[] {
  if (id === undefined) return ["POST"];
  if (part === undefined) return ["GET", "POST", "DELETE"];
  return part === "items" ? ["GET", itemId === undefined ? "POST" : "DELETE"] : [];
}

export function askConversation(target: Target): Asked | undefined {
  if (!methodsAt(target).includes(target.request.method)) return undefined;
  return { call: target.part ? "model items" : "model conversation", respond: () => respond(target) };
}
