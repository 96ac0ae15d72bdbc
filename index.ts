export type { Call, Ledger } from "./models/ledger.ts";
export type { AgentModelOptions } from "./models/options.ts";
export { definePolicy, type Policy } from "./models/policy.ts";
export type { Status } from "./models/status.ts";
export type { View } from "./models/view.ts";
export { policies } from "./policies/all.ts";
export { properties } from "./properties/all.ts";
export { always, eventually, type Property, sometimes } from "./properties/define.ts";
export { type Suite, suite } from "./properties/suite.ts";
