import { InputError } from "../../checker/errors.ts";
import type { Log, Note, TraceEvent } from "./event.ts";
import { deeds, loss } from "./parse-event.ts";

const MAX_EVENTS = 50_000_000;
const MAX_NAMES = 10_000_000;

const PAGE_BITS = 14;
const PAGE = 1 << PAGE_BITS;

// A row is 32 bytes: the time as a double, then these 32-bit fields. A run's rows are linked from its last to its first.
const ROW = 8;
const [DEED, CALL, LOG, LINE, ZONELESS, PREVIOUS] = [2, 3, 4, 5, 6, 7];

interface Page {
  readonly times: Float64Array;
  readonly fields: Int32Array;
  readonly notes: (Note | undefined)[];
}

/** Numbers things in the order of their first appearance. */
class Numbering<T> {
  readonly items: T[] = [];
  private readonly numbers = new Map<T, number>();

  numberOf(item: T): number {
    const known = this.numbers.get(item);
    if (known !== undefined) return known;
    if (this.items.length === MAX_NAMES) throw new InputError(`too many runs or calls. The limit is ${MAX_NAMES}.`);
    this.numbers.set(item, this.items.length);
    return this.items.push(item) - 1;
  }
}

/** Every event, packed. No run can be judged before the last file is read, since any line may belong to it. */
export class EventStore {
  size = 0;
  private readonly pages: Page[] = [];
  private readonly runNames = new Numbering<string>();
  private readonly calls = new Numbering<string>();
  private readonly logs = new Numbering<Log>();
  private readonly lastOfRun: number[] = [];
  private logNumber = -1;

  add(run: string, event: TraceEvent): void {
    if (this.size === MAX_EVENTS) throw new InputError(`too many events. The limit is ${MAX_EVENTS}.`);
    const { times, fields, notes } = this.pages[this.size >> PAGE_BITS] ?? this.newPage();
    const slot = this.size % PAGE;
    const row = slot * ROW;
    const runNumber = this.runNames.numberOf(run);
    if (this.logs.items[this.logNumber] !== event.log) this.logNumber = this.logs.numberOf(event.log);
    times[row / 2] = event.time;
    fields[row + DEED] = event.deed.code;
    fields[row + CALL] = this.calls.numberOf(event.call);
    fields[row + LOG] = this.logNumber;
    fields[row + LINE] = event.line;
    fields[row + ZONELESS] = Number(event.zoneless);
    fields[row + PREVIOUS] = this.lastOfRun[runNumber] ?? -1;
    if (event.note) notes[slot] = event.note;
    this.lastOfRun[runNumber] = this.size++;
  }

  /** The runs in the order of their first appearance, each with its events in the order in which they were added. */
  *runs(): Iterable<{ readonly name: string; readonly events: TraceEvent[] }> {
    for (const [number, name] of this.runNames.items.entries()) {
      yield { name, events: this.eventsUpTo(this.lastOfRun[number] ?? -1) };
    }
  }

  private eventsUpTo(last: number): TraceEvent[] {
    const events: TraceEvent[] = [];
    for (let index = last; index >= 0; ) {
      const page = this.pages[index >> PAGE_BITS];
      const slot = index % PAGE;
      const row = slot * ROW;
      const log = this.logs.items[page?.fields[row + LOG] ?? -1];
      if (page === undefined || log === undefined) throw new Error(`Event ${index} was never stored.`);
      const { times, fields, notes } = page;
      events.push({
        deed: deeds[fields[row + DEED] ?? 0] ?? loss,
        call: this.calls.items[fields[row + CALL] ?? 0] ?? "",
        time: times[row / 2] ?? 0,
        zoneless: fields[row + ZONELESS] === 1,
        log,
        line: fields[row + LINE] ?? 0,
        note: notes[slot],
      });
      index = fields[row + PREVIOUS] ?? -1;
    }
    return events.reverse();
  }

  private newPage(): Page {
    const fields = new Int32Array(PAGE * ROW);
    const page = { fields, times: new Float64Array(fields.buffer), notes: [] };
    this.pages.push(page);
    return page;
  }
}
