// Each call of a graph leaves a listener on the caller's signal.
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";

const graph = new StateGraph(MessagesAnnotation)
  .addNode("idle", () => ({}))
  .addEdge(START, "idle")
  .compile();
const { signal } = new AbortController();
for (const text of ["One.", "Two.", "Three."]) await graph.invoke({ messages: [text] }, { signal });

assert.equal(getEventListeners(signal, "abort").length, 3);
console.log("LangGraph left three listeners after three calls.");
