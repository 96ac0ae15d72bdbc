const [BEATS, PHASE, STOP, DEPTH, LENGTH] = [0, 1, 2, 3, 4];
const HEADER_BYTES = 20;
const TRAIL_BYTES = 16 * 1024;
const phases = ["queued", "loading", "running"] as const;

/** The memory that a task shares with the main thread, which can read it even while the task is stuck in a loop. */
export class Pulse {
  readonly buffer: SharedArrayBuffer;
  readonly #cells: Int32Array;
  readonly #trail: Buffer;

  constructor(buffer = new SharedArrayBuffer(HEADER_BYTES + TRAIL_BYTES)) {
    this.buffer = buffer;
    this.#cells = new Int32Array(buffer, 0, HEADER_BYTES / 4);
    this.#trail = Buffer.from(buffer, HEADER_BYTES);
  }

  /** Changes with each sign of life. */
  get beats(): number {
    return Atomics.load(this.#cells, BEATS);
  }

  beat(): void {
    Atomics.add(this.#cells, BEATS, 1);
  }

  get phase(): (typeof phases)[number] {
    return phases[Atomics.load(this.#cells, PHASE)] ?? "queued";
  }

  enter(phase: "loading" | "running"): void {
    Atomics.store(this.#cells, PHASE, phases.indexOf(phase));
    this.beat();
  }

  get stopRequested(): boolean {
    return Atomics.load(this.#cells, STOP) === 1;
  }

  requestStop(): void {
    Atomics.store(this.#cells, STOP, 1);
  }

  /** Notes a step of the run in progress. Those that no longer fit are only counted. */
  took(label: string): void {
    const length = this.#cells[LENGTH] ?? 0;
    this.#cells[LENGTH] = length + this.#trail.write(length === 0 ? label : `; ${label}`, length);
    Atomics.add(this.#cells, DEPTH, 1);
    this.beat();
  }

  startRun(): void {
    this.#cells.fill(0, DEPTH, LENGTH + 1);
    this.beat();
  }

  /** The steps of the latest run, if it took any. */
  get schedule(): { readonly steps: number; readonly labels: string } | undefined {
    const steps = Atomics.load(this.#cells, DEPTH);
    return steps === 0 ? undefined : { steps, labels: this.#trail.toString("utf8", 0, this.#cells[LENGTH]) };
  }
}
