// The work of a command that does not run. It prints, commits its effect and exits, in that order and in a step each.
import { guess, seen } from "../../../checker/caveat.ts";
import type { CommandResult } from "../../command-options.ts";
import { costOf } from "../../fault-levels.ts";
import type { ProgramSettings } from "../../options.ts";
import { type Ending, isFatal } from "../../process/main.ts";
import { MADE_UP } from "../../route.ts";
import type { Port } from "../port.ts";
import type { Command, Move, Work } from "./command.ts";

export const FAILURE = { code: 1 };

/** A result with its defaults filled in. */
export interface Behaviour extends Required<Omit<CommandResult, "start" | "call" | "launcher">> {
  readonly isMadeUp: boolean;
}

export function behaviourOf({ stdout, stderr, code, effect = true }: CommandResult): Behaviour {
  const isMadeUp = (stdout ?? stderr ?? code) === undefined;
  return { stdout: stdout ?? (isMadeUp ? "ok\n" : ""), stderr: stderr ?? "", code: code ?? 0, effect, isMadeUp };
}

export class Simulated implements Work {
  alive = true;
  readonly isOpaque = true;
  readonly mayLag = true;
  readonly #port: Port;
  readonly #settings: ProgramSettings;
  readonly #command: Command;
  readonly #behaviour: Behaviour;
  #hasEffectLeft: boolean;
  /** The signal that is to end it. */
  #signal: string | undefined;

  constructor(port: Port, settings: ProgramSettings, command: Command, behaviour: Behaviour) {
    this.#port = port;
    this.#settings = settings;
    this.#command = command;
    this.#behaviour = behaviour;
    this.#hasEffectLeft = behaviour.effect;
    this.#print(1, behaviour.stdout);
    this.#print(2, behaviour.stderr);
    command.link.pipes.onInput = (chunk) => chunk && this.sawInput();
  }

  get due(): Ending[] {
    const [{ code }, signal] = [this.#behaviour, this.#signal];
    return [...(signal ? [{ signal }] : []), ...(this.#hasEffectLeft || this.#hasOutputLeft ? [] : [{ code }])];
  }

  get #hasOutputLeft(): boolean {
    const { underWay, lags, link } = this.#command;
    return underWay.length > 0 && !lags && link.pipes.open.length > 0;
  }

  /** Input that comes with the start is part of the command. Later input may be more work, as for a shell that stays open. */
  sawInput(): void {
    if (!this.#command.hasMoved) return;
    const text = `The program sends input to the command ${JSON.stringify(this.#command.name)} as it runs, and what that does is not known. If the command is a Node program, run it with the commands option.`;
    this.#port.caveat(guess("command-input", text, { paste: 'commands: () => ({ start: "./its-module.ts" })' }));
  }

  signal(signal: string): void {
    if (signal === "SIGKILL") this.#end({ signal }, false);
    else if (isFatal(signal)) this.#signal ??= signal;
  }

  moves(): Move[] {
    const signal = this.#signal;
    // A failure spends the budget of `error`, and an ignored signal that of `decline`.
    const [failure, refusal] = [costOf(this.#settings, "error"), costOf(this.#settings, "decline")];
    const when = this.#behaviour.effect ? ` ${this.#hasEffectLeft ? "before" : "after"} its effect` : "";
    const ignore = (): void => {
      this.#signal = undefined;
    };
    const moves: (Move | false | undefined | "")[] = [
      signal && { action: "die", text: `dies of ${signal}`, fair: true, take: () => this.#end({ signal }, true) },
      { ...this.#next(), fair: true },
      failure && { action: "fail", text: `fails${when}`, ...failure, take: () => this.#fail() },
      signal && refusal && { action: "ignore", text: `ignores ${signal}`, ...refusal, take: ignore },
    ];
    return moves.filter((move) => typeof move === "object");
  }

  #next(): Move {
    const command = this.#command;
    const { code } = this.#behaviour;
    if (this.#hasOutputLeft) return { action: "print", text: "prints", take: () => command.deliver() };
    if (!this.#hasEffectLeft)
      return { action: "exit", text: `exits with code ${code}`, take: () => this.#end({ code }, true) };
    const take = (): void => {
      this.#hasEffectLeft = false;
      this.#port.commit(command.name);
    };
    return { action: "commit", text: "takes effect", take };
  }

  #print(fd: number, output: string | Uint8Array): void {
    const { pipes } = this.#command.link;
    if (output.length === 0 || !pipes.streams[fd] || !this.#command.holdsPipes) return;
    this.#command.underWay.push(() => {
      if (this.#behaviour.isMadeUp && fd === 1 && pipes.streams[fd]?.isRead) this.#port.caveat(seen(MADE_UP));
      pipes.print(fd, output);
    });
  }

  #fail(): void {
    if (!this.#command.lags) this.#command.underWay.length = 0;
    this.#print(2, "The command failed.\n");
    this.#end({ code: FAILURE.code }, true);
  }

  #end(ending: Ending, inOwnStep: boolean): void {
    const command = this.#command;
    const isUnprinted = ending.signal !== undefined && !command.lags;
    this.alive = false;
    if (isUnprinted && inOwnStep) command.underWay.length = 0;
    command.workEnded(ending, inOwnStep);
    if (isUnprinted) command.underWay.length = 0;
  }
}
