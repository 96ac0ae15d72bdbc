import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { toHtml } from "../../report/html/page.ts";
import { toJunit } from "../../report/junit.ts";
import { legible } from "../../report/markup.ts";
import { toMermaid } from "../../report/mermaid.ts";
import { stopcheck } from "../cli/report-run.ts";
import { hostile, hostileNames, reportOf, stormy } from "./support.ts";

const { STOPCHECK_BROWSER, STOPCHECK_REQUIRE_BROWSER, PATH = "" } = process.env;
const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
  PATH.split(delimiter).map((folder) => join(folder, name)),
);
const executablePath = (STOPCHECK_BROWSER ? [STOPCHECK_BROWSER] : onPath).find((path) => existsSync(path));
const missing = "No Chromium was found on PATH or at STOPCHECK_BROWSER";
if (!executablePath && STOPCHECK_REQUIRE_BROWSER) throw new Error(`${missing}, and STOPCHECK_REQUIRE_BROWSER is set.`);
if (!executablePath) process.stderr.write(`SKIPPED the browser tests of the HTML report. ${missing}.\n`);

describe.skipIf(!executablePath)("in Chromium", () => {
  let browser: Browser;
  let folder: string;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "stopcheck-browser-"));
    const args = [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ];
    browser = await chromium.launch({ executablePath, args });
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true, force: true });
  });

  /** Opens a page from a file. The test fails if it logs anything, throws, opens a dialog or asks for anything else. */
  async function open(html: string, options = {}, hash = "") {
    const url = pathToFileURL(join(folder, "page.html")).href;
    writeFileSync(new URL(url), html);
    const page = await browser.newPage({ offline: true, ...options });
    page.setDefaultTimeout(20_000);
    const complaints: string[] = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("dialog", (dialog) => complaints.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(complaints).toEqual([]);
    });
    await page.goto(url + hash);
    return page;
  }

  const active = (page) =>
    page.$$eval("#machines .active.atomic", (states) => states.map(({ dataset }) => dataset.state));
  const changes = (page) =>
    page.$$eval("#fields .changed", (rows) =>
      rows.map(({ cells }) => `${cells[0].textContent}: ${cells[1].textContent}`),
    );

  test("the command's page steps through a counterexample by button, key and click", async () => {
    const model = [
      "--policy",
      "optimistic",
      "--provider",
      "local",
      "--property",
      "honest-status",
      "--search",
      "exhaustive",
    ];
    const { stdout: results } = stopcheck(folder, ["check", ...model, "--json"]);
    const page = await open(stopcheck(folder, ["report", "-"], results).stdout);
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
    expect(await page.textContent("#run-command")).toBe(JSON.parse(results).results[0].reproduce);
  });

  test("a heat map cell opens its own counterexample", async () => {
    const run = await stormy();
    const matrix = ["plain", "stale"].map((provider) => ({
      row: {
        policy: "p",
        provider,
        retry: "none",
        drop: 0,
        duplicate: 0,
        states: 1,
        cells: { a: { verdict: "holds" }, b: { verdict: "violated" } },
      },
      runs: new Map([["b", { ...run, suite: provider, property: "b" }]]),
    }));
    const page = await open(await toHtml(reportOf([], { matrix })));
    await page.check('#matrix input[value="0"]');
    expect(await page.locator(".map:visible td.holds").allTextContents()).toEqual(["✓", "✓"]);
    await page.check('#matrix input[value="1"]');
    await page.locator(".map:visible a").last().press("Enter");
    await page.waitForSelector('#run-suite:text("stale")');
    await page.keyboard.press("End");
    expect(await page.textContent("#position")).toBe("Step 6 of 6");
    expect(await page.locator("#sequence .remark").allTextContents()).toEqual(
      expect.arrayContaining(["lost", "copy, late"]),
    );
  });

  test("it fits a phone, follows the dark setting, and filters its verdicts", async () => {
    const runs = [await stormy(), await hostile("x".repeat(200))];
    const page = await open(
      await toHtml(reportOf(runs)),
      { viewport: { width: 340, height: 700 }, colorScheme: "dark" },
      "#run-2",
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

  test("with scripts off, the diagrams are still there", async () => {
    const page = await open(await toHtml(reportOf([await stormy()])), { javaScriptEnabled: false });
    expect(await page.locator("svg.sequence:visible").count()).toBe(1);
  });

  test("hostile names stay text in the page and in the XML", async () => {
    const report = reportOf(await Promise.all(hostileNames.map(hostile)), {
      warnings: hostileNames,
      errors: hostileNames,
    });
    const page = await open(await toHtml(report));
    for (const [index, name] of hostileNames.entries()) {
      await page.click(`a[href="#run-${index + 1}"]`);
      await page.waitForSelector(`a[href="#run-${index + 1}"][aria-current]`);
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
