export { trackTools } from "./mcp-tools.ts";
export { type TransportOptions, transportPair } from "./mcp-transport.ts";
export { type Operation, type TrackCallOptions, type TrackOptions, trackCall } from "./tracking.ts";
