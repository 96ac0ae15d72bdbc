// A private cluster from the Postgres that is installed: in a temporary folder, and with no TCP port.
import { spawn } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, openSync, readdirSync, realpathSync, statSync, writeSync } from "node:fs";
import { createConnection } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { Backend, isReady, rowsIn, type Server } from "./backend.ts";
import { int32, message, typeOf } from "./wire.ts";

/** The folders under which systems keep each version, and how its name begins. */
const INSTALLS = [
  ["/usr/lib/postgresql", ""],
  ["/usr", "pgsql-"],
  ["/opt/homebrew/opt", "postgresql"],
  ["/usr/local/opt", "postgresql"],
  ["/Applications/Postgres.app/Contents/Versions", ""],
] as const;

export const hasServer = (folder: string): boolean =>
  ["postgres", "initdb"].every((program) => existsSync(join(folder, program)));

/** The folder of the programs. Windows lacks the signals by which a statement is held. */
export function findServer(): string | undefined {
  if (process.platform === "win32") return undefined;
  const newestFirst = (a: string, b: string): number => b.localeCompare(a, "en", { numeric: true });
  const installed = INSTALLS.flatMap(([parent, start]) =>
    (existsSync(parent) ? readdirSync(parent) : [])
      .filter((name) => name.startsWith(start))
      .sort(newestFirst)
      .map((name) => join(parent, name, "bin")),
  );
  return [...(process.env.PATH ?? "").split(delimiter).filter(Boolean), ...installed].find(hasServer);
}

const SETTINGS = {
  listen_addresses: "",
  dynamic_shared_memory_type: "mmap",
  shared_buffers: "16MB",
  max_connections: "200",
  fsync: "off",
  synchronous_commit: "off",
  full_page_writes: "off",
  min_wal_size: "2MB",
  max_wal_size: "32MB",
  log_min_messages: "log",
  log_min_error_statement: "panic",
  log_checkpoints: "off",
  timezone: "UTC",
  // None of these may decide what a run sees.
  autovacuum: "off",
  jit: "off",
  max_parallel_workers_per_gather: "0",
  synchronize_seqscans: "off",
  deadlock_timeout: "2147483647",
};

/** Owns the catalogs, and so may read and write files. Programs have the rights of `postgres`, and must not have these. */
const OWNER = "stopcheck_owner";

/**
 * Starts the server, and removes everything once its input closes. That happens however the checker ends, even by SIGKILL.
 * The folder goes before the wait too, since a backend that is being held takes seconds to end.
 */
const WATCHDOG = `bin=$1 folder=$2; shift 2
if "$bin/initdb" -D data -U ${OWNER} -A trust -E UTF8 --locale=C --no-sync --wal-segsize=1 </dev/null >/dev/null; then
  "$bin/postgres" -D data -k "$folder" "$@" </dev/null &
  exec 2>/dev/null
  read -r _
  kill -QUIT $!
fi
rm -rf "$folder"; wait; rm -rf "$folder"`;

/** Postgres refuses to run as root. */
const NOBODY = { uid: 65534, gid: 65534 };
/** The path of a socket has room for about 100 bytes. */
const MAX_PARENT = 55;

/** Whether any user can enter it and, to remove the cluster's folder, write to it. */
const isOpenToAll = (folder: string, rights = 0o3): boolean =>
  (statSync(folder).mode & rights) === rights && (dirname(folder) === folder || isOpenToAll(dirname(folder), 0o1));

function makeFolder(isRoot: boolean): string {
  const wanted = existsSync(tmpdir()) ? realpathSync(tmpdir()) : "/tmp";
  const fits = Buffer.byteLength(wanted) <= MAX_PARENT && !wanted.includes(",") && (!isRoot || isOpenToAll(wanted));
  const folder = mkdtempSync(join(fits ? wanted : "/tmp", "stopcheck-postgres-"));
  if (isRoot) chownSync(folder, NOBODY.uid, NOBODY.gid);
  return folder;
}

function launch(bin: string, folder: string, isRoot: boolean): Promise<void> {
  const settings = Object.entries(SETTINGS).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  const { stderr } = spawn("/bin/sh", ["-c", WATCHDOG, "sh", bin, folder, ...settings], {
    cwd: folder,
    env: { PATH: "/usr/bin:/bin", LC_ALL: "C" },
    stdio: ["pipe", "ignore", "pipe"],
    detached: true,
    ...(isRoot && NOBODY),
  }).on("error", (error) => stderr.emit("data", error.message));
  let log = "";
  return new Promise((resolve, reject) => {
    stderr.on("data", (text) => {
      log = `${log}${text}`.slice(-1000);
      if (log.includes("ready to accept connections")) resolve();
    });
    stderr.on("close", () => reject(new Error(`The Postgres in ${bin} does not start: ${log.trim()}`)));
  });
}

async function connect(folder: string, database: string, closed?: () => void): Promise<Backend> {
  const socket = createConnection(join(folder, ".s.PGSQL.5432"));
  const backend = new Backend((bytes) => socket.write(bytes));
  socket.on("data", (bytes: Buffer) => backend.receive(bytes)).on("error", () => {});
  socket.on("close", () => {
    closed?.();
    backend.ended();
  });
  const greeting = await backend.exchange(
    message("", int32(3 << 16), "user", OWNER, "database", database, ""),
    isReady,
  );
  backend.pid = greeting.find((each) => typeOf(each) === "K")?.readInt32BE(5) ?? 0;
  return backend;
}

/** `died` is called if the cluster ends before the thread does. */
export async function startCluster(bin: string, died: () => void): Promise<Server> {
  const isRoot = process.getuid?.() === 0;
  const folder = makeFolder(isRoot);
  await launch(realpathSync(bin), folder, isRoot);
  const keeper = await connect(folder, "postgres", died);
  const clockFile = join(folder, "clock");
  const clock = openSync(clockFile, "w");
  if (isRoot) chownSync(clockFile, NOBODY.uid, NOBODY.gid);
  return {
    isShared: false,
    clockFile,
    setClock: (text) => writeSync(clock, text.padEnd(100), 0),
    async recreate() {
      await keeper.query("drop database if exists stopcheck with (force)");
      const roles = "select quote_ident(rolname) from pg_roles where oid >= 16384";
      for (const [role] of rowsIn(await keeper.query(roles)))
        await keeper.query(`drop owned by ${role}; drop role ${role}`);
      await keeper.query("create database stopcheck");
    },
    connect: () => connect(folder, "stopcheck"),
  };
}
