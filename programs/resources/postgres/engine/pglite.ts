// PGlite, for a machine with no Postgres installed. It has one session.
import { Backend, type Server } from "./backend.ts";
import { ROLE } from "./instruments.ts";

/** The little that is used of it. Its own types are missing where it is not installed. */
interface Instance {
  readonly Module: { readonly FS: { writeFile(path: string, text: string): void } };
  execProtocolRaw(bytes: Uint8Array, options: { syncToFs: false }): Promise<Uint8Array>;
}

const PACKAGE: string = "@electric-sql/pglite";
const EXTENSIONS = ["btree_gin", "btree_gist", "citext", "hstore", "ltree", "pg_trgm", "pgcrypto", "uuid_ossp"];
const CLOCK_FILE = "/tmp/stopcheck-clock";

/** A new instance would take seconds. The instruments stay. */
const WIPE = `set local stopcheck.busy = on; do $$ declare command text; begin
  for command in
    select format('drop extension if exists %I cascade', extname) from pg_extension where extname <> 'plpgsql'
    union all select format('drop publication %I', pubname) from pg_publication
    union all select format('drop schema %I cascade', nspname) from pg_namespace
      where nspname !~ '^(pg_|information_schema$|stopcheck$)'
    union all select format('drop owned by %1$I; drop role %1$I', rolname) from pg_roles
      where rolname !~ '^(pg_|postgres$|${ROLE}$)'
  loop execute command; end loop;
  create schema public;
  grant usage on schema public to public;
end $$`;

/** Undefined if it is not installed. */
export async function startPglite(): Promise<Server | undefined> {
  const loaded = await import(PACKAGE).catch((error) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
  });
  if (loaded === undefined) return undefined;
  const found = await Promise.all(EXTENSIONS.map((name) => import(`${PACKAGE}/contrib/${name}`).catch(() => ({}))));
  const extensions = Object.assign({}, ...found);
  const instance: Instance = await loaded.PGlite.create({ extensions });
  const backend: Backend = new Backend((bytes) =>
    instance.execProtocolRaw(bytes, { syncToFs: false }).then(
      (answer) => backend.receive(Buffer.from(answer)),
      () => backend.ended(),
    ),
  );
  return {
    isShared: true,
    clockFile: CLOCK_FILE,
    setClock: (text) => instance.Module.FS.writeFile(CLOCK_FILE, text),
    async recreate() {
      for (const sql of ["rollback", "set session authorization postgres", "discard all", WIPE, "vacuum"])
        await backend.query(sql);
    },
    connect: async () => backend,
  };
}
