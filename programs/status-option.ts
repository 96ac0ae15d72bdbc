import type { Status } from "../models/status.ts";
import type { View } from "../models/view.ts";

/** The ledger is left out: it changes in steps that the program does not hear of. */
export type StatusView = Pick<View, "tables" | "files" | "processes" | "marks">;

/** Gives the status of each operation, by its ID in the ledger. `undefined` says nothing. */
export type StatusOf = (view: StatusView) => Readonly<Record<string, Status | undefined>> | undefined;
