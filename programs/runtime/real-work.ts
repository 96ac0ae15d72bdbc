import { clearTimeout, setTimeout } from "node:timers";
import { InputError } from "../../checker/errors.ts";

const WORK_LIMIT_MS = 10_000;

/** Runs the work of a `world.io` in real time. */
export async function perform<T>(label: string, work: () => T | PromiseLike<T>): Promise<PromiseSettledResult<T>> {
  let timer: NodeJS.Timeout | undefined;
  const tooLong = new Promise<never>((_, reject) => {
    const message = `The work of world.io(${JSON.stringify(label)}) took over ${WORK_LIMIT_MS / 1000} seconds.`;
    timer = setTimeout(() => reject(new InputError(message)), WORK_LIMIT_MS);
  });
  const [result] = await Promise.race([Promise.allSettled([(async () => work())()]), tooLong]).finally(() =>
    clearTimeout(timer),
  );
  return result;
}
