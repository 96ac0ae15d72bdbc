// biome-ignore-all assist/source/organizeImports: the copy of `fs` must be taken before stopcheck loads.
import { earlyFs } from "./early-fs.ts";
import { once } from "node:events";
import fs, { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { readFile, stat, writeFile } from "node:fs/promises";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeHeapSnapshot } from "node:v8";
import { runInThisContext } from "node:vm";
import { describe, expect, onTestFinished, test } from "vitest";
import writeAtomically from "write-file-atomic";
import { program } from "../../../programs/program.ts";
import { programProperties } from "../../../properties/programs/all.ts";
import { folder } from "../../runner/support.ts";
import { coldProgram, endings, finding, labels, plainRun, proof, replayed } from "../../programs/support.ts";
import { contents } from "./operations.ts";

const LATE = "no-dispatch-after-cancel";
const calm = { cancel: false };

/** Makes a new folder the working directory, and fails the test if anything in it is changed. */
function enter(files = {}, prepare = () => {}) {
  const [home, base] = [process.cwd(), folder({ "notes.md": "real", ...files })];
  process.chdir(base);
  prepare();
  const before = contents(base, true);
  onTestFinished(() => {
    process.chdir(home);
    expect(contents(base, true)).toEqual(before);
  });
  return base;
}

const marksOf = async (options, body) =>
  (await plainRun(program({ ...calm, ...options }, async (world) => world.mark(String(await body(world)))))).marks;

describe("a run's changes", () => {
  test("survive a crash, and are gone in the next run", async () => {
    enter();
    const system = program({ ...calm, crash: 1 }, async (world) => {
      fs.appendFileSync("notes.md", "+");
      await world.pause("work");
      world.mark(readFileSync("notes.md", "utf8"));
    });
    expect(await endings(system)).toEqual(["real+", "real++"]);
  });

  test("are no dispatch if it only makes a folder, or writes to a device", async () => {
    enter();
    const system = program({}, (world) => {
      fs.mkdirSync("logs/today", { recursive: true });
      for (const device of ["/dev/null", "/dev/stdout"]) writeFileSync(device, "");
      return world.call("charge", { signal: world.signal });
    });
    expect((await proof(system, LATE)).verdict).toBe("holds");
  });

  test("stay in the run through a descriptor, a handle or a stream that was opened outside it", async () => {
    enter();
    const [descriptor, handle] = [fs.openSync("notes.md", "a"), await fs.promises.open("notes.md", "a")];
    const stream = fs.createWriteStream("notes.md", { flags: "a" });
    await once(stream, "ready");
    const marks = await marksOf({}, async () => {
      fs.writeSync(descriptor, "1");
      await handle.appendFile("2");
      await new Promise((resolve) => stream.write("3", resolve));
      return process.platform === "linux" ? readFileSync("notes.md") : "real123";
    });
    expect(marks).toEqual(["real123"]);
    fs.closeSync(descriptor);
    await Promise.all([handle.close(), once(stream.end(), "close")]);
  });

  test("stay in the run if something outside wakes it after the check", async () => {
    enter();
    const waiting = [];
    await plainRun(
      program(calm, () => void new Promise((resolve) => waiting.push(resolve)).then(() => rmSync("notes.md"))),
    );
    for (const resolve of waiting) resolve();
    await sleep(1);
    expect([waiting.length > 0, existsSync("notes.md")]).toEqual([true, true]);
  });

  test("stay in the run if the host calls its listener", async () => {
    enter({
      "node_modules/tidy/index.js":
        'exports.tidy = () => process.once("tidy", () => require("fs").rmSync("notes.md"));',
    });
    await marksOf({}, async (world) => {
      (await world.import(join(process.cwd(), "node_modules/tidy/index.js"))).tidy();
      process.on("tidy", () => rmSync("notes.md"));
    });
    expect([process.emit("tidy"), process.listenerCount("tidy"), existsSync("notes.md")]).toEqual([true, 0, true]);
  });

  test.each([
    ["index.js", 'const fs = require("fs");'],
    ["index.mjs", 'import fs from "node:fs"; await fs.promises.stat(".");'],
  ])("stay in memory if a package makes them as it loads, and later runs have them: %s", async (main, start) => {
    const name = `cache-of-${main}`;
    const base = enter({
      [`node_modules/cache/${main}`]: `${start} fs.mkdirSync("${name}"); fs.writeFileSync("${name}/a", "kept");`,
    });
    const system = program(calm, async (world) => {
      await world.import(join(base, "node_modules/cache", main));
      await world.call(readFileSync(`${name}/a`, "utf8"));
    });
    expect((await proof(system, "no-duplicate-effects")).verdict).toBe("holds");
  });

  test("cannot be made by a command or a thread that a package starts as it loads", async () => {
    const base = enter({
      "node_modules/starter/index.js": `
        const starts = [() => require("child_process").execSync("rm notes.md"), () => new (require("worker_threads").Worker)("", { eval: true })];
        exports.errors = starts.map((start) => { try { start(); } catch ({ message }) { return message; } });`,
    });
    const load = async (world) => (await world.import(join(base, "node_modules/starter/index.js"))).errors;
    expect(await marksOf({}, load)).toEqual([
      expect.stringMatching(/not use a child process .*not use a worker thread/),
    ]);
  });

  test("are not seen by world.io, which is real", async () => {
    enter();
    const marks = await marksOf({}, (world) => {
      writeFileSync("notes.md", "changed");
      return world.io("read", () => readFile("notes.md"));
    });
    expect(marks).toEqual(["real"]);
  });

  test("by process.chdir are none if the folder is the same, or is missing", async () => {
    enter();
    const marks = await marksOf({}, () => {
      process.chdir(process.cwd());
      try {
        return process.chdir("missing");
      } catch (error) {
        return error.code;
      }
    });
    expect(marks).toEqual(["ENOENT"]);
  });

  test.each([
    ["process.chdir", () => process.chdir("..")],
    ["process.report.writeReport", () => process.report.writeReport("report.json")],
    ["v8.writeHeapSnapshot", () => writeHeapSnapshot("heap")],
    ["a file of over 256 MB", () => fs.truncateSync("notes.md", 2 ** 30)],
    ...("WriteFileJob" in process.binding("fs")
      ? [["a copy of fs.writeFile", () => earlyFs.writeFile("a", "", () => {})]]
      : []),
  ])("by %s end the check, even if the program catches that", async (what, change) => {
    enter();
    await expect(marksOf({}, () => (async () => change())().catch(() => {}))).rejects.toThrow(what);
  });
});

describe("an asynchronous call", () => {
  test("is one step, so a program that reads its prompt is proved", async () => {
    enter();
    const system = program({}, async (world) =>
      world.call(await readFile("notes.md", "utf8"), { signal: world.signal }),
    );
    for (const property of [LATE, "settles", programProperties["stops-promptly"], programProperties["no-leaks"]])
      expect((await proof(system, property)).verdict).toBe("holds");
  });

  test.each([
    ["readFile", () => readFile("notes.md")],
    ["stat", () => new Promise((resolve) => earlyFs.stat("notes.md", resolve))],
  ])("can have the cancel come first: %s", async (call, read) => {
    enter();
    const system = program({ microtasks: 0 }, async (world) => {
      world.signal.throwIfAborted();
      await read();
      await world.call("charge");
    });
    const result = await proof(system, LATE);
    expect(labels(result)).toEqual(["agent start", "agent cancel", `disk resume (label ${call})`]);
    const { scenes } = await replayed(system, LATE, result.path);
    expect(scenes[2]).toMatchObject({ lane: "disk", text: expect.stringContaining(`the ${call} of notes.md`) });
  });

  test("does not excuse a wait from before the cancel", async () => {
    enter();
    const system = program({}, (world) => Promise.all([readFile("notes.md"), world.pause("think")]));
    expect((await proof(system, programProperties["stops-promptly"])).verdict).toBe("violated");
  });

  test("that writes a file empties it in one step, and fills it in another", async () => {
    enter();
    const system = program(calm, (world) =>
      Promise.all([writeFile("notes.md", "new"), readFile("notes.md", "utf8").then((text) => world.mark(`[${text}]`))]),
    );
    expect(await endings(system)).toEqual(["[]", "[new]", "[real]"]);
  });

  test("can give a result that is out of date by the time of its callback", async () => {
    enter();
    const system = program(calm, (world) => {
      const claim = async () => {
        if (await stat("claimed").catch(() => false)) return;
        fs.mkdirSync("claimed", { recursive: true });
        world.effect("pay");
      };
      return Promise.all([claim(), claim()]);
    });
    expect((await proof(system, "no-duplicate-effects")).verdict).toBe("violated");
  });

  test("can have changed the disk before its callback, for other code and for a crash", async () => {
    enter();
    const watched = program(calm, async (world) => {
      const renamed = fs.promises.rename("notes.md", "other.md").then(() => world.mark("told"));
      await world.pause("look");
      world.mark(existsSync("other.md") ? "new" : "old");
      await renamed;
    });
    expect(await endings(watched)).toEqual(["new told", "old told", "told new"]);
    const crashed = program({ ...calm, crash: 1 }, async (world) => {
      if (!existsSync("other.md")) await fs.promises.rename("notes.md", "other.md").then(() => world.mark("told"));
    });
    expect(await endings(crashed)).toEqual(["", "told"]);
  });

  test("can be one of very many in a run that still ends, but not in one that polls for ever", async () => {
    enter();
    const verdict = async (count) => {
      const body = async () => {
        for (let read = 0; read < count; read++) await stat("notes.md");
      };
      return (await finding(coldProgram({ ...calm, maxSteps: 2 }, body), "settles", { search: "random", runs: 1 }))
        .verdict;
    };
    expect([await verdict(60), await verdict(Infinity)]).toEqual(["passed", "violated"]);
  });

  test("that removes a file can succeed twice, and one that appends can leave it empty for a moment", async () => {
    enter();
    const removing = program(calm, ({ mark }) =>
      Promise.all(
        [1, 2].map(() =>
          fs.promises.rm("notes.md").then(
            () => mark("removed"),
            () => {},
          ),
        ),
      ),
    );
    expect(await endings(removing)).toEqual(["removed", "removed removed"]);
    const look = (world) => world.mark(existsSync("log") ? `[${readFileSync("log")}]` : "none");
    const appending = program(calm, (world) =>
      Promise.all([fs.promises.appendFile("log", "a"), world.pause("look").then(() => look(world))]),
    );
    expect(await endings(appending)).toEqual(["[]", "[a]", "none"]);
  });

  test("that is cut off does not leave a package's queue waiting for later runs, or for the host", async () => {
    const file = join(folder(), "state.json");
    const floating = program({ timeouts: 0 }, (world) => {
      void writeAtomically(file, "x");
      return world.call("charge");
    });
    expect((await finding(floating, LATE)).verdict).toBe("violated");
    const crashing = program({ ...calm, crash: 1 }, () => writeAtomically(file, "x"));
    const reason = expect.stringContaining("a crash has cut off a call on the disk");
    expect(await finding(crashing, "settles", { runs: 30 })).toMatchObject({ verdict: "inconclusive", reason });
    expect(
      (
        await finding(
          program(calm, () => writeAtomically(file, "x")),
          "settles",
        )
      ).verdict,
    ).toBe("holds");
    await writeAtomically(file, "real");
    expect(readFileSync(file, "utf8")).toBe("real");
  });

  test("is not what a pause in a lane named disk is, so a library's first pause there is still a guess", async () => {
    const connect = runInThisContext("{ let ready; (pause) => (ready ??= pause()); }", "/node_modules/store/index.js");
    const system = program(calm, async (world) => {
      await connect(world.pause.bind(undefined, "connect", { lane: "disk" }));
      await world.call("charge");
    });
    expect((await finding(system, "no-duplicate-effects")).verdict).toBe("passed");
  });

  test("is stopped by its signal", async () => {
    enter();
    const system = program({ microtasks: 0 }, ({ signal, mark }) =>
      readFile("notes.md", { signal, encoding: "utf8" }).then(mark, ({ name, code }) => mark(`${name} ${code}`)),
    );
    expect(await endings(system)).toEqual(["AbortError ABORT_ERR", "real"]);
  });

  test("may name a random file", async () => {
    enter();
    const system = program(calm, () => readFile(`${crypto.getRandomValues(new Uint32Array(1))}`).catch(() => {}));
    expect((await proof(system, "settles")).verdict).toBe("holds");
  });

  test("that reads a real file's time makes the verdict a guess", async () => {
    enter();
    const system = program(calm, async (world) => world.mark(String((await stat("notes.md")).mtime > 0)));
    expect(await proof(system, "settles")).toMatchObject({
      verdict: "passed",
      reason: expect.stringContaining("a file's mtime"),
    });
  });

  test("that the user's code makes only once makes the verdict a guess", async () => {
    enter();
    let prompt: unknown;
    const system = program(calm, async (world) => {
      prompt ??= await readFile("notes.md", "utf8");
      await world.call(String(prompt));
    });
    expect((await finding(system, "no-duplicate-effects")).verdict).toBe("passed");
  });
});

describe("what a run finds", () => {
  test("the files option is laid over the disk", async () => {
    enter({ "docs/a.md": "a" });
    const files = { "notes.md": "given", "docs/new/b.md": new Uint8Array([98]), "~/.config/c": "c" };
    const read = () =>
      ["notes.md", "docs/a.md", "docs/new/b.md", join(homedir(), ".config/c")].map((path) => readFileSync(path));
    expect(await marksOf({ files }, read)).toEqual(["given,a,b,c"]);
  });

  test.each([
    [[], "files must be an object"],
    [{ "": "a" }, '"" is not the path of a file'],
    [{ "docs/": "a" }, '"docs/" is not the path of a file'],
    [{ a: 1 }, 'the content of "a" must be text or bytes'],
    [{ a: "", "a/b": "" }, '"a/b" and "a" cannot both be files'],
    [{ a: "", "./a": "" }, '"a" and "./a" cannot both be files'],
  ])("the files option cannot be %j", (files, message) => {
    expect(() => program({ files }, () => {})).toThrow(message);
  });

  test("a given file that only code outside the runs could have read makes the verdict a guess", async () => {
    enter();
    const verdict = async (files) =>
      (
        await proof(
          program({ ...calm, files }, () => {}),
          "settles",
        )
      ).verdict;
    const given = [{ ".env": "A=unread" }, { "notes.md": "unread" }, { "new.md": "unread" }];
    for (const [index, files] of given.entries()) expect(await verdict(files)).toBe(index < 2 ? "passed" : "holds");
  });

  test("a real file keeps its age, and is older than one that the run writes", async () => {
    const hourAgo = new Date(Date.now() - 3_600_000);
    enter({ "old.md": "" }, () => fs.utimesSync("old.md", hourAgo, hourAgo));
    const marks = await marksOf({}, () => {
      writeFileSync("new.md", "");
      const [old, real, written] = ["old.md", "notes.md", "new.md"].map((name) => fs.statSync(name).mtimeMs);
      return [Math.round((Date.now() - old) / 3_600_000), real < written, written === Date.now()];
    });
    expect(marks).toEqual(["1,true,true"]);
  });

  test("HOME is an empty folder", async () => {
    const look = () => [
      homedir() === process.env.HOME,
      userInfo().homedir === homedir(),
      readdirSync(homedir()).length,
    ];
    const real = homedir();
    expect(await marksOf({}, look)).toEqual(["true,true,0"]);
    expect(await marksOf({}, () => homedir() === real)).toEqual(["false"]);
  });

  test("a file of variables exists only if it is given, by whatever way it is looked for", async () => {
    const hidden = [".env", ".env.local", "api/.env", "api/prod.env"];
    const files = Object.fromEntries(
      [...hidden, ".env.example", "api/example.env", "python/.env/a"].map((name) => [name, "A=real"]),
    );
    enter(files, () => fs.symlinkSync(".env", "settings"));
    const look = () =>
      [...hidden, "settings", "/proc/self/environ", ".env.example", "api/example.env", "python/.env/a"].filter(
        existsSync,
      );
    expect(await marksOf({}, look)).toEqual([".env.example,api/example.env,python/.env/a"]);
    expect(await marksOf({}, () => readdirSync("."))).toEqual([".env.example,api,notes.md,python,settings"]);
    expect(await marksOf({ files: { ".env": "A=given" } }, () => readFileSync("settings"))).toEqual(["A=given"]);
  });
});
