import { InputError } from "../../checker/errors.ts";
import { castsDoubt, type Log, type Note, type TraceEvent } from "./event.ts";
import { deeds, loss } from "./jsonl.ts";
import { Names } from "./name-table.ts";

const MAX_EVENTS = 50_000_000;

const PAGE_BITS = 14;
const PAGE = 1 << PAGE_BITS;

// A row is 32 bytes: the time as a double, then these 32-bit fields.
const ROW = 8;
const [DEED, CALL, LOG, LINE, ZONELESS, RUN] = [2, 3, 4, 5, 6, 7];

interface Page {
  readonly times: Float64Array;
  readonly fields: Int32Array;
  readonly notes: (Note | undefined)[];
}

/** Every event, packed. No run can be judged before the last file is read, since any line may belong to it. */
export class EventStore {
  size = 0;
  /** How many of them stand for no recorded event. */
  markers = 0;
  private readonly pages: Page[] = [];
  private readonly runNames = new Names();
  private readonly calls = new Names();
  /** One entry for each stretch of events from one log. */
  private readonly logs: Log[] = [];

  add(run: string, event: TraceEvent): void {
    if (this.size === MAX_EVENTS) throw new InputError(`too many events. The limit is ${MAX_EVENTS}.`);
    const { times, fields, notes } = this.pages[this.size >> PAGE_BITS] ?? this.newPage();
    const slot = this.size % PAGE;
    const row = slot * ROW;
    if (this.logs.at(-1) !== event.log) this.logs.push(event.log);
    times[row / 2] = event.time;
    fields[row + DEED] = event.deed.code;
    fields[row + CALL] = this.calls.numberOf(event.call);
    fields[row + LOG] = this.logs.length - 1;
    fields[row + LINE] = event.line;
    fields[row + ZONELESS] = Number(event.zoneless);
    fields[row + RUN] = this.runNames.numberOf(run);
    if (event.note) notes[slot] = event.note;
    if (castsDoubt(event.deed)) this.markers++;
    this.size++;
  }

  /** The runs in the order of their first appearance, each with its events in the order in which they were added. */
  *runs(): Iterable<{ readonly name: string; readonly events: TraceEvent[] }> {
    const { order, ends } = this.sortByRun();
    let at = 0;
    for (const [number, name] of this.runNames.all.entries()) {
      const events: TraceEvent[] = [];
      for (const end = ends[number] ?? 0; at < end; at++) events.push(this.eventAt(order[at] ?? 0));
      yield { name, events };
    }
  }

  /** A counting sort: the events' indexes run by run, and where each run's share of them ends. */
  private sortByRun(): { order: Int32Array; ends: Int32Array } {
    const runAt = (index: number): number => this.pages[index >> PAGE_BITS]?.fields[(index % PAGE) * ROW + RUN] ?? 0;
    const ends = new Int32Array(this.runNames.all.length + 1);
    const advance = (run: number, by: number): number => {
      const before = ends[run] ?? 0;
      ends[run] = before + by;
      return before;
    };
    for (let index = 0; index < this.size; index++) advance(runAt(index) + 1, 1);
    for (let run = 1; run < ends.length; run++) advance(run, ends[run - 1] ?? 0);
    const order = new Int32Array(this.size);
    for (let index = 0; index < this.size; index++) order[advance(runAt(index), 1)] = index;
    return { order, ends };
  }

  private eventAt(index: number): TraceEvent {
    const page = this.pages[index >> PAGE_BITS];
    const slot = index % PAGE;
    const row = slot * ROW;
    const log = this.logs[page?.fields[row + LOG] ?? -1];
    if (page === undefined || log === undefined) throw new Error(`Event ${index} was never stored.`);
    const { times, fields, notes } = page;
    return {
      deed: deeds[fields[row + DEED] ?? 0] ?? loss,
      call: this.calls.all[fields[row + CALL] ?? 0] ?? "",
      time: times[row / 2] ?? 0,
      zoneless: fields[row + ZONELESS] === 1,
      log,
      line: fields[row + LINE] ?? 0,
      note: notes[slot],
    };
  }

  private newPage(): Page {
    const fields = new Int32Array(PAGE * ROW);
    const page = { fields, times: new Float64Array(fields.buffer), notes: [] };
    this.pages.push(page);
    return page;
  }
}
