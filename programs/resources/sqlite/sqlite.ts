// SQLite as a resource. The sandbox gives each connection a copy of its file. This keeps the run's databases, which
// outlive a crash if they have a file.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { memo } from "../../../checker/support/memo.ts";
import type { SqliteConnection } from "../../../sandbox/disk/sqlite-world.ts";
import { asHost } from "../../../sandbox/owner.ts";
import type { ProgramSettings } from "../../options.ts";
import { SET_UP } from "../../process/set-up.ts";
import { Paths } from "../files/paths.ts";
import type { Attachment, Port, Resource } from "../port.ts";
import { Database } from "../tables/tables.ts";
import { type Contents, Reader } from "./contents.ts";
import { Schema, type Store } from "./schema.ts";
import { Watcher } from "./watcher.ts";

const MAX_KEPT_FILES = 8;

/** Reads a database that has just been opened. Most runs start from the same few files, so their rows are kept. */
function firstReader(): (reader: Reader, file: string) => Contents {
  const kept = new Map<string, Contents>();
  return (reader, file) => {
    const read = (): Contents => reader.all(new Map(), () => true);
    const hash = createHash("sha1");
    const parts =
      file === "" ? [] : asHost(() => [file, `${file}-wal`].filter(existsSync).map((part) => readFileSync(part)));
    const key = parts.reduce((sum, part) => sum.update(part), hash).digest("base64");
    return parts.length > 0 && (kept.has(key) || kept.size < MAX_KEPT_FILES) ? memo(kept, key, read) : read();
  };
}

function attach(
  port: Port,
  settings: ProgramSettings,
  paths: Paths,
  readFirst: ReturnType<typeof firstReader>,
): Attachment {
  const byPath = new Map<string, Store>();
  const inMemory: Store[] = [];
  const watchers: Watcher[] = [];
  const settle = (): void => {
    for (const watcher of watchers) watcher.settle();
  };

  const schemaOf = (connection: SqliteConnection, name: string, file: string): Schema => {
    const path = connection.pathOf(file);
    const newStore = (): Store => ({ database: new Database(port, settings), committed: new Map(), connections: 0 });
    const store = path === undefined ? newStore() : memo(byPath, path, newStore);
    if (path === undefined) inMemory.push(store);
    const reader = new Reader(connection, name);
    // While it was closed, the file may have been replaced.
    if (store.connections === 0) store.committed = readFirst(reader, file);
    store.database.show(store.committed);
    return new Schema(store, reader, store.database.connect(path !== undefined && paths.isRecord(path)));
  };

  const watch = (connection: SqliteConnection): Watcher => {
    const watcher = new Watcher(connection, { port, settle, open: (name, file) => schemaOf(connection, name, file) });
    watchers.push(watcher);
    return watcher;
  };

  return {
    services: { sqlite: { watch } },
    afterStep() {
      if (port.run !== SET_UP) settle();
    },
    beforeWake({ type }) {
      if (type !== "crash") return;
      for (const watcher of watchers.splice(0)) watcher.closed();
      for (const { database } of inMemory.splice(0)) database.show(new Map());
    },
  };
}

export const sqlite: Resource = {
  open(settings) {
    const [paths, readFirst] = [new Paths(settings), firstReader()];
    return (port) => attach(port, settings, paths, readFirst);
  },
};
