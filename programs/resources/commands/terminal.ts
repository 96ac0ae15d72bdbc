// Makes the pipes of a started module look like a terminal, as far as `readline` and its kin ask. It does not echo or edit lines.
import { WriteStream } from "node:tty";
import type { Pipe } from "./pipes.ts";

const CTRL_C = "\x03";

const { clearLine, clearScreenDown, cursorTo, getColorDepth, getWindowSize, hasColors, moveCursor } =
  WriteStream.prototype;
const SCREEN = {
  ...{ isTTY: true, columns: 80, rows: 24 },
  ...{ clearLine, clearScreenDown, cursorTo, getColorDepth, getWindowSize, hasColors, moveCursor },
};

/**
 * Returns the function that takes what is typed, and gives the part of it that the program can read.
 * Ctrl-C is a key like any other in raw mode. Otherwise it calls `interrupt`, and discards what came before it.
 */
export function asTerminal(stdin: Pipe, outputs: readonly Pipe[], interrupt: () => void): (typed: Buffer) => Buffer {
  for (const output of outputs) Object.assign(output, SCREEN);
  const setRawMode = (mode: unknown): Pipe => Object.assign(stdin, { isRaw: Boolean(mode) });
  const keyboard = Object.assign(stdin, { isTTY: true, isRaw: false, setRawMode });
  return (typed) => {
    const end = keyboard.isRaw ? 0 : typed.lastIndexOf(CTRL_C) + 1;
    if (end > 0) interrupt();
    return typed.subarray(end);
  };
}
