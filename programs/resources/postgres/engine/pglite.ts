// PGlite, for a machine with no Postgres installed. It has one session.
import { Backend, type Server } from "./backend.ts";

/** The little that is used of it. Its own types are missing where it is not installed. */
interface Instance {
  readonly Module: { readonly FS: { writeFile(path: string, text: string): void } };
  execProtocolRaw(bytes: Uint8Array, options: { syncToFs: false }): Promise<Uint8Array>;
  dumpDataDir(compression: "none"): Promise<Blob>;
  close(): Promise<void>;
}

const PACKAGE: string = "@electric-sql/pglite";
const EXTENSIONS = ["btree_gin", "btree_gist", "citext", "hstore", "ltree", "pg_trgm", "pgcrypto", "uuid_ossp"];
const CLOCK_FILE = "/tmp/stopcheck-clock";

/** Undefined if it is not installed. */
export async function startPglite(): Promise<Server | undefined> {
  const loaded = await import(PACKAGE).catch((error) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
  });
  if (loaded === undefined) return undefined;
  const found = await Promise.all(EXTENSIONS.map((name) => import(`${PACKAGE}/contrib/${name}`).catch(() => ({}))));
  const extensions = Object.assign({}, ...found);
  let instance: Instance;
  let backend: Backend;
  let empty: Blob | undefined;
  return {
    isShared: true,
    clockFile: CLOCK_FILE,
    setClock: (text) => instance.Module.FS.writeFile(CLOCK_FILE, text),
    async recreate() {
      await instance?.close();
      instance = await loaded.PGlite.create({ extensions, loadDataDir: empty });
      empty ??= await instance.dumpDataDir("none");
      backend = new Backend((bytes) =>
        instance.execProtocolRaw(bytes, { syncToFs: false }).then(
          (answer) => backend.receive(Buffer.from(answer)),
          () => backend.ended(),
        ),
      );
    },
    connect: async () => backend,
  };
}
