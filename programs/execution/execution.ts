// One execution of a program: a new process, joined to the initial environment.
//
// Invariants:
// - Only requests and wakes pass between the two, and all of them pass through this class.
// - `environment` is replaced, never changed, and only here.
// - After a `failure`, nothing more is picked.
import { type Caveat, seen } from "../../checker/caveat.ts";
import type { Clause, Scene } from "../../checker/scene.ts";
import type { Step } from "../../checker/step.ts";
import type { InputError } from "../../checker/support/errors.ts";
import type { RealIoRecord } from "../../sandbox/real-io.ts";
import { describeMove, describePlacedCancel, inRun } from "../environment/describe.ts";
import { cancellable, enabledMoves, fairMove, hasWorkLeft } from "../environment/enabled.ts";
import { aMonthLater, blockedAt, submit, take } from "../environment/environment.ts";
import type { Rules } from "../environment/rules.ts";
import { type Cancel, type Environment, isFault, type Move } from "../environment/state.ts";
import type { Narration } from "../environment/transition.ts";
import type { Histories, History } from "../histories/history.ts";
import { Recorder } from "../histories/recorder.ts";
import { Process } from "../process/process.ts";
import type { Application, Supervisor } from "../process/supervisor.ts";
import type { Origin, ProcessRequest, Wake } from "../seam.ts";
import { ProgramCaveats } from "./caveats.ts";
import { KeyNames } from "./key-names.ts";
import { type Demand, type Driver, Picker } from "./picker.ts";
import { sceneOf } from "./scene.ts";
import { Watchdogs } from "./watchdogs.ts";

/** What the executions of a session share. */
export interface Program {
  readonly launch: (process: Process) => Application;
  readonly rules: Rules;
  readonly caveats: ProgramCaveats;
  readonly realIo: RealIoRecord;
  /** The columns of a story, which executions add to. */
  readonly lanes: string[];
  readonly histories: Histories;
  /** Shared by all the sessions of a program, since code that runs only once is seen only by the first. */
  readonly runsOnce: { reason?: string };
}

export interface ExecutionOptions {
  readonly narrate?: boolean;
  /** Whether to find `History.lines` where a history lacks them. */
  readonly notesLines?: boolean;
}

export class Execution implements Supervisor {
  readonly program: Program;
  readonly realIo: RealIoRecord;
  readonly picker: Picker;
  readonly recorder: Recorder;
  readonly process: Process;
  environment: Environment;
  /** Why the program cannot be checked. */
  failure: InputError | undefined;
  /** What has happened since the last pick, in an execution that is narrated. */
  narration: Narration | undefined;
  /** The step in which a narrated execution had its `failure`. */
  lastScene: Scene | undefined;
  /** Whether the rest of the run goes on in a fair order, with no more picks. */
  runningOn = false;
  /** The steps of the moves taken, each with whether the run had ended before it. Picked or not, all are here. */
  readonly taken: { readonly step: Step; readonly afterEnd: boolean }[] = [];
  readonly narrated: boolean;
  readonly #keys = new KeyNames();
  readonly #watchdogs = new Watchdogs();
  #caveats: ProgramCaveats;
  readonly #notesLines: boolean;
  #demands: readonly Demand[] = [];
  /** The cancel of an interrupted step, which is part of that step's reaction and not a wake of its own. */
  #placed: Cancel | undefined;
  /** Whether the step under way began after the run had ended, with work left. */
  #workLeft = false;
  #betweenSteps = false;

  constructor(
    program: Program,
    driver: Driver,
    root: History,
    { narrate = false, notesLines = false }: ExecutionOptions = {},
  ) {
    this.program = program;
    this.realIo = program.realIo;
    this.#caveats = program.caveats;
    this.#notesLines = notesLines;
    this.environment = program.rules.initial;
    this.picker = new Picker(program.rules, driver);
    this.recorder = new Recorder(program.rules, program.histories, root);
    this.narrated = narrate;
    this.process = new Process(this, program.launch);
  }

  /** Whether the process has nothing to run until a move wakes it. With real I/O under way, that is not known. */
  get atRest(): boolean {
    return this.#betweenSteps && this.realIo.uncontrolled === undefined;
  }

  get history(): History {
    return this.recorder.history;
  }

  /** Brings the environment up to date with a process whose step is over. */
  rest(): void {
    this.recorder.endOpening();
    this.process.reportChanges();
    this.#betweenSteps = true;
  }

  /** What can happen next. Call it between two steps. */
  moves(): readonly Move[] {
    this.rest();
    const moves = enabledMoves(this.program.rules, this.environment);
    this.#caveats.sawPoint(this.environment, moves);
    this.#workLeft = hasWorkLeft(this.environment, moves);
    return moves;
  }

  fairMove(turn: number): Move | undefined {
    this.process.reportChanges();
    return fairMove(this.program.rules, this.environment, turn);
  }

  pick(moves: readonly Move[]): Move | undefined {
    const move = this.picker.pick(moves, cancellable(this.environment, hasWorkLeft(this.environment, moves)));
    if (move && this.narrated) this.narration = describeMove(this.environment, move);
    return move;
  }

  /** If the move runs the program's code, returns a promise that resolves when this has nothing left to run. */
  take(move: Move): Promise<void> | undefined {
    const wakes = this.#advance(move);
    return move.wakes ? this.process.run(wakes, this.environment.clock.now) : undefined;
  }

  /** Takes the next step of `world.setup`, which is part of the step under way. Returns false if it has none. */
  takeSetUpStep(): Promise<void> | boolean {
    this.recorder.endOpening();
    const move = this.fairMove(0);
    if (move === undefined) return false;
    const { next, wakes } = take(this.program.rules, this.environment, move);
    this.environment = next;
    this.recorder.moved(wakes);
    return !move.wakes || this.process.run(this.#keys.reveal(wakes), next.clock.now);
  }

  /** Keeps the last step as it is now. What follows only winds the run down. */
  endStory(): void {
    this.process.reportChanges();
    if (this.narrated) this.lastScene = sceneOf(this.program.rules, this.environment, this.narration);
  }

  sawOverrun(): void {
    this.#caveats.sawOverrun(this.environment.faults);
  }

  passMonth(): void {
    this.environment = aMonthLater(this.environment);
  }

  /** Returns the variants of earlier steps that the process has shown an interest in since the last call. */
  takeDemands(): readonly Demand[] {
    const demands = this.#demands;
    if (demands.length > 0) this.#demands = [];
    return demands;
  }

  /** The cancel of an interrupted step, if it is to arrive now. */
  dueCancel(stepIsOver: boolean): Move | undefined {
    this.recorder.endOpening();
    if (this.picker.placeCancel() && this.narrated) this.narration = { lane: "agent", clauses: [], hops: [] };
    const placed = this.picker.takeCancel(stepIsOver);
    // A microtask that is about to run is work too.
    if (placed === undefined || this.process.setUp.isFixed) return undefined;
    if (!cancellable(this.environment, this.#workLeft || !stepIsOver)) return undefined;
    const { offset, cancel } = placed;
    this.narration?.clauses.push(describePlacedCancel(cancel, offset, this.narration));
    this.#placed = { ...cancel, withinStep: !stepIsOver };
    return this.#placed;
  }

  submit(made: ProcessRequest, origin?: Origin): readonly Wake[] {
    const request = this.#keys.hide(made);
    const { next, wakes } = submit(this.program.rules, this.environment, request, this.#told, origin);
    this.environment = next;
    this.recorder.requested(request, origin, wakes);
    if (request.type === "inspect") this.#demands = [...this.#demands, ...this.picker.variantsFor(request.wait)];
    const lane = request.type === "offer" && !this.process.setUp.isFixed && request.ways[0]?.step.actor;
    if (lane && !this.program.lanes.includes(lane)) this.program.lanes.push(lane);
    const ofTimer = origin?.run === undefined && this.#watchdogs.caveatOf(request);
    if (ofTimer) this.caveat(ofTimer);
    this.#caveats.sawRequest(request, next, origin?.run);
    return request.type === "choose" ? this.#choose(next.choices, origin) : wakes;
  }

  tell(clause: Clause, run?: string): void {
    this.#told?.clauses.push(inRun(clause, run));
  }

  blockedAt(place: string | undefined): void {
    this.environment = blockedAt(this.program.rules, this.environment, place);
  }

  readClock(now: number): void {
    this.recorder.readClock(now);
  }

  beforeMicrotask(): readonly Wake[] | undefined {
    const { recorder } = this;
    recorder.endOpening();
    if (recorder.watching) recorder.beforeMicrotask(this.process.cancel.couldTell());
    const cancel = this.picker.interrupted ? this.dueCancel(false) : undefined;
    this.picker.countMicrotask();
    return cancel && this.#advance(cancel);
  }

  ended(): void {
    this.picker.noteEnd();
  }

  fail(error: InputError): void {
    if (!this.picker.stopped) this.failure ??= error;
  }

  caveat(caveat: Caveat): void {
    this.#caveats.add(caveat);
  }

  /** A story has one line for all of set-up. */
  get #told(): Narration | undefined {
    return this.process.setUp.isFixed ? undefined : this.narration;
  }

  #advance(move: Move): readonly Wake[] {
    this.#betweenSteps = false;
    // What a run does beyond the bounds of a proof neither weakens that proof nor supports it.
    if (move.step.beyondBounds) this.#caveats = new ProgramCaveats(this.program.rules.settings);
    this.taken.push({ step: move.step, afterEnd: this.environment.ledger.ended });
    const { next, wakes } = take(this.program.rules, this.environment, move, this.narration);
    this.#watchdogs.sawWakes(wakes, this.environment);
    if (move.type === "cancel") this.caveat(seen("cancel"));
    this.environment = next;
    if (move === this.#placed) this.recorder.cancelled(move);
    else if (move.wakes) this.recorder.woke(wakes, next, this.picker.measuring, this.#notesLines);
    return this.#keys.reveal(wakes);
  }

  /** The process is in the middle of a step, so the choice has to be made at once. */
  #choose(moves: readonly Move[], origin: Origin | undefined): readonly Wake[] {
    const overrun = this.picker.stepsLeft <= 0;
    if (overrun && !this.runningOn) this.sawOverrun();
    const move =
      overrun || this.runningOn ? this.picker.pickInRotation(moves.filter((each) => !isFault(each))) : this.pick(moves);
    if (move && origin?.place) this.narration?.clauses.push({ text: "", place: origin.place });
    return this.#advance(move ?? (moves[0] as Move));
  }
}
