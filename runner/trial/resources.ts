// The usual resources, with a note of each request and of each SQLite file.
import { relative } from "node:path";
import { resourcesWith } from "../../programs/resources/all.ts";
import { openModels } from "../../programs/resources/model/model.ts";
import { LAST_WORD } from "../../programs/resources/model/script.ts";
import type { Resource } from "../../programs/resources/port.ts";
import { sqlite } from "../../programs/resources/sqlite/sqlite.ts";
import type { HttpRequest } from "../../programs/route.ts";
import type { SqliteWorld } from "../../sandbox/disk/sqlite-world.ts";
import { slashed } from "../paths.ts";
import { FIRST_MESSAGE, NEXT_MESSAGE, type Observation } from "./observation.ts";

function noteRequest(seen: Observation, { method, url, headers, body }: HttpRequest, isForModel: boolean): void {
  const { heard, requests } = seen;
  const [first, next] = [body.includes(FIRST_MESSAGE), body.includes(NEXT_MESSAGE)];
  if (!isForModel)
    requests.push({ method, host: url.host, path: url.pathname, hasKey: headers.has("idempotency-key") });
  else
    seen.heard = {
      any: true,
      first: heard.first || first,
      next: heard.next || next,
      both: heard.both || (next && body.includes(LAST_WORD)),
    };
}

const watchedSqlite = (seen: Observation): Resource => ({
  open(settings) {
    const attach = sqlite.open(settings);
    return (port) => {
      const attached = attach(port);
      const own = attached.services?.sqlite as SqliteWorld;
      const watch: SqliteWorld["watch"] = (connection) => {
        const path = connection.pathOf(String(connection.query("PRAGMA database_list")[0]?.file));
        const file = path && slashed(relative(".", path));
        if (file && !file.startsWith("../")) seen.sqliteFiles.push(file);
        return own.watch(connection);
      };
      return { ...attached, services: { sqlite: { watch } } };
    };
  },
});

export function watchedResources(seen: Observation): Resource[] {
  const resources = resourcesWith((settings) => {
    const open = openModels(settings);
    return (port) => {
      const model = open(port);
      const ask: typeof model.ask = (request, route) => {
        const call = model.ask(request, route);
        noteRequest(seen, request, call !== undefined);
        return call;
      };
      return { ...model, ask };
    };
  });
  return resources.map((resource) => (resource === sqlite ? watchedSqlite(seen) : resource));
}
