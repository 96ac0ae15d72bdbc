import type { Launcher } from "../execution/system.ts";
import type { ProgramSettings } from "../options.ts";
import type { Application, Process } from "../process/process.ts";
import { Secrets } from "../process/secrets.ts";
import { createWorld } from "./create-world.ts";
import { CopyingMap, WatchedMap } from "./durable.ts";
import { Faults, isNormalEnd } from "./endings.ts";
import { HttpClient } from "./http/client.ts";
import { isTimeout } from "./http/failures.ts";
import { OperationIds } from "./http/ids.ts";
import { RetryDoubts } from "./http/retries.ts";
import { openModels } from "./model/model.ts";
import type { World } from "./world.ts";

/** For one session: calls `body` with a new world at the start of each execution, and after each crash. */
export function openLauncher(settings: ProgramSettings, body: (world: World) => unknown): Launcher {
  const retries = new RetryDoubts();
  const secrets = new Secrets(settings.env);
  const ids = new OperationIds(secrets);
  const models = openModels(settings);
  let guess: string | undefined;
  const launch = (process: Process): Application => {
    const watched = settings.durable === undefined && settings.crash > 0 ? new WatchedMap() : undefined;
    const durable = watched ?? (settings.durable === "copy" ? new CopyingMap(process) : new Map<string, unknown>());
    const faults = new Faults(process);
    const model = models.start(process);
    const http = new HttpClient(process, { model: model.ask, route: settings.route, ids, faults, retries });
    return {
      main: () => body(createWorld(process, http, durable)),
      http: {
        fetch: (input, init) => http.fetch(input, init, "node"),
        send: (request, signal) => http.send(request, signal, "node"),
        isTimeout,
      },
      hideSecrets: (message) => secrets.hideInMessage(message, http.headers),
      isNormalEnd: (error) => isNormalEnd(error, faults),
      beforeWake: (wake) => {
        faults.beforeWake(wake);
        http.beforeWake(wake);
        if (wake.type === "crash") model.crashed();
        const changed = wake.type === "crash" ? watched?.changedKey() : undefined;
        if (changed === undefined) return;
        guess ??= `The value of ${JSON.stringify(changed)} in world.durable was changed in place, or is more than plain data, and was kept so through a crash. A database would not keep it. Set the option durable: "copy" to check that, or "live" if such changes really are stored.`;
      },
    };
  };
  return {
    launch,
    currentId: (id) => ids.current(id),
    caveats: () => ({ doubt: retries.doubt() ?? models.untried.doubt, guess: guess ?? models.untried.guess }),
  };
}
