import { once } from "node:events";
import fs from "node:fs";
import disk from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import writeAtomically from "write-file-atomic";
import { program } from "../../../programs/program.ts";
import { always } from "../../../properties/define.ts";
import { programProperties } from "../../../properties/programs/all.ts";
import { replayStored } from "../../../runner/load/stored-steps.ts";
import { endings, finding, plainRun, proof, replayed } from "../support.ts";

const [LATE, TWICE] = ["no-dispatch-after-cancel", "no-duplicate-effects"];
const files = { "box/a": "old", "box/inner/b": "b" };
const calm = { cancel: false, files };

const verdictOf = async (options, property, body) =>
  (await proof(program({ files, ...options }, body), property)).verdict;

async function callsOf(body, options = {}) {
  const { ledger } = await plainRun(program({ ...calm, ...options }, body));
  return ledger.calls.map(({ id, dispatches, effects }) => `${id} ${dispatches} ${effects}`);
}

async function throughHandle(flags) {
  const handle = await disk.open("box/a", flags);
  for (const chunk of ["1", "2"]) await handle.write(chunk);
  await handle.close();
}

function throughStream(flags) {
  const stream = fs.createWriteStream("box/a", { flags });
  for (const chunk of ["1", "\n", "2", "\n"]) stream.write(chunk);
  return finished(stream.end("3"));
}

const forms = [
  ["write box/a", "writeFile", "box/a", "new"],
  ["write box/c", "writeFile", "box/c", Buffer.from("new")],
  ["append box/a", "appendFile", "box/a", "new"],
  ["write box/a", "truncate", "box/a", 1],
  ["write box/c", "copyFile", "box/a", "box/c"],
  ["write box/c", "cp", "box/inner", "box/c", { recursive: true }],
  ["write box/c", "link", "box/a", "box/c"],
  ["write box/c", "symlink", "a", "box/c"],
  ["rename box/a", "rename", "box/a", "box/c"],
  ["rename box/inner", "rename", "box/inner", "box/c"],
  ["remove box/a", "unlink", "box/a"],
  ["remove box", "rm", "box", { recursive: true }],
].flatMap(([id, name, ...args]) => [
  [`${name}Sync`, id, () => fs[`${name}Sync`](...args)],
  [`${name} with a callback`, id, () => promisify(fs[name])(...args)],
  [`promises.${name}`, id, () => disk[name](...args)],
]);

describe("a change to a file", () => {
  test.each([
    ...forms,
    ["a handle", "write box/a", () => throughHandle("w")],
    ["a handle", "append box/a", () => throughHandle("a")],
    ["a stream", "write box/a", () => throughStream("w")],
    ["a stream", "append box/a", () => throughStream("a")],
  ])("by %s is one dispatch and one effect of %s", async (_, id, change) => {
    expect(await callsOf(change)).toEqual([`${id} 1 1`]);
  });

  test.each([
    ["writeFile", () => disk.writeFile("box/a", "new")],
    ["rm", () => disk.rm("box", { recursive: true })],
    ["cp", () => disk.cp("box/inner", "box/c", { recursive: true })],
    ["a stream", () => throughStream("a")],
  ])("by %s is dispatched at its call, and committed later", async (_, change) => {
    const careful = ({ signal }) => signal.aborted || change();
    expect(await verdictOf({}, LATE, careful)).toBe("holds");
    expect(await verdictOf({}, LATE, change)).toBe("violated");
    expect(await verdictOf({}, "no-effect-after-cancel", careful)).toBe("violated");
    expect(await verdictOf({}, programProperties["stops-promptly"], careful)).toBe("holds");
    expect(await verdictOf(calm, "no-orphans", change)).toBe("holds");
    expect(await verdictOf(calm, "no-orphans", () => void change())).toBe("violated");
  });

  test.each([
    ["stream", async () => fs.createWriteStream("box/a")],
    ["handle", async () => disk.open("box/a", "w")],
  ])("through a %s that was opened before the cancel is a dispatch after it", async (_, open) => {
    const body = async ({ signal, pause }) => {
      if (signal.aborted) return;
      const file = await open();
      await pause("think");
      await file.write("late");
    };
    expect(await verdictOf({}, LATE, body)).toBe("violated");
  });

  test("is neither if it fails, changes nothing, or is a record", async () => {
    const body = async () => {
      await disk.mkdir("box/sessions/today", { recursive: true });
      await disk.rm("box/missing", { force: true });
      await Promise.allSettled([
        disk.unlink("box/missing"),
        disk.rmdir("box/inner"),
        disk.writeFile("box/a", "new", { flag: "wx" }),
        disk.writeFile("box/missing/a", "new"),
        once(fs.createWriteStream("box/missing/a").end("new"), "close"),
        disk.writeFile("/dev/null", "new"),
        disk.appendFile("box/a", ""),
      ]);
      await disk.writeFile("box/sessions/today/.1", "new");
      fs.renameSync("box/sessions/today/.1", "box/sessions/2");
      fs.appendFileSync(join(homedir(), "app.log"), "new");
      fs.renameSync("box/sessions/2", "box/published");
    };
    const records = { files: ["./box/sessions/", "~/*.log"] };
    expect(await callsOf(body, { records })).toEqual(["rename box/published 1 1"]);
  });

  test("counts if it succeeds although it could not have at its call, and as of that call", async () => {
    const race = () => Promise.allSettled([disk.mkdir("box/new"), disk.writeFile("box/new/a", "")]);
    expect(await verdictOf({}, LATE, race)).toBe("violated");
    expect(await verdictOf({}, LATE, ({ signal }) => signal.aborted || race())).toBe("holds");
  });

  test.each([
    ["violated", "appends of the same bytes", () => ["a", "b", "a"].map((line) => fs.appendFileSync("box/a", line))],
    [
      "violated",
      "the same bytes in a stream",
      () => {
        const stream = fs.createWriteStream("box/a", { flags: "a" });
        stream.write("a");
        return finished(stream.end("a"));
      },
    ],
    ["holds", "appends of other bytes", () => ["a", "b"].map((line) => fs.appendFileSync("box/a", line))],
    ["holds", "writes of the same bytes", () => ["a", "a"].map((line) => fs.writeFileSync("box/a", line))],
    [
      "holds",
      "an append to a file that was emptied",
      () => ["a", "a"].map((line) => [fs.writeFileSync("box/a", ""), fs.appendFileSync("box/a", line)]),
    ],
  ])("no-duplicate-effects is %s for %s", async (verdict, _, body) => {
    expect(await verdictOf(calm, TWICE, body)).toBe(verdict);
  });

  test("needs no status", async () => {
    const body = async (world) => {
      await disk.writeFile("box/a", "new");
      await world.call("charge");
      world.report("charge", "completed");
    };
    for (const property of ["known-outcome", "honest-status"])
      expect(await verdictOf({ ...calm, timeouts: false }, property, body)).toBe("holds");
  });

  test("of another run is not the run's", async () => {
    const body = (world) => {
      void world.otherRun("other", async () => [await disk.writeFile("box/a", ""), await throughStream("a")]);
      return world.call("charge", { signal: world.signal }).catch(() => {});
    };
    expect(await callsOf(body)).toEqual(["charge 1 1"]);
    expect(await verdictOf({ timeouts: false }, LATE, body)).toBe("holds");
  });

  test("is named without the machine's folders, generated words or a request's values", async () => {
    const body = async () => {
      await fetch("https://shop.example/login", { method: "POST", body: JSON.stringify({ token: "sesame" }) });
      const names = [`a.${crypto.randomUUID()}.tmp`, `b-${process.pid}-${Date.now()}`, "sesame.json", "x".repeat(20)];
      for (const path of [join(homedir(), "a"), join(tmpdir(), "v2"), ...names.map((name) => `box/${name}`)])
        fs.writeFileSync(path, "");
    };
    expect((await callsOf(body)).slice(1).map((call) => call.split(" ")[1])).toEqual([
      "~/a",
      expect.stringMatching(/^\$TMPDIR\/v2$/),
      "box/a.*.tmp",
      "box/b-*",
      "box/*.json",
      expect.stringMatching(/^box\/~\w{8}$/),
    ]);
  });

  test.each([LATE, "no-orphans"])(
    "that breaks %s is explained with the line that makes it a record",
    async (property) => {
      const body = (world) => {
        void world.call("look", { effect: false, signal: world.signal }).catch(() => {});
        void disk.writeFile("box/[log].12345", "a");
      };
      const system = program({ files }, body);
      const { explanation } = await replayed(system, property, (await proof(system, property)).path);
      const records = { files: JSON.parse(/records: \{ files: (.*) \}/.exec(explanation)[1]) };
      expect(await callsOf(body, { records })).toEqual(["look 1 0"]);
    },
  );
});

test("a call on a record comes at once, unless a fault delays it", async () => {
  const body = ({ mark, pause }) =>
    Promise.all([disk.appendFile("box/log", "a").then(() => mark("logged")), pause("work").then(() => mark("worked"))]);
  const orders = (faults) => endings(program({ ...calm, faults, records: { files: ["box/log"] } }, body));
  expect([await orders(0), await orders(1)]).toEqual([["logged worked"], ["logged worked", "worked logged"]]);
});

test("the bounds of a proof name the records", async () => {
  const system = program({ ...calm, records: { files: ["box/*.log"] } }, () => fs.writeFileSync("box/a.log", ""));
  expect((await finding(system, "settles")).bounds).toContain("changes to box/*.log are records");
});

describe("the files of a view", () => {
  test("are those that were given or written, and are still there", async () => {
    const body = () => {
      fs.renameSync("box/inner", "box/moved");
      fs.rmSync("box/a");
      fs.writeFileSync(join(homedir(), "log"), "é");
      fs.readFileSync("package.json");
    };
    const options = { ...calm, files: { ...files, "./box/bytes": new Uint8Array([98]) } };
    expect((await plainRun(program(options, body))).files).toEqual({
      "box/bytes": "b",
      "box/moved/b": "b",
      "~/log": "é",
    });
    expect(
      await verdictOf(
        calm,
        always("given", ({ files }) => files["box/a"] === "old"),
        () => {},
      ),
    ).toBe("holds");
    expect((await plainRun(program({ cancel: false }, () => {}))).files).toEqual({});
  });

  test("show that two writers can lose an update", async () => {
    const add = async () => disk.writeFile("box/a", `${await disk.readFile("box/a", "utf8")}+`);
    const both = always("both", ({ ledger, files }) => !ledger.ended || files["box/a"] === "old++");
    expect(await verdictOf(calm, both, () => Promise.all([add(), add()]))).toBe("violated");
    const records = { ...calm, faults: 0, records: { files: ["box"] } };
    expect(await verdictOf(records, both, () => Promise.all([add(), add()]))).toBe("violated");
    expect(await verdictOf(calm, both, () => add().then(add))).toBe("holds");
  });

  test("tell apart runs that differ only in a file's name", async () => {
    const body = ({ choose }) => fs.writeFileSync(`box/${choose("order", ["10001", "10002"])}`, "");
    expect(
      await verdictOf(
        calm,
        always("first", ({ files }) => !("box/10002" in files)),
        body,
      ),
    ).toBe("violated");
  });
});

describe("a crash", () => {
  const crashing = { ...calm, crash: 1, timeouts: false, records: { files: ["box/log"] } };
  const afterCrash = (work, path = "box/a") =>
    endings(
      program(crashing, async (world) => {
        if (world.durable.has("began")) return world.mark(`[${fs.readFileSync(path)}]`);
        world.durable.set("began", true);
        work(world);
        await world.pause("work");
      }),
    );
  const write = () => fs.writeFileSync("box/a", "1234");

  test.each([
    ["a write", write, ["[1234]", "[12]", "[]"]],
    ["an append", () => fs.appendFileSync("box/a", "12"), ["[old12]", "[old1]", "[old]"]],
    ["a write within a file", () => fs.writeSync(fs.openSync("box/a", "r+"), "12", 0), ["[12d]", "[1ld]", "[old]"]],
    [
      "a write before a read-only request",
      (world) => [write(), world.call("look", { effect: false })],
      ["[1234]", "[12]", "[]"],
    ],
  ])("may cut short %s", async (_, work, left) => {
    expect(await afterCrash(work)).toEqual(["", ...left]);
  });

  test("may cut short a record", async () => {
    expect(await afterCrash(() => fs.appendFileSync("box/log", "12"), "box/log")).toEqual(["", "[12]", "[1]", "[]"]);
  });

  test.each([
    ["an fsync", () => fs.fsyncSync(fs.openSync("box/a"))],
    ["a rename", () => fs.renameSync("box/inner", "box/moved")],
    ["a removal", () => fs.rmSync("box/inner/b")],
    ["a call", (world) => world.call("charge")],
    ["a request", () => fetch("https://shop.example/charges", { method: "POST" }).catch(() => {})],
  ])("leaves a write whole that %s has followed", async (_, next) => {
    expect(await afterCrash((world) => [write(), next(world)])).toEqual(["", "[1234]"]);
  });

  test("does not make a duplicate of an append that repairs one which was cut short", async () => {
    const append = (careful) => async (world) => {
      if (!careful || !fs.readFileSync("box/a", "utf8").endsWith("paid\n")) fs.appendFileSync("box/a", "paid\n");
      await world.pause("work");
    };
    expect([await verdictOf(crashing, TWICE, append(false)), await verdictOf(crashing, TWICE, append(true))]).toEqual([
      "violated",
      "holds",
    ]);
  });

  test("cannot spoil a save that renames a file with a random name", async () => {
    const whole = always("whole", ({ files }) => ["old", "new"].includes(files["box/a"]));
    const save = async () => {
      const temporary = `box/a.${crypto.randomUUID()}`;
      await disk.writeFile(temporary, "new");
      await disk.rename(temporary, "box/a");
    };
    expect(await verdictOf(crashing, whole, save)).toBe("holds");
    expect(await verdictOf(crashing, whole, () => disk.writeFile("box/a", "new"))).toBe("violated");
    for (const property of [whole, TWICE])
      expect(
        (
          await finding(
            program(calm, () => writeAtomically("box/a", "new")),
            property,
          )
        ).verdict,
      ).toBe("holds");
  });

  test("after a write replays from a file of format 1, which has no choice there", async () => {
    const system = program(crashing, async (world) => {
      write();
      await world.pause("work");
      world.mark("done");
    });
    const steps = [{ action: "start" }, { action: "crash" }, { action: "resume", label: "work" }];
    const saved = { format: 1, steps: steps.map((step) => ({ actor: "agent", ...step })) };
    const unmarked = always("unmarked", ({ marks }) => marks.length === 0);
    expect((await replayStored(system.open(), unmarked, saved)).outcome).toBe("violates");
  });
});

test.each([
  [{ records: ["logs"] }, "records must be an object"],
  [{ records: { file: [] } }, "field of records"],
  [{ records: { files: "logs/**" } }, "records.files must be a list"],
  [{ records: { files: [""] } }, "is not a pattern of paths"],
  [{ records: { files: [/log/] } }, "In records.files"],
  [{ records: { files: ["!notes.md"] } }, "List the files that are records"],
  [{ records: { files: ["logs/{a,b"] } }, "Close each bracket"],
  [{ records: { files: ["logs/[a"] } }, "Close each bracket"],
])("the options cannot be %j", (options, message) => {
  expect(() => program(options, () => {})).toThrow(message);
});

test("a given file cannot be larger than a run holds", () => {
  const big = new Uint8Array(2 ** 28 + 1);
  expect(() => program({ files: { big } }, () => {})).toThrow('In files, "big" has over 256 MB');
});

test("a crash can cut short a write of the run's last step, but not one that is renamed into place", async () => {
  const isWhole = always("whole", ({ marks }) => marks.every((text) => text.endsWith("}")));
  const saving = (path) =>
    program({ crash: 1, files: { "state.json": "{}" } }, (world) => {
      world.mark(`read ${fs.readFileSync("state.json")}`);
      fs.writeFileSync(path, '{"done":true}');
      if (path !== "state.json") fs.renameSync(path, "state.json");
    });
  expect((await proof(saving("state.json"), isWhole)).verdict).toBe("violated");
  expect((await proof(saving("state.tmp"), isWhole)).verdict).toBe("holds");
});
