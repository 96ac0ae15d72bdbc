#!/usr/bin/env node
import { CommanderError } from "commander";
import { InputError, isInputError, messageOf } from "../checker/errors.ts";
import { printableLines } from "../report/terminal.ts";
import { createProgram } from "./program.ts";

function complain(error: unknown): void {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
  if (error instanceof CommanderError) return;
  const hint = isInputError(error) ? "" : " (set STOPCHECK_DEBUG=1 for the stack trace)";
  process.stderr.write(`error: ${printableLines(messageOf(error))}${hint}\n`);
  if (process.env.STOPCHECK_DEBUG) console.error(error);
}

/** Exits once the output is written, even if a user's module left a timer or a socket open. */
function leave(): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}

// A reader that has seen enough, such as `head`, changes neither the files written nor the exit code.
process.stdout.once("error", (error: NodeJS.ErrnoException) => error.code === "EPIPE" || complain(error));
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
process.on("uncaughtException", (error) => {
  complain(error);
  leave();
});

// Only a promise that can never settle gets here, and Node would call that a success.
process.once("beforeExit", () => complain(new InputError("Some code is waiting for something that can never happen.")));

const args = process.argv.slice(2);
createProgram(args)
  .then((program) => program.parseAsync(args, { from: "user" }))
  .catch(complain)
  .finally(leave);
