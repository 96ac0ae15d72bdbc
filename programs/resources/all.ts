import { commands } from "./commands/commands.ts";
import { files } from "./files/files.ts";
import { http } from "./http/http.ts";
import { messages } from "./messages.ts";
import { openModels } from "./model/model.ts";
import { pauses } from "./pauses.ts";
import type { Resource } from "./port.ts";
import { postgres } from "./postgres/postgres.ts";
import { sockets } from "./sockets/sockets.ts";
import { sqlite } from "./sqlite/sqlite.ts";
import { status } from "./status.ts";
import { tables } from "./tables/tables.ts";

/** `models` answers the requests to the model. */
export const resourcesWith = (models: typeof openModels): readonly Resource[] => [
  pauses,
  messages,
  http(models),
  files,
  commands,
  tables,
  sqlite,
  // It has to hear of a crash before the sockets close.
  postgres,
  sockets,
  status([files, commands, tables]),
];

export const resources = resourcesWith(openModels);
