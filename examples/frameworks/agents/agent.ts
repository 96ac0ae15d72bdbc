import type { World } from "stopcheck";
import type { ModelOptions, Reply, TrackCallOptions } from "stopcheck/ai";
import { z } from "zod";

/** What the model asks for, and how the model and the tools take an abort. */
export interface Task {
  readonly replies: readonly Reply[];
  readonly model?: ModelOptions;
  readonly tools?: Pick<TrackCallOptions, "onAbort">;
}

/** A framework's ordinary loop, given the run's signal and nothing else. */
export type Agent = (world: World, task: Task) => Promise<void>;

export const toolNames = ["charge", "email"] as const;
export const noInput = z.object({});
export const prompt = "Charge the order and tell the customer.";
