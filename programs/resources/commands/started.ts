// The work of a command that is one of the user's modules, and of `world.start`.
//
// What its parent sends it arrives within the same step, as between an agent and its tools. Otherwise no server could keep
// from acting after a cancel that is still in the pipe. What it sends back arrives in a step of its own.
import { bound } from "../../../checker/caveat.ts";
import type { Main } from "../../process/main.ts";
import type { Port } from "../port.ts";
import type { Command, Move, Work } from "./command.ts";
import { type Pipe, readablePipe, writablePipe } from "./pipes.ts";
import { asTerminal } from "./terminal.ts";

export interface Module {
  readonly path: string;
  /** The file that `path` starts from. By default it is the suite's. */
  readonly from?: string;
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  /** Set if it runs at a terminal: sends SIGINT to its process group. */
  readonly interrupt?: (() => void) | undefined;
}

export class Started implements Work {
  readonly isOpaque = false;
  readonly main: Main;
  readonly #command: Command;
  readonly #stdin = Object.assign(readablePipe(), { fd: 0 });
  #inputHasEnded = false;

  constructor(port: Port, command: Command, { path, from, args, env, interrupt }: Module) {
    const { parent, pipes } = command.link;
    const stdin = this.#stdin;
    this.#command = command;
    const members = { stdin, stdout: this.#output(1), stderr: this.#output(2) };
    const typed = interrupt && asTerminal(stdin, [members.stdout, members.stderr], interrupt);
    this.main = parent.outside(() => parent.start(path, from, args, { pid: command.workPid, env, members }));
    this.main.onEnd.add((ending) => command.workEnded(ending, false));
    const isReading = (): boolean => stdin.readableFlowing === true || stdin.listenerCount("readable") > 0;
    this.main.holds.add(() => stdin.hasRef && stdin.readable && isReading());
    pipes.onInput = (chunk) => this.#input(chunk && typed ? typed(chunk) : chunk);
    if (!pipes.streams[0]) this.#input(null);
    port.caveat(bound("pipes", "a started module gets its input and signals within the step that sends them"));
  }

  get alive(): boolean {
    return this.main.alive;
  }

  signal(name: string): void {
    // A handler never runs within the call that sends its signal.
    if (name === "SIGKILL") this.main.signal(name);
    else this.soon(() => this.main.signal(name));
  }

  /** Runs its code later in this step. */
  soon(action: () => void): void {
    this.main.run(() => process.nextTick(() => this.main.run(action)));
  }

  moves(): Move[] {
    const { underWay, link } = this.#command;
    const move = (action: string, text: string, take: () => void): Move[] => [
      { action, text, take, fair: true, isNews: true },
    ];
    if (underWay.length > 0 && link.parent.alive)
      return move("print", "has its output arrive", () => this.#command.deliver());
    if (!link.parent.alive && !this.#inputHasEnded)
      return move("end-input", "finds its input closed", () => this.#input(null));
    return this.main.isBusy ? [] : move("finish", "has nothing left to do", () => this.main.finish());
  }

  #input(chunk: Buffer | null): void {
    if (!this.#inputHasEnded) this.soon(() => this.#stdin.push(chunk));
    this.#inputHasEnded ||= chunk === null;
  }

  #output(fd: number): Pipe {
    const { underWay, link } = this.#command;
    const take = (chunk: Buffer | null): void => {
      const stream = link.pipes.streams[fd];
      if (chunk === null || !stream || !this.alive) return;
      // Output that nobody is reading yet only waits in the pipe, and needs no step.
      if (stream.isRead || underWay.length > 0) underWay.push(() => link.pipes.print(fd, chunk));
      else link.pipes.print(fd, chunk);
    };
    return Object.assign(writablePipe(take), { fd });
  }
}
