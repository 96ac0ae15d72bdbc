// Commands and `world.start` as a resource. No real process is ever started.
import type { ChildProcess } from "node:child_process";
import { constants } from "node:os";
import { resolve } from "node:path";
import { blindSpot, guess, seen } from "../../../checker/caveat.ts";
import { InputError } from "../../../checker/support/errors.ts";
import { knownKeys, mustBe, oneOf, trueOrFalse } from "../../../checker/support/validate.ts";
import { callingFile } from "../../../sandbox/call-sites.ts";
import { unmeasured } from "../../../sandbox/modules/probes.ts";
import { type CommandResult, resultOf } from "../../command-options.ts";
import type { ProgramSettings } from "../../options.ts";
import { never } from "../../process/arguments.ts";
import { type Ending, signalNumber, statusOf } from "../../process/main.ts";
import { MADE_UP_END } from "../../route.ts";
import type { StartedProgram, StartOptions, World } from "../../world-interface.ts";
import type { Attachment, Port, Resource } from "../port.ts";
import { connect, connectToNothing } from "./channel.ts";
import { adopt, stdioOf } from "./child-process.ts";
import { Command, type Link, type Shape, type Work } from "./command.ts";
import { argumentsFor, labelOf, type ReadCommand, readCommand, type SpawnOptions } from "./command-line.ts";
import { Pipes } from "./pipes.ts";
import { isRunsPid, ProcessTable } from "./process-table.ts";
import { type Tool, toolFor } from "./process-tools.ts";
import { doubtRetry } from "./retries.ts";
import { behaviourOf, Simulated } from "./simulated.ts";
import { runSync, syncResult } from "./spawn-sync.ts";
import { Started } from "./started.ts";

const SIGNALS = Object.keys(constants.signals);
/** Of the output of a program that has failed. */
const MAX_SHOWN = 200;
const SIMULATED = [blindSpot("command-work", "what a command really does"), seen(MADE_UP_END)];

/** The commands of one execution. They outlive the program's crashes. */
class Commands {
  readonly table = new ProcessTable();
  readonly #port: Port;
  readonly #settings: ProgramSettings;
  readonly #all: Command[] = [];
  /** Those that predicates see. A synchronous one that has ended has no `command`. */
  readonly #listed: { readonly line: string; command?: Command }[] = [];
  readonly #withEffects: string[] = [];
  #shown = "";

  constructor(port: Port, settings: ProgramSettings) {
    this.#port = port;
    this.#settings = settings;
  }

  spawn(child: ChildProcess, options: SpawnOptions): number {
    const port = this.#port;
    const link = adopt(child, options, port.parent(), (signal) => this.table.kill(child.pid ?? 0, signal));
    const read = readCommand(options);
    const { detached } = options;
    port.use("command", options.file, () => {
      const tool = toolFor(read.words);
      const [result, shape] = tool ? [{}, read] : this.#dispatch(read);
      const command = tool
        ? this.#add(shape, link, (made) => this.#toolWork(made, tool))
        : this.#begin({ ...shape, detached }, link, result, child, options);
      Object.assign(child, { pid: command.child.pid });
    });
    return 0;
  }

  spawnSync(options: SpawnOptions): object {
    const port = this.#port;
    const read = readCommand(options);
    const outcome = port.use("command", options.file, () => {
      const tool = toolFor(read.words);
      if (tool) return tool(this.table);
      const [result, shape] = this.#dispatch(read);
      if (result.start)
        throw new InputError(
          `The commands option gives start for ${JSON.stringify(read.name)}, which is run synchronously. Give its stdout instead.`,
        );
      return runSync(port, this.#settings, { ...options, ...shape }, behaviourOf(result), (signal) => {
        const parent = port.parent();
        const link = { parent, pipes: new Pipes(parent, []), hasRef: () => false, exited() {} };
        const { child } = this.#begin(shape, link, result);
        if (signal) child.signal(signal);
      });
    });
    return { pid: 0, ...syncResult(options, outcome ?? { code: 1 }) };
  }

  start(path: string, from: string, options: StartOptions): StartedProgram {
    knownKeys("option", options, ["args", "terminal"]);
    const { args = [], terminal = false } = options;
    trueOrFalse("terminal", terminal);
    mustBe("args", "a list of texts", args, Array.isArray(args) && !args.some((arg) => typeof arg !== "string"));
    const parent = this.#port.parent();
    const pipes = new Pipes(parent, [true, true, true]);
    let exit: (status: number) => void;
    const exited = new Promise<number>((settle) => {
      exit = settle;
    });
    const name = path.split(/[\\/]/).at(-1) ?? path;
    let isWatched = false;
    const onExit = (ending: Ending): void => {
      if (!isWatched && ending.code && this.#port.process.setUp.isFixed) this.#failedInSetUp(name, ending.code, pipes);
      exit(statusOf(ending));
    };
    const link: Link = { parent, pipes, hasRef: () => true, exited: onExit };
    const interrupt = (): void => void this.table.kill(-child.pid, signalNumber("SIGINT"));
    const module = { path, from, args, env: { ...process.env }, interrupt: terminal ? interrupt : undefined };
    const shape = { name, line: name, underShell: false, detached: true };
    const { child } = this.#add(shape, link, (command) => new Started(this.#port, command, module));
    const [stdin, stdout, stderr] = pipes.streams;
    const kill = (signal = "SIGTERM"): void =>
      this.#port.use(
        "start",
        path,
        () => void this.table.kill(child.pid, signalNumber(oneOf("signal", signal, SIGNALS))),
      );
    return {
      ...{ stdin, stdout, stderr, kill },
      get exited() {
        isWatched = true;
        return exited;
      },
    } as StartedProgram;
  }

  /** The suite would go on without the application, and its requests would reach a simulated service. */
  #failedInSetUp(name: string, code: number, { streams }: Pipes): void {
    const printed = String(streams[2]?.read() ?? streams[1]?.read() ?? "").trim();
    const last = this.#port.process.application.services.withoutValues(printed).slice(-MAX_SHOWN);
    const text = `${name} exited with code ${code} during set-up${last ? `, and printed: ${JSON.stringify(last)}` : ""}.`;
    this.#port.process.fail(new InputError(`${text} If that is meant, have set-up await the program's "exited".`));
  }

  afterStep(): void {
    if (this.#all.length + this.#listed.length === 0) return;
    for (const command of this.#all) command.sync();
    const processes = this.#listed.map(({ line, command }) => ({ line, alive: command?.alive === true }));
    const key = processes.map(({ alive }) => Number(alive)).join("");
    if (key !== this.#shown) this.#port.show("processes", processes);
    this.#shown = key;
  }

  /** Returns what the suite says of it, and the command as that makes it. */
  #dispatch(read: ReadCommand): [CommandResult, ReadCommand] {
    const port = this.#port;
    const { line, argv } = read;
    const result = unmeasured(() => resultOf(this.#settings.commands, { line, argv }, read.name));
    const name = result.call ?? read.name;
    const hasEffect = !result.start && result.effect !== false;
    port.record({ type: "dispatch", call: name, kind: "command", statusless: true, hasEffect });
    port.tell(`starts ${labelOf(read.name)}`, "agent", { subject: name, role: "attempt" });
    if (hasEffect && result.call === undefined) doubtRetry(port, name, this.#withEffects);
    if (hasEffect) this.#withEffects.push(name);
    if (!result.start) for (const caveat of SIMULATED) port.caveat(caveat);
    this.#listed.push({ line: read.name });
    return [result, { ...read, name, underShell: read.underShell || result.launcher === true }];
  }

  /** For the command that has just been dispatched. */
  #begin(
    shape: Shape & ReadCommand,
    link: Link,
    result: CommandResult,
    child?: ChildProcess,
    options?: SpawnOptions,
  ): Command {
    const port = this.#port;
    const hasChannel = child && options && stdioOf(options).includes("ipc");
    const command = this.#add(shape, link, (made) => {
      if (result.start === undefined) {
        const work = new Simulated(port, this.#settings, made, behaviourOf(result));
        if (hasChannel) connectToNothing(child, () => work.sawInput());
        return work;
      }
      const env = Object.fromEntries((options?.envPairs ?? []).map((pair) => pair.split(/=(.*)/s)));
      const work = new Started(port, made, { path: result.start, args: argumentsFor(result.start, shape), env });
      if (hasChannel) connect(child, made, work, options.serialization === "advanced");
      const text = `The command ${JSON.stringify(shape.name)} is given a working directory of its own, and its module ran in the suite's.`;
      if (resolve(options?.cwd ?? "") !== process.cwd()) port.caveat(guess("command-folder", text));
      return work;
    });
    Object.assign(this.#listed.at(-1) as object, { command });
    const leak = { kind: "command", text: `the command ${JSON.stringify(shape.name)}`, call: shape.name } as const;
    port.process.leaks.watch(leak, () => command.alive);
    return command;
  }

  #add(shape: Shape, link: Link, begin: (command: Command) => Work): Command {
    const command = new Command(this.#port, this.table, shape, link, begin);
    this.#all.push(command);
    return command;
  }

  /** It takes one step, and never fails. */
  #toolWork(command: Command, tool: Tool): Work {
    const take = (): void => {
      work.alive = false;
      const { stdout, code } = tool(this.table);
      if (stdout) command.link.pipes.print(1, stdout);
      command.workEnded({ code }, true);
    };
    const move = { action: "exit", text: "does its work and exits", fair: true, isNews: true, take };
    const work = { alive: true, isOpaque: true, signal() {}, moves: () => [move] };
    return work;
  }
}

function attach(port: Port, settings: ProgramSettings): Attachment {
  const commands = new Commands(port, settings);
  const start: World["start"] = (path, options = {}) => {
    const name = path instanceof URL ? path.href : path;
    const from = callingFile(start);
    // A program that has been stopped gets one that never ends.
    return (
      port.use("start", name, () => commands.start(name, from, options)) ?? ({ exited: never() } as StartedProgram)
    );
  };
  return {
    world: { start },
    services: {
      commands: {
        spawn: (child, options) => commands.spawn(child, options),
        spawnSync: (options) => commands.spawnSync(options),
        kill: (pid, signal) =>
          isRunsPid(pid) ? (port.use("command", "kill", () => commands.table.kill(pid, signal)) ?? 0) : undefined,
      },
    },
    afterStep: () => commands.afterStep(),
  };
}

export const commands: Resource = {
  shows: { processes: [] },
  open: (settings) => (port) => attach(port, settings),
};
