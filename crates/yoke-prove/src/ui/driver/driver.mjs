// Visits pages for Yoke. Reads a `Job` as JSON on standard input and writes `result.json` and the
// screenshots into the current folder. It reports what it saw; Yoke compares and judges.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";

/**
 * @import { Browser, Page, Request } from "playwright-core"
 * @typedef {"chromium" | "firefox" | "webkit"} Engine
 * @typedef {{ width: number, height: number }} Size
 * @typedef {{ browser: Engine, path: string, size: Size, screenshot: boolean, audit: boolean }} PlannedVisit
 * @typedef {object} Job
 * @property {string} tools The folder that holds `node_modules`.
 * @property {string} origin
 * @property {Partial<Record<Engine, string>>} programs The browsers found on this machine.
 * @property {PlannedVisit[]} visits
 * @property {string[]} mask
 * @property {Size} largest
 * @property {number} seconds The time limit of one visit.
 * @typedef {{ url: string, kind: string, status?: number }} Fetched
 * @typedef {{ rule: string, impact: string, target: string, help: string, html: string, fix: string }} Violation
 * @typedef {object} Seen
 * @property {string} [failure]
 * @property {{ stable: boolean, cut: boolean }} [shot]
 * @property {Violation[]} [violations]
 * @property {string[]} errors
 * @property {Fetched[]} failed
 * @property {Fetched[]} blocked
 */

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
/** What dev servers draw over a page, and visitors never see. */
const DEV_TOOLS = "astro-dev-toolbar, nextjs-portal, #nuxt-devtools-container";
const MAX_LISTED = 20;
const MAX_ELEMENTS_OF_A_RULE = 100;
const QUIET_MS = 250;

/** @type {Job} */
const job = JSON.parse(readFileSync(0, "utf8"));
const load = createRequire(join(job.tools, "package.json"));
/** @type {typeof import("playwright-core")} */
const playwright = load("playwright-core");
const axeSource = readFileSync(load.resolve("axe-core/axe.min.js"), "utf8");

/**
 * Short text that is the same on any port.
 * @param {unknown} value
 * @param {number} length
 */
function plain(value, length = 300) {
  const text = stripVTControlCharacters(value instanceof Error ? value.message : String(value));
  return Buffer.from(text.replaceAll(job.origin, "").slice(0, length)).toString();
}

/**
 * @template T
 * @param {T[]} list
 * @param {T} item
 */
function note(list, item) {
  const known = list.some((other) => JSON.stringify(other) === JSON.stringify(item));
  if (!known && list.length < MAX_LISTED) list.push(item);
}

/**
 * A proxy that hangs up. Unlike request interception, it also stops redirects, sockets and workers.
 * @returns {Promise<string>}
 */
function deadEnd() {
  const server = createServer((socket) => socket.destroy()).unref();
  return new Promise((resolve) => {
    server.listen(0, "127.0.0.1", () => {
      resolve(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);
    });
  });
}

/**
 * Playwright's own Firefox is patched for it. A stock one is driven over WebDriver BiDi, which cannot
 * emulate media features, so preferences stand in for them.
 * @param {Engine} engine
 */
function isStockFirefox(engine) {
  return engine === "firefox" && Boolean(job.programs.firefox) && !existsSync(playwright.firefox.executablePath());
}

/**
 * @param {Engine} engine
 * @param {string} server
 */
function launch(engine, server) {
  const executablePath = job.programs[engine];
  const proxy = { server, bypass: LOOPBACK.join(",") };
  if (engine === "chromium") {
    // The first rule takes away Chromium's own exceptions, such as link-local addresses.
    proxy.bypass = `<-loopback>,${proxy.bypass}`;
    const args = ["--disable-gpu", "--disable-quic", "--disable-lcd-text", "--disable-partial-raster"];
    return playwright.chromium.launch({ executablePath, proxy, args });
  }
  if (isStockFirefox(engine)) {
    const firefoxUserPrefs = { "ui.prefersReducedMotion": 1, "layout.css.prefers-color-scheme.content-override": 1 };
    return playwright.firefox.launch({ executablePath, proxy, firefoxUserPrefs, channel: "moz-firefox" });
  }
  return playwright[engine].launch({ proxy });
}

/**
 * Records the page's faults in `seen`, and returns a wait for its requests to end.
 * @param {Page} page
 * @param {Seen} seen
 */
function watch(page, seen) {
  /** @type {Set<Request>} */
  const open = new Set();
  let last = Date.now();
  /** @param {Request} request @param {number} [status] */
  const fault = (request, status) => {
    const url = new URL(request.url());
    const own = request.isNavigationRequest() && request.frame() === page.mainFrame();
    if (own || !url.protocol.startsWith("http") || url.pathname === "/favicon.ico") return;
    const fetched = { url: plain(url.origin + url.pathname), kind: request.resourceType(), status };
    note(LOOPBACK.includes(url.hostname) ? seen.failed : seen.blocked, fetched);
  };
  /** @param {Request} request */
  const close = (request) => {
    if (open.delete(request)) last = Date.now();
  };
  page.on("pageerror", (error) => note(seen.errors, plain(error)));
  page.on("request", (request) => request.resourceType() === "eventsource" || open.add(request));
  page.on("response", (response) => response.status() >= 400 && fault(response.request(), response.status()));
  page.on("requestfinished", close);
  page.on("requestfailed", (request) => {
    close(request);
    // A request that the page called off is no fault.
    if (!/abort|cancel/i.test(request.failure()?.errorText ?? "")) fault(request);
  });
  return async () => {
    const end = Date.now() + 5000;
    while (Date.now() < end && (open.size > 0 || Date.now() - last < QUIET_MS)) await sleep(25);
  };
}

/** In the page: loads lazy images, and waits for them and the fonts. */
async function loadEverything() {
  const images = [...document.images].map((image) => {
    image.loading = "eager";
    return image.decode().catch(() => {});
  });
  const patience = new Promise((resolve) => setTimeout(resolve, 10_000));
  await Promise.race([Promise.all([document.fonts.ready, ...images]), patience]);
}

/**
 * Takes screenshots until two in a row are equal.
 * @param {Page} page
 * @param {string} file
 */
async function photograph(page, file) {
  const whole = await page.evaluate(() => {
    const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
    return { width: scrollWidth, height: scrollHeight };
  });
  const cut = whole.width > job.largest.width || whole.height > job.largest.height;
  const take = () =>
    page.screenshot({
      fullPage: true,
      clip: cut ? { x: 0, y: 0, ...job.largest } : undefined,
      animations: "disabled",
      caret: "hide",
      mask: job.mask.map((selector) => page.locator(selector)),
      maskColor: "#8c959f",
    });
  let image = await take();
  let stable = false;
  for (let tries = 0; tries < 5 && !stable; tries++) {
    await sleep(50 + tries * 150);
    const next = await take();
    stable = next.equals(image);
    image = next;
  }
  writeFileSync(file, image);
  return { stable, cut };
}

/**
 * @param {Page} page
 * @returns {Promise<Violation[]>}
 */
async function audit(page) {
  // Evaluated rather than added as a script, which a content security policy would refuse.
  await page.evaluate(`${axeSource};undefined`);
  /** @type {import("axe-core").Result[]} */
  const rules = await page.evaluate(
    `axe.run(document, { resultTypes: ["violations"], iframes: false }).then((results) => results.violations)`,
  );
  return rules.flatMap((rule) =>
    rule.nodes.slice(0, MAX_ELEMENTS_OF_A_RULE).map((node) => ({
      rule: rule.id,
      impact: node.impact ?? rule.impact ?? "serious",
      target: plain(node.target.flat().join(" ")),
      help: plain(rule.help),
      html: plain(node.html, 200),
      fix: plain(node.failureSummary ?? "", 700),
    })),
  );
}

/**
 * @param {Page} page
 * @param {PlannedVisit} planned
 * @param {string} file
 * @param {Seen} seen
 */
async function look(page, planned, file, seen) {
  const quiet = watch(page, seen);
  const response = await page.goto(job.origin + planned.path, { timeout: 0 });
  if (response && response.status() >= 400) {
    seen.failure = `status ${response.status()}`;
    return;
  }
  await quiet();
  await page.evaluate(loadEverything);
  if (!LOOPBACK.includes(new URL(page.url()).hostname)) throw new Error("it leaves the site");
  await page.evaluate((selector) => {
    for (const tool of document.querySelectorAll(selector)) {
      if (tool instanceof HTMLElement) tool.style.setProperty("display", "none", "important");
    }
  }, DEV_TOOLS);
  if (planned.screenshot) seen.shot = await photograph(page, file);
  if (planned.audit) seen.violations = await audit(page);
}

/**
 * Looks at one page in a context of its own, so that no visit depends on an earlier one.
 * @param {Browser} browser
 * @param {PlannedVisit} planned
 * @param {string} file
 * @returns {Promise<{ seen: Seen, again: boolean }>}
 */
async function visit(browser, planned, file) {
  /** @type {Seen} */
  const seen = { errors: [], failed: [], blocked: [] };
  const context = await browser.newContext({
    viewport: planned.size,
    deviceScaleFactor: 1,
    locale: "en-US",
    timezoneId: "UTC",
    ...(isStockFirefox(planned.browser) ? {} : { colorScheme: "light", reducedMotion: "reduce" }),
    acceptDownloads: false,
  });
  let again = false;
  try {
    const late = sleep(job.seconds * 1000, undefined, { ref: false }).then(() => {
      seen.failure ??= `it was not done after ${job.seconds} seconds`;
    });
    await Promise.race([look(await context.newPage(), planned, file, seen), late]);
  } catch (error) {
    seen.failure = plain(error).split("\n")[0];
    again = true;
  }
  // Closing the page fails its open requests, which must not be counted.
  const result = structuredClone(seen);
  await context.close().catch(() => {});
  // Vite answers 504 and reloads the page when it finds a dependency that it has yet to bundle.
  return { seen: result, again: again || result.failed.some(({ status }) => status === 504) };
}

const proxy = await deadEnd();
/** @type {{ missing: Partial<Record<Engine, string>>, seen: (Seen | null)[] }} */
const result = { missing: {}, seen: job.visits.map(() => null) };
for (const engine of new Set(job.visits.map((planned) => planned.browser))) {
  const browser = await launch(engine, proxy).catch((error) => {
    result.missing[engine] = plain(error, 1500).replace(/╔[^]*/, "");
  });
  if (!browser) continue;
  for (const [index, planned] of job.visits.entries()) {
    if (planned.browser !== engine) continue;
    const first = await visit(browser, planned, `${index}.png`);
    result.seen[index] = (first.again ? await visit(browser, planned, `${index}.png`) : first).seen;
  }
  await browser.close();
}
writeFileSync("result.json", JSON.stringify(result));
