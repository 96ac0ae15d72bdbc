import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

const { STOPCHECK_BROWSER, STOPCHECK_REQUIRE_BROWSER, PATH = "" } = process.env;
const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
  PATH.split(delimiter).map((folder) => join(folder, name)),
);
export const executablePath = (STOPCHECK_BROWSER ? [STOPCHECK_BROWSER] : onPath).find((path) => existsSync(path));
const missing = "No Chromium was found on PATH or at STOPCHECK_BROWSER";
if (!executablePath && STOPCHECK_REQUIRE_BROWSER) throw new Error(`${missing}, and STOPCHECK_REQUIRE_BROWSER is set.`);
if (!executablePath) process.stderr.write(`SKIPPED the browser tests of the HTML report. ${missing}.\n`);

export const phone = { viewport: { width: 390, height: 680 } };

/** One browser and one folder for the tests of the enclosing `describe`. */
export function useBrowser() {
  let browser: Browser;
  let shared: Page;
  let written = 0;
  let showing: string | undefined;
  const complaints: string[] = [];
  const folder = executablePath ? realpathSync(mkdtempSync(join(tmpdir(), "stopcheck-browser-"))) : "";
  beforeAll(async () => {
    const off = ["gpu", "quic", "background-networking", "component-update", "sync"];
    browser = await chromium.launch({ executablePath, args: off.map((name) => `--disable-${name}`) });
    shared = await newPage({ permissions: ["clipboard-read", "clipboard-write"] });
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true, force: true });
  });

  const prefix = pathToFileURL(join(folder, "page-")).href;

  async function newPage(options = {}) {
    const page = await browser.newPage({ offline: true, ...options });
    page.setDefaultTimeout(20_000);
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("dialog", (dialog) => complaints.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url().startsWith(prefix) || complaints.push(request.url()));
    return page;
  }

  /** Writes a page to a new file. */
  function urlOf(html: string): string {
    showing = undefined;
    const url = `${prefix}${++written}.html`;
    writeFileSync(new URL(url), html);
    return url;
  }

  /**
   * Opens a page from a file. The test fails if it logs anything, throws, opens a dialog or asks for anything else.
   * With `asIs`, a page that the last test left open is not loaded again, since loading is most of a test's cost.
   */
  async function open(html: string, options = {}, hash = "") {
    const { viewport = { width: 1280, height: 720 }, colorScheme = "light", asIs, ...others } = options;
    // A new tab costs more than most tests do, so those that can share one.
    const own = Object.keys(others).length > 0;
    const page = own ? await newPage(others) : shared;
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    onTestFinished(async () => {
      await (own ? page.close() : page.evaluate(() => localStorage.clear()));
      expect(complaints.splice(0)).toEqual([]);
    });
    if (!asIs || showing !== html) await page.goto(urlOf(html) + hash);
    showing = own ? undefined : html;
    return page;
  }

  return { folder, open, urlOf };
}

/** For each element, whether its middle is on the screen with nothing on top of it. */
export const inSight = (page, selector: string): Promise<boolean[]> =>
  page.$$eval(selector, (elements) =>
    elements.map((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }),
  );

/** For each element, whether all of it is on the screen from left to right, with nothing on top of either end. */
export const uncut = (page, selector: string): Promise<boolean[]> =>
  page.$$eval(selector, (elements) =>
    elements.map((element) => {
      const { left, right, y, height } = element.getBoundingClientRect();
      const ends = [left + 1, right - 1].map((x) => document.elementFromPoint(x, y + height / 2));
      const overflows = element instanceof HTMLElement && element.scrollWidth > element.offsetWidth;
      return !overflows && ends.every((found) => element.contains(found));
    }),
  );

/** The labels of messages that touch other text, a mark or a line, as the browser has drawn them. */
export const overlaps = (page): Promise<string[]> =>
  page.$$eval("figure svg.sequence", (diagrams) =>
    diagrams.flatMap((svg) => {
      const solid = [...svg.querySelectorAll("text, .bar, .end, .lifeline, .cancel-line, .cancel > *")];
      const points = [...svg.querySelectorAll(".route")].flatMap((route) =>
        Array.from({ length: route.getTotalLength() / 2 }, (_, index) => {
          const { x, y } = route.getPointAtLength(index * 2);
          return { x, y, width: 0, height: 0 };
        }),
      );
      const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
      return [...svg.querySelectorAll(".message text")].flatMap((label) => {
        const [box, others] = [
          label.getBBox(),
          solid.filter((other) => other !== label).map((other) => other.getBBox()),
        ];
        return [...others, ...points].some((other) => meet(box, other)) ? label.textContent : [];
      });
    }),
  );
