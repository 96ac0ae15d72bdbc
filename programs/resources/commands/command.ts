// One command, from its start until its parent has heard the last of it. Its *work* is done by one process. Under a shell
// that is the parent's grandchild, and the shell is its child.
//
// Anything may change a command's state. `sync` then brings its offers up to date, once the step is over.
import { blindSpot } from "../../../checker/caveat.ts";
import { type Ending, isFatal, statusOf } from "../../process/main.ts";
import type { Parent } from "../../process/parent.ts";
import type { Cost, Way } from "../../seam.ts";
import type { Port } from "../port.ts";
import { labelOf } from "./command-line.ts";
import type { Pipes } from "./pipes.ts";
import type { Entry, ProcessTable } from "./process-table.ts";

/** A step that a command can take. With neither `fair` nor a cost, it may come and need not. */
export interface Move extends Cost, Pick<Way, "fair"> {
  readonly action: string;
  /** For a story: the words that follow the command's name. */
  readonly text: string;
  /** Set if it only tells the parent what has happened already. */
  readonly isNews?: boolean;
  take(): void;
}

/** The process that does a command's work. It calls `Command.workEnded` when it dies. */
export interface Work {
  readonly alive: boolean;
  /** Whether a parent that waits for it waits for the command as such, and not for what the command's own code does. */
  readonly isOpaque: boolean;
  /** The ways in which it could end at any moment, and so may have ended just ahead of a signal. */
  readonly due?: readonly Ending[];
  /** Set if its pipes can be slow. */
  readonly mayLag?: boolean;
  signal(name: string): void;
  moves(): Move[];
}

/** How a command is joined to its parent. */
export interface Link {
  readonly parent: Parent;
  readonly pipes: Pipes;
  /** Whether the child keeps its parent running. */
  hasRef(): boolean;
  exited(ending: Ending): void;
}

export interface Shape {
  readonly name: string;
  readonly line: string;
  readonly underShell: boolean;
  readonly background?: "piped" | "redirected" | undefined;
  readonly detached?: boolean | undefined;
}

/** An orphan's parent. */
const INIT = 1;

const LAUNCHER = blindSpot("launcher", "a command that leaves its work to a child, as npm does", {
  paste: "commands: () => ({ launcher: true })",
});

const asShell = (ending: Ending): Ending => ({ code: statusOf(ending) });

const wordsFor = ({ code, signal }: Ending): string => (signal ? `has died of ${signal}` : `exits with code ${code}`);

export class Command {
  readonly name: string;
  /** How a story shows it. */
  readonly label: string;
  readonly link: Link;
  readonly child: Entry;
  readonly workPid: number;
  /** Output and messages that are on their way to the parent. */
  readonly underWay: (() => void)[] = [];
  /** Set if the parent hears of the exit ahead of the pipes, as it can when it reaps several children at once. */
  lags = false;
  hasMoved = false;
  /** Whether the pipes stay open for as long as the work lives. */
  readonly holdsPipes: boolean;
  readonly #port: Port;
  readonly #work: Work;
  #shellIsAlive: boolean;
  /** The ways in which the child may have ended, until the parent has heard one. */
  #unheard: Ending[] = [];
  #steps: { readonly key: string; withdraw(): void } | undefined;
  #moves: readonly Move[] = [];
  #endWait: (() => void) | undefined;

  constructor(port: Port, table: ProcessTable, shape: Shape, link: Link, begin: (command: Command) => Work) {
    const { name, line, underShell, detached } = shape;
    const { parent } = link;
    this.#port = port;
    this.name = name;
    this.label = labelOf(name);
    this.link = link;
    this.#shellIsAlive = underShell && !shape.background;
    this.#unheard = shape.background ? [{ code: 0 }] : [];
    this.holdsPipes = shape.background !== "redirected";
    const work = { line, exists: () => this.#work.alive, signal: (signal: string) => this.#signalWork(signal) };
    const child = {
      line: underShell ? `sh -c ${line}` : line,
      parent: () => (parent.alive ? parent.pid : INIT),
      exists: () => this.#childIsAlive || (parent.alive && this.#unheard.length > 0),
      signal: underShell ? (signal: string) => this.#signalShell(signal) : work.signal,
    };
    this.child = table.add(child, detached ? undefined : parent.pid);
    const { pid } = this.child;
    this.workPid = underShell ? table.add({ ...work, parent: () => (this.#shellIsAlive ? pid : INIT) }, pid).pid : pid;
    this.#work = begin(this);
    parent.keepAlive(() => this.#isAwaited);
  }

  get alive(): boolean {
    return this.#work.alive;
  }

  get #childIsAlive(): boolean {
    return this.workPid === this.child.pid ? this.#work.alive : this.#shellIsAlive;
  }

  get #isAwaited(): boolean {
    const { parent, pipes } = this.link;
    return (
      parent.alive &&
      ((this.link.hasRef() && this.child.exists()) || pipes.areClosing || pipes.open.some(({ hasRef }) => hasRef))
    );
  }

  /** With `inOwnStep`, the parent hears of it in the same step. */
  workEnded(ending: Ending, inOwnStep: boolean): void {
    const isChild = this.workPid === this.child.pid;
    const childDies = isChild || this.#shellIsAlive;
    const endings = [ending, ...(inOwnStep ? [] : (this.#work.due ?? []))];
    if (childDies) this.#unheard = isChild ? endings : endings.map(asShell);
    this.#shellIsAlive = false;
    if (inOwnStep && childDies) this.#tellExit(this.#unheard[0] as Ending);
    else if (inOwnStep && this.#unheard.length === 0 && !this.lags) this.#close();
  }

  /** Hands the parent all that is on its way. */
  deliver(): void {
    for (const arrive of this.underWay.splice(0)) arrive();
  }

  sync(): void {
    const { parent } = this.link;
    this.#moves = [...this.#news(), ...(this.#work.alive ? this.#work.moves() : []), ...this.#lag()];
    const key = this.#moves.map(({ action }) => action).join();
    if (key !== (this.#steps?.key ?? "")) {
      this.#steps?.withdraw();
      this.#steps = key === "" ? undefined : { key, withdraw: parent.outside(() => this.#offer()) };
    }
    if (!this.#work.alive || !this.#work.isOpaque || !this.#isAwaited) this.#stopWaiting();
    else {
      const awaited = { kind: "command", text: `the command ${JSON.stringify(this.name)}`, call: this.name } as const;
      this.#endWait ??= parent.outside(() => this.#port.offer({ ways: [], awaited }, () => {}));
    }
  }

  #stopWaiting(): void {
    this.#endWait?.();
    this.#endWait = undefined;
  }

  #offer(): () => void {
    const moves = this.#moves;
    const ways = moves.map(({ action, fair, fault, free }) => ({
      step: { actor: "command", action, call: this.name },
      ...{ fair, fault, free },
    }));
    const brief = moves.some(({ isNews }) => isNews) || undefined;
    return this.#port.offer(
      { ways, brief, lasting: true },
      ({ answer }) => {
        this.#steps = undefined;
        this.hasMoved = true;
        this.#moves.find(({ action }) => action === answer)?.take();
      },
      { story: () => ({ texts: moves.map(({ text }) => `${this.label} ${text}`) }) },
    );
  }

  /** It is a fault, so that it does not double a proof for each command. */
  #lag(): Move[] {
    if (this.hasMoved || !this.#work.mayLag || this.link.pipes.open.length === 0) return [];
    const take = (): void => {
      this.lags = true;
    };
    return [{ action: "lag", text: "has slow pipes", fault: "error", free: true, take }];
  }

  #news(): Move[] {
    const { parent, pipes } = this.link;
    if (!parent.alive) return [];
    const subject = this.workPid === this.child.pid ? "" : "has a shell that ";
    const exits = this.#unheard.map((ending, index) => ({
      action: index === 0 ? "report-exit" : `report-exit-${ending.signal ?? ending.code}`,
      text: subject + wordsFor(ending),
      ...{ fair: index === 0, isNews: true, take: () => this.#tellExit(ending) },
    }));
    const isOver = exits.length === 0 && !this.#work.alive;
    const end = (): void => {
      this.deliver();
      pipes.end(true);
    };
    const others = [
      isOver &&
        (pipes.open.length > 0 || pipes.areClosing) && {
          action: "close",
          text: "has its pipes close",
          fair: true,
          isNews: true,
          take: () => this.#close(),
        },
      isOver && this.lags && pipes.open.length > 0 && { action: "end-output", text: "has its output end", take: end },
      this.lags &&
        this.underWay.length > 0 && { action: "print", text: "has its output arrive", take: () => this.deliver() },
    ];
    return [...exits, ...others.filter((move) => move !== false)];
  }

  #close(): void {
    this.deliver();
    this.link.pipes.close();
  }

  #tellExit(ending: Ending): void {
    this.#unheard = [];
    if (!this.holdsPipes || (!this.#work.alive && !this.lags)) this.#close();
    // The streams tell of their ends in the next tick, and as a rule ahead of the exit.
    this.link.parent.inside(() => process.nextTick(() => this.link.exited(ending)));
  }

  #signalWork(signal: string): void {
    if (!this.#work.alive) return;
    this.#port.tell(`sends ${signal} to ${this.label}`, "agent");
    // The wait begins anew, so one that follows the cancel no longer counts against `stops-promptly`.
    if (isFatal(signal)) this.#stopWaiting();
    if (this.#work.isOpaque && this.workPid === this.child.pid && this.child.group !== this.child.pid)
      this.#port.caveat(LAUNCHER);
    this.#work.signal(signal);
  }

  #signalShell(signal: string): void {
    if (!isFatal(signal)) return;
    this.#port.tell(`sends ${signal} to the shell of ${this.label}`, "agent");
    const { due = [] } = this.#work;
    // If its work has just died, the shell may or may not have exited by now.
    if (this.#shellIsAlive) this.#unheard = [{ signal }, ...due.map(asShell)];
    else if (this.#unheard[0]?.signal === undefined) this.#unheard.unshift({ signal });
    this.#shellIsAlive = false;
  }
}
