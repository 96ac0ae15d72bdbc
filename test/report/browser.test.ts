import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { describe, expect, test } from "vitest";
import { findingOf } from "../../checker/verdict.ts";
import { agentModel } from "../../models/agent/agent-model.ts";
import { policies } from "../../policies/all.ts";
import { parseReport } from "../../report/files/read-results.ts";
import { toHtml } from "../../report/html/page.ts";
import { toJunit } from "../../report/junit.ts";
import { legible } from "../../report/markup.ts";
import { meaningOf } from "../../report/meanings.ts";
import { toMermaid } from "../../report/mermaid.ts";
import { stopcheck } from "../cli/run.ts";
import { executablePath, inSight, overlaps, phone, uncut, useBrowser } from "./browser.ts";
import { agentSource, pageOf, pagesIn } from "./pages.ts";
import { drawnRunOf, hostile, hostileNames, longRun, racing, reportOf, resultOf, stormy } from "./support.ts";

describe.skipIf(!executablePath)("in Chromium", () => {
  const { folder, open, urlOf } = useBrowser();
  const pages = pagesIn(folder);

  const shown = (page) =>
    page.$$eval("#run-suite, #run-property, #position", (parts) => parts.map((part) => part.textContent).join(", "));
  const soon = (read) => expect.poll(read, { timeout: 20_000 });
  const press = async (page, key, times) => {
    for (let time = 0; time < times; time++) await page.keyboard.press(key);
  };
  const openFirst = async (page) => {
    await page.locator("#verdicts .run a").first().click();
    await page.waitForSelector("#verdicts tr:first-child a[aria-current]");
    await page.keyboard.press("Home");
  };
  const scrollRight = (page, selector) =>
    page.locator(selector).evaluate((frame) => {
      frame.scrollIntoView({ block: "center" });
      frame.scrollLeft = frame.scrollWidth;
      return frame.scrollLeft;
    });
  const active = (page) =>
    page.$$eval("#machines .active.atomic", (states) => states.map(({ dataset }) => dataset.state));
  const changes = (page) =>
    page.$$eval("#fields .changed", (rows) =>
      rows.map(({ cells }) => `${cells[0].textContent}: ${cells[1].textContent}`),
    );

  test("the page steps through a counterexample by button, key and click", async () => {
    const model = agentModel({ policy: policies.optimistic, provider: "local" });
    const page = await open(await toHtml(reportOf([await drawnRunOf(model, [/dispatch/, /commit/, /cancel/])])));
    expect(await page.textContent("#position")).toBe("Step 0 of 3");
    expect(await active(page)).toContain("tool.idle");

    await page.click("#next");
    expect(await active(page)).toEqual(expect.arrayContaining(["tool.waiting.sent", "provider.effect.uncommitted"]));
    await page.keyboard.press("ArrowRight");
    expect(await page.textContent("#caption")).toMatch(/^provider commits call-1/);
    expect(await changes(page)).toContain("effects: 0 → 1");
    expect(await active(page)).toContain("provider.effect.committed");
    for (const _ of [1, 2]) await page.keyboard.press("ArrowRight");
    expect(await page.textContent("#position")).toBe("Step 3 of 3");
    expect(await changes(page)).toContain("status: pending → cancelled-before-commit");
    expect(await page.getAttribute("#sequence .current.violation", "data-step")).toBe("3");
    expect(await page.locator("#sequence .cancel").count()).toBe(1);

    await page.keyboard.press("ArrowLeft");
    expect(await active(page)).not.toContain("tool.settled.cancelled-before-commit");
    await page.click('#sequence [data-step="1"] .number');
    expect(await page.textContent("#position")).toBe("Step 1 of 3");
    await page.click('#machines button:text("tool-2")');
    expect(await active(page)).toContain("tool.idle");
  });

  test("a saved run gets a built-in meaning by its name, unless the property is the user's own", async () => {
    const run = await stormy();
    const page = await open(await pageOf([run, { ...run, suite: "own", description: "" }]));
    expect(await page.textContent("#run-cure")).toBe(meaningOf("honest-status").cure);
    await page.click("#verdicts tr:nth-child(2) a");
    await soon(() => page.locator(".means:visible, .cure:visible").count()).toBe(0);
  });

  test("a violation comes with what its property means, and its cure", async () => {
    const page = await open(await pages.program());
    const words = () => page.locator("#run-means:visible, .cure:visible").allTextContents();
    const { means, cure } = meaningOf("no-dispatch-after-cancel");
    expect(await words()).toEqual([means, `Usual fix: ${cure}`]);
    expect(await page.textContent("#diagram-0 figcaption")).toContain(cure);
    await page.click('#verdicts tr:has-text("never-charged") a');
    await soon(words).toEqual(["No money moves."]);
  });

  test("on a phone, the last step's number and the ending stay in sight as the diagram scrolls", async () => {
    const page = await open(await pages.program(), { ...phone, asIs: true });
    await page.click('#verdicts tr:has-text("never-charged") a');
    await page.waitForSelector('#run-property:text-is("never-charged")');
    await page.keyboard.press("End");
    const last = await page.textContent("#sequence .current .number");
    expect(await page.textContent("#sequence .ending")).toBe(`✕ Violated at step ${last}`);
    const marks = "#sequence :is(.current .number, .ending)";
    expect(await uncut(page, marks)).toEqual([true, true]);
    expect(await inSight(page, "#sequence .current .bar")).toEqual([true]);
    expect(await scrollRight(page, "#sequence .picture")).toBeGreaterThan(100);
    await soon(() => uncut(page, marks)).toEqual([true, true]);
  });

  test.each([
    ["a phone", phone],
    ["a desktop", {}],
  ])("on %s, a program's step shows its marked line, as text, and what the run waits for", async (_, size) => {
    const page = await open(await pages.program(), { ...size, asIs: true });
    await openFirst(page);
    await press(page, "ArrowRight", 2);
    expect(await page.textContent("#source figcaption")).toBe("agent.mjs:3 is where it waits");
    expect(await page.textContent("#source .line:has(mark)")).toBe(`3${agentSource[2]}`);
    expect(await page.locator("#waiting li").allTextContents()).toEqual(["a timer of 500 ms (at agent.mjs:3)"]);
    expect(await inSight(page, "#source mark, #waiting li, #sequence .current .bar")).toEqual([true, true, true]);
    await page.keyboard.press("End");
    expect(await page.textContent("#source figcaption")).toBe("agent.mjs:4 has a part in this step");
    expect(await page.textContent("#source mark")).toBe(agentSource[3]);
    expect(await page.locator("#waiting li").allTextContents()).toEqual(["the answer to charge (at agent.mjs:4)"]);
    expect(await page.locator("img").count()).toBe(0);
  });

  test("the copied command reproduces the violation in the project's shell, and the button says that it copied", async () => {
    const page = await open(await pages.program(), { asIs: true });
    await openFirst(page);
    await page.click("#copy");
    await page.waitForSelector('#copy:text-is("Copied")');
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    const env = {
      PATH: process.env.PATH,
      HOME: folder,
      npm_config_offline: "true",
      npm_config_update_notifier: "false",
    };
    const { status, stdout } = spawnSync("sh", ["-c", copied], { cwd: folder, env, encoding: "utf8" });
    expect(stdout).toContain("no-dispatch-after-cancel: a request was sent after the stop");
    expect(status).toBe(1);
  });

  test("where the clipboard is refused, the command is selected and the button does not claim a copy", async () => {
    const page = await open(await pages.program(), { asIs: true });
    await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
    await page.click("#copy");
    await page.waitForSelector('#copy:text-is("Selected: copy it by hand")');
    expect(await page.evaluate(() => String(getSelection()))).toMatch(/^npx stopcheck check /);
  });

  test("on a phone, the benchmark has each policy beside its whole figures", async () => {
    const page = await open((await pages.benchmark()).html, { viewport: { ...phone.viewport, height: 3000 } });
    expect(await uncut(page, ".panel tbody :is(th, .figure)")).toEqual(Array(5 * 5 * 4).fill(true));
    const offsets = await page.$$eval(".panel tbody .figure", (cells) =>
      cells.map((cell) => Math.abs(cell.offsetTop - cell.parentElement.cells[0].offsetTop)),
    );
    expect(Math.max(...offsets)).toBeLessThan(5);
    expect(await page.textContent(".panel tbody")).toMatch(/\.\d{4}/);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(phone.viewport.width);
  });

  test("the benchmark says what each measure is, which way is better, and what is wrong on purpose", async () => {
    const { html, printed } = await pages.benchmark();
    const page = await open(html, { asIs: true });
    const meanings = await page.locator(".panel .note").allTextContents();
    expect(meanings.map((text) => /^.{30,}\. (\w+) is better\.$/.exec(text)[1]).join()).toBe(
      "Lower,Lower,Lower,Lower,Higher",
    );
    const names = await page.locator(".panel").first().locator("tbody th").allTextContents();
    expect(names.filter((name) => name.includes("wrong"))).toEqual([names.at(-1)]);
    expect(names.at(-1)).toBe("optimistic wrong on purpose");
    const notes = await page.locator("#benchmark .note:visible").allTextContents();
    expect(notes.join()).toMatch(
      /good figures do not make a policy safe.*optimistic is wrong on purpose: takes silence/,
    );
    for (const note of notes) expect(printed.replace(/\s+/g, " ")).toContain(note);
    expect(printed).toMatch(/^optimistic +worst.*\n\(wrong on purpose\) +best/m);
    expect(printed).toMatch(/^trusting +worst.*\n +best/m);
  });

  test("a trace has no command, so its page has nothing to copy", async () => {
    const page = await open(await pages.trace());
    expect(await page.isVisible("#run-explanation")).toBe(true);
    expect(await page.locator(".command:visible, #copy:visible, .notice:visible").count()).toBe(0);
  });

  test("a trace's verdict says in how many of its runs it was reached", async () => {
    const page = await open(await pages.trace(), { asIs: true });
    const evidence = (property) => page.textContent(`#verdicts tr:has(th:text-is("${property}")) .evidence`);
    expect(await evidence("no-dispatch-after-cancel")).toBe("1 of 2 runs");
    expect(await evidence("no-duplicate-effects")).toMatch(/^1 of 2 runs/);
    expect(await evidence("stable-status")).toMatch(/^2 runs/);
  });

  test("the chosen theme is kept after a reload", async () => {
    const page = await open(await pages.trace(), { colorScheme: "light", asIs: true });
    const scheme = () => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
    for (const chosen of ["dark", "light"]) {
      await page.click("#theme");
      await page.reload();
      expect(await scheme()).toBe(chosen);
    }
  });

  test("a heat map cell opens its own counterexample, and a link to it opens its map", async () => {
    const { html } = await pages.localMatrix();
    const page = await open(html);
    const map = () => page.getAttribute(".map:visible table", "aria-label");
    expect(await map()).toBe("honest-status");
    await page.check('#matrix input[value="0"]');
    await page.locator(".map:visible a").first().press("Enter");
    await soon(() => shown(page)).toMatch(/^known-outcome, cooperative on local, Step 0/);

    await page.goto(urlOf(html) + (await page.evaluate(() => location.hash)));
    expect(await map()).toBe("known-outcome");
    expect(await page.textContent("#matrix label:has(:checked)")).toContain("known-outcome");
    expect(await page.locator(".map:visible a[aria-current]").count()).toBe(1);
  });

  test("Back and a reload bring back a filter with its rows", async () => {
    const html = await pageOf([await racing(), await stormy()]);
    const page = await open(html);
    const filtered = async () => [
      await page.inputValue("#filter"),
      ...(await page.locator("#verdicts td.name:visible").allTextContents()),
    ];
    await page.fill("#filter", "shop");
    await page.click("#verdicts a:visible");
    await page.waitForSelector('#run-suite:text-is("shop")');
    await page.fill("#filter", "race");
    await page.goto(urlOf(html));
    expect(await filtered()).toEqual(["", "race", "shop"]);
    await page.goBack();
    await soon(filtered).toEqual(["race", "race"]);
    await page.goBack();
    await soon(filtered).toEqual(["shop", "shop"]);
    await page.reload();
    expect(await filtered()).toEqual(["shop", "shop"]);
  });

  test("a search that ran out of time is unfinished, in a new report and in an old one", async () => {
    const found = (evidence) => {
      const claim = { name: "settles", kind: "always" };
      return resultOf(findingOf(claim, { requested: "auto", interrupted: false, caveats: [], ...evidence }));
    };
    const [timeUp, proof] = ["The time was up.", { states: 2000 }];
    const cut = [
      found({ timeUp, proof: { ...proof, depth: 4, cut: timeUp } }),
      found({ timeUp, proof: { states: 3, depth: 1, cut: timeUp } }),
      found({ timeUp, proof: { ...proof, schedules: 50, faults: 0, cut: timeUp } }),
      found({ timeUp }),
    ];
    const doubted = found({ proof, caveats: [{ id: "d", kind: "doubt", text: "Nothing was reported." }] });
    const today = [...cut, found({ proof }), doubted];
    const old = today.map(({ unfinished: _, ...result }) => result);
    const others = [found({ timeUp, sampled: { runs: 150, states: 9, cut: timeUp } }), found({ proof, values: 2 })];
    const results = [...today, ...old, ...others].map((result, index) => ({ ...result, suite: String(index) }));
    const entries = parseReport(JSON.parse(JSON.stringify({ results })), "r.json").results.map((result) => ({
      result,
    }));
    const page = await open(await pageOf([], { entries }));
    const rows = await page.$$eval("#verdicts tbody tr", (rows) =>
      rows.map(({ cells }) => [cells[0].textContent, /^unfinished|^exhaustive|/.exec(cells[4].textContent)[0]]),
    );
    const words = [...Array(4).fill("unfinished"), "exhaustive", ""];
    expect(Object.values(Object.fromEntries(rows))).toEqual([...words, ...words, "unfinished", ""]);
  });

  test("it fits a phone, follows the dark setting, and filters its verdicts", async () => {
    const runs = [await stormy(), await hostile("x".repeat(200))];
    const page = await open(
      await pageOf(runs),
      { viewport: { width: 340, height: 700 }, colorScheme: "dark" },
      `#${new URLSearchParams({ suite: runs[1].suite, property: runs[1].property })}`,
    );
    expect(await page.textContent("#position")).toBe("Step 0 of 2");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(340);
    const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
    expect(await red()).toBeLessThan(50);
    await page.click("#theme");
    expect(await red()).toBeGreaterThan(200);
    await page.fill("#filter", "SHOP violated");
    expect(await page.locator("#verdicts tbody tr:visible").count()).toBe(1);
  });

  test("an address keeps its run and step, in a newer report and after Back", async () => {
    const [first, wanted] = [await racing(), await stormy()];
    const page = await open(await pageOf([first, wanted]));
    await page.click('#verdicts a:text("6 steps")');
    await page.waitForSelector('#run-suite:text-is("shop")');
    await press(page, "ArrowRight", 3);
    const hash = await page.evaluate(() => location.hash);

    await page.click('nav a:text("Verdicts")');
    await page.locator("#verdicts .run a").first().click();
    await page.waitForSelector('#run-suite:text-is("race")');
    for (const _ of [1, 2]) await page.goBack();
    await soon(() => shown(page)).toBe("honest-status, shop, Step 3 of 6");
    await page.click('nav a:text("Explorer")');
    await soon(() => new URL(page.url()).hash).toBe(hash);

    const another = { ...first, suite: "shop" };
    const visit = async (runs, address = hash) => page.goto(urlOf(await pageOf(runs)) + address);
    await visit([another, first, wanted]);
    expect(await shown(page)).toBe("honest-status, shop, Step 3 of 6");
    expect(await page.locator(".notice:visible").count()).toBe(0);
    await visit([first, another]);
    expect(await shown(page)).toBe(`honest-status, shop, Step 3 of ${another.steps.length}`);
    expect(await page.textContent(".notice:visible")).toContain("made for a run with other steps");
    await visit([first]);
    expect(await page.textContent(".notice:visible")).toContain(
      "honest-status in shop, which this report does not have",
    );
  });

  test("two seeds that found the same run each keep their own command", async () => {
    const run = await stormy();
    const page = await open(await pageOf([run, { ...run, command: "stopcheck check --seed b" }]));
    await page.locator("#verdicts .run a").last().click();
    await soon(() => page.textContent("#run-command")).toBe("npx stopcheck check --seed b");
  });

  test("the matrix's advice is the terminal's: one choice for each provider, with all its bounds", async () => {
    const { html, printed } = await pages.matrix();
    const page = await open(html);
    const oneLine = (text) => text.trim().replace(/\s+/g, " ");
    const advice = (await page.locator(".advice tbody tr").allInnerTexts()).map(oneLine);
    expect(advice).toEqual(["local, plain reconciling none known-outcome", "fencing fenced same-key nothing"]);
    const notes = await page.locator(".advice .note").allTextContents();
    expect(notes.at(-1)).toMatch(/2 calls, 1 at a time.* 1 lost and 1 copied message.*section of shielded is 1 call/);
    for (const text of [advice[1], ...notes]) expect(oneLine(printed)).toContain(text);
    expect(await inSight(page, ".advice :is(tbody tr, .note)")).not.toContain(false);
    expect(await page.textContent(".map:visible h3")).toBe(
      "honest-status In every state, what each status claims is true.",
    );
    const policies = await page.locator(".map:visible tbody .policy").allTextContents();
    expect(policies).toEqual(["fenced", "shielded", "cooperative", "reconciling", "optimistic wrong on purpose"]);
    await page.click('summary:text("What each property means")');
    expect(await page.locator("dt:visible").allTextContents()).toEqual(["known-outcome", "honest-status"]);
  });

  test("at phone width, the heat map's row labels stay as it scrolls sideways", async () => {
    const page = await open((await pages.matrix()).html, { ...phone, asIs: true });
    expect(await scrollRight(page, ".map:visible .scroll")).toBeGreaterThan(50);
    expect(await inSight(page, ".map:not([hidden]) tbody :is(th, td:last-child)")).toEqual(Array(35).fill(true));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(phone.viewport.width);
  });

  test("a screen reader gets each cell's policy, provider, property and verdict", async () => {
    const page = await open((await pages.matrix()).html, { asIs: true });
    const named = (role, name) => page.getByRole(role, { name, exact: true }).count();
    expect(await named("link", "optimistic on plain, retry same-key, 1 lost: honest-status violated")).toBe(1);
    expect(await named("cell", "fenced on fencing, retry none, 1 lost, 1 copied: honest-status holds")).toBe(1);
    expect(await named("link", "✕")).toBe(0);
  });

  test.each([
    ["a phone", phone],
    ["a laptop", { viewport: { width: 1280, height: 600 } }],
  ])("on %s, each step of a long run and each change of its ledger comes into view", async (_, size) => {
    const run = await longRun();
    const page = await open(await pageOf([run]), { ...size, asIs: true });
    const moves = ["Home", ...run.steps.map(() => "ArrowRight"), "Home", "ArrowRight", "End", "ArrowLeft"];
    // One call for all the moves, since each call to the browser costs more than a move.
    const { hidden, changed } = await page.evaluate((keys) => {
      const found = { hidden: [], changed: 0 };
      for (const [move, key] of keys.entries()) {
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        for (const element of document.querySelectorAll("#sequence .current .bar, #fields .changed, #next")) {
          const { x, y, width, height } = element.getBoundingClientRect();
          if (!element.contains(document.elementFromPoint(x + width / 2, y + height / 2))) found.hidden.push(move);
        }
        found.changed += document.querySelectorAll("#fields .changed").length;
      }
      return found;
    }, moves);
    expect(hidden).toEqual([]);
    expect(changed).toBeGreaterThan(20);
    expect(await page.$eval("#sequence .picture", (frame) => frame.scrollTop)).toBeGreaterThan(200);
    await soon(() => inSight(page, "#sequence .lane:last-child text")).toEqual([true]);
  });

  test("the ledger shows a field that is false throughout, and can show what it hid to fit a change", async () => {
    const page = await open(await pageOf([await stormy(), await longRun()]), phone);
    expect(await page.locator('#fields tr:has(th:text-is("authorized")) td').allTextContents()).toEqual([
      "false",
      "false",
    ]);
    await page.click("#verdicts tr:nth-child(2) a");
    await page.waitForSelector('#run-suite:text-is("long")');
    await page.keyboard.press("End");
    expect(await page.locator("#fields tr:not(.changed):visible").count()).toBe(0);
    await page.click("#all-fields");
    expect(await page.$eval("#fields", (frame) => frame.scrollWidth - frame.clientWidth)).toBe(0);
    expect(await page.locator("#fields tr:not(.changed):visible").count()).toBeGreaterThan(10);
  });

  test("no label of a late, lost or copied message touches a mark, a line or another label", async () => {
    const page = await open(await pageOf([await stormy(), await racing()]));
    await page.evaluate(() => document.documentElement.classList.remove("scripted"));
    expect(await page.locator("figure .remark").allTextContents()).toEqual(
      expect.arrayContaining(["lost", "late", "copy, late", "in flight"]),
    );
    expect(await overlaps(page)).toEqual([]);
  });

  test("with --no-source, the page has each step's place and none of the code", async () => {
    expect(await pages.program()).toContain("setTimeout(resolve");
    const { stdout } = await stopcheck(folder, [
      "report",
      "counterexamples/the-shop*/no-dispatch*.json",
      "--no-source",
    ]);
    expect(stdout).not.toContain("setTimeout(resolve");
    const page = await open(stdout);
    await press(page, "ArrowRight", 2);
    expect(await page.textContent("#source")).toMatch(/^agent.mjs:3 .*Its source is not in this page/);
  });

  test("with scripts off, the diagrams are still there", async () => {
    const page = await open(await pageOf([await stormy()]), { javaScriptEnabled: false });
    expect(await page.locator("svg.sequence:visible").count()).toBe(1);
  });

  test("hostile names stay text in the page and in the XML", async () => {
    const report = reportOf(await Promise.all(hostileNames.map(hostile)), {
      warnings: hostileNames,
      errors: hostileNames,
    });
    const page = await open(await toHtml(report));
    for (const [index, name] of hostileNames.entries()) {
      await page.locator("#verdicts .run a").nth(index).click();
      await page.waitForSelector(`#verdicts tr:nth-child(${index + 1}) a[aria-current]`);
      await page.keyboard.press("ArrowRight");
      for (const part of ["suite", "property", "explanation", "command"])
        expect(await page.textContent(`#run-${part}`)).toBe(legible(name));
      expect(await page.locator("#verdicts td.name").nth(index).textContent()).toBe(legible(name));
      expect(await page.locator("#machines .entered.atomic").count()).toBe(1);
    }
    expect(await page.locator("img, br, script").count()).toBe(2);
    const suites = await page.evaluate(
      (xml) =>
        [...new DOMParser().parseFromString(xml, "text/xml").querySelectorAll("parsererror, failure")].map((node) =>
          node.getAttribute("message"),
        ),
      toJunit(report),
    );
    expect(suites).toEqual(hostileNames.map((name) => legible(name).replace("\n", " ")));
  });

  test("Mermaid renders hostile names as the text that they are", async () => {
    const page = await open("<!doctype html><title>Mermaid</title>");
    await page.addScriptTag({ path: createRequire(import.meta.url).resolve("mermaid/dist/mermaid.min.js") });
    for (const name of hostileNames) {
      const shown = await page.evaluate(
        async (text) => {
          document.body.innerHTML = (await mermaid.render("diagram", text)).svg;
          return document.querySelector(".messageText").textContent;
        },
        toMermaid(await hostile(name)),
      );
      expect(shown).toBe(`${legible(name).replace("\n", " ")} (sent at 1)`);
    }
  });
});
