import type { World } from "stopcheck";
import { type ModelOptions, type Reply, type TrackCallOptions, trackCall } from "stopcheck/ai";
import { z } from "zod";

/** What a scripted model asks for, and how it and the tools take an abort. A real client asks the program's `model`. */
export interface Task {
  readonly replies: readonly Reply[];
  readonly model?: ModelOptions;
  readonly tools?: Pick<TrackCallOptions, "onAbort">;
  /** Whether each thread keeps its messages for its next turn, in the way that the framework provides. */
  readonly remembers?: boolean;
}

/** One message from a user. */
export interface Turn {
  readonly thread: string;
  readonly text: string;
  readonly signal: AbortSignal;
}

/** Runs the framework's ordinary loop for one turn. */
export type Ask = (turn: Turn) => Promise<unknown>;

/** Builds an agent. All its turns share its client, its tools and its store. */
export type Agent = (world: World, task: Task) => Ask;

export const toolNames = ["charge", "email"] as const;
export const noInput = z.object({});

/** The turn that the cancel is meant for. */
export const firstTurn = ({ signal }: World): Turn => ({
  thread: "order-7",
  text: "Charge the order and tell the customer.",
  signal,
});

/** The body of every tool. It passes on the signal that the framework gives it. */
export const work = (world: World, task: Task, name: string, signal: AbortSignal | null | undefined): Promise<string> =>
  trackCall(world, name, { ...task.tools, signal: signal ?? undefined });

/** A value for each of the tools, by name. */
export const byToolName = <T>(make: (name: string) => T): Record<string, T> =>
  Object.fromEntries(toolNames.map((name) => [name, make(name)]));
