// Signs that the user's code has something from outside its life, which a new process would not have.
import { existsSync, readFileSync } from "node:fs";
import { inspect } from "node:util";
import { applicable, type Caveat, guess, seen } from "../../checker/caveat.ts";
import { memo } from "../../checker/support/memo.ts";
import { filesOnStack, isUsers } from "../../sandbox/call-sites.ts";
import { unseenFile } from "../../sandbox/disk/given.ts";
import { pathOf } from "../../sandbox/modules/source-maps.ts";
import { asHost } from "../../sandbox/owner.ts";
import { hasStartUpValue, type StartUpValues } from "../../sandbox/start-up-values.ts";
import { unreadVariable } from "../../sandbox/variables.ts";
import { type Fresh, type Isolation, RESENT_KEY } from "../execution/isolation.ts";
import type { ProgramSettings } from "../options.ts";
import type { Process } from "../process/process.ts";
import type { Application, Hooks } from "../process/supervisor.ts";
import type { LastingState } from "./lasting/state.ts";
import { replacedModule } from "./modules.ts";

const WHOLE = { depth: null, maxArrayLength: null, maxStringLength: null };

const texts = new Map<string, string>();

export const usersFilesOnStack = (): string[] => filesOnStack(30).filter(isUsers).map(pathOf);

function hasLiteral(file: string, value: string): boolean {
  const text = memo(texts, file, () => asHost(() => (existsSync(file) ? readFileSync(file, "utf8") : "")));
  return ['"', "'", "`"].some((quote) => text.includes(quote + value + quote));
}

export interface Subject {
  readonly isolation: Isolation;
  readonly lasting: LastingState;
  /** The user's files that were on the stack when the program was defined. */
  readonly files: readonly string[];
  /** What the user's code had read by the time that it defined the program. */
  readonly startUp: StartUpValues;
}

/** For one execution. */
export function watchOutliving(
  process: Process,
  durable: ReadonlyMap<string, unknown>,
  fresh: Fresh,
  { isolation, files, startUp }: Subject,
): Hooks & Pick<Application, "readsDate"> {
  const sent = new Set<string>();
  /** The keys that were sent before a crash, and that a restarted process could not read from `world.durable`. */
  let forgotten: readonly string[] = [];
  return {
    readsDate(file) {
      if (fresh.suite || !startUp.dates.has(file)) return;
      const text = `${file} read the real date before the run, and the virtual date within it, so an expiry that it worked out then may never come. Load that file with world.import.`;
      process.caveat(guess("load-time-date", text));
    },
    // A value from start-up survives a crash in a package, a global, or code that is not evaluated afresh. In such code a
    // key may also be a hash of one, which no run can tell from a key that is always the same, unless it is in the source.
    beforeRequest(request) {
      if (request.type !== "dispatch" || request.key === undefined || request.effect === false) return;
      // The implied key of a PUT stands for its URL and body, which its ID has.
      const key = request.key || request.call;
      sent.add(key);
      if (!forgotten.includes(key)) return;
      const isWrittenOut = [...files, ...usersFilesOnStack()].some((file) => hasLiteral(file, key));
      if (!isWrittenOut) process.caveat(seen(RESENT_KEY));
      if (!hasStartUpValue(key) && (isWrittenOut || !startUp.any || isolation.reloads)) return;
      const text = `The key of ${JSON.stringify(request.call)} stayed the same through a crash. It may come from a date, a random value or the process ID that was read at start-up, which a real restart would change. Make the key in a module of world.import, or say that it lasts.`;
      process.caveat(guess("load-time-key", text, { paste: 'world.durable.set("key", key);' }));
    },
    beforeWake({ type }) {
      if (type !== "crash" || sent.size === 0) return;
      const stored = inspect([...durable], WHOLE);
      forgotten = [...sent].filter((key) => !stored.includes(key));
    },
  };
}

/** A variable or a file that the suite gives, and that no run has read. A module may have read the real one as it loaded. */
export function unreadCaveats(settings: ProgramSettings): Caveat[] {
  const [name, file] = [unreadVariable(settings.env), unseenFile(settings)];
  const unseen = `No run looked at ${JSON.stringify(file)} of the files option. If a module read it when it loaded, another file was checked: load that module with world.import. Otherwise, leave the file out.`;
  const unread = `No run read the variable ${name} of the env option. If a module read it when it loaded, another setting was checked: load that module with world.import. Otherwise, leave the variable out.`;
  const unused = Object.keys(settings.modules).map((module) => {
    const text = `No run imported ${JSON.stringify(module)} of the modules option. It applies only to what world.import and world.start load, so a plain import may have got the real one. Otherwise, correct the name or leave it out.`;
    return guess("unused-module", text, { subject: module, unless: [replacedModule(module)], rank: -1 });
  });
  return applicable([
    ...unused,
    file ? guess("unread-file", unseen, { unless: ["every file read"], rank: -1 }) : seen("every file read"),
    name
      ? guess("unread-variable", unread, { unless: ["every variable read"], rank: -1 })
      : seen("every variable read"),
  ]);
}
