import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { findProgram } from "@outbox/cluster";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { prepareStack } from "../../../test/support/stack.ts";

const axeSource = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

export const phone = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };

let browser;
beforeAll(async () => {
  browser = await chromium.launch({
    executablePath: findProgram("chromium"),
    // Chromium's own services would otherwise call home.
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ],
  });
});
afterAll(() => browser?.close());

/** A new browser profile. The test fails if one of the console's scripts throws or breaks its content policy. */
export async function newPage(baseURL, options = {}) {
  const context = await browser.newContext({ baseURL, viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(60_000);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on("console", (line) => {
    if (/Content Security Policy|Trusted/.test(line.text()) && !line.location().url.endsWith("/html"))
      faults.push(line.text());
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return context.newPage();
}

/** The built API as a process, and a page that is signed in to it. Each test starts what else it needs. */
export async function signedIn(options = {}) {
  const stack = await prepareStack();
  const [api, accountId] = await Promise.all([stack.start("api"), stack.account()]);
  const page = await newPage(stack.apiUrl, options);
  await page.request.post("/v1/session", { data: { token: stack.operator.token }, headers: { origin: stack.apiUrl } });
  return { ...stack, api, accountId, page };
}

/** In light and dark, with nothing wider than the screen. */
export async function expectAccessible(page) {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axeSource);
  for (const [colorScheme, only] of [
    ["dark", { runOnly: ["color-contrast"] }],
    ["light", {}],
  ]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate((options) => axe.run({ iframes: false, ...options }), only);
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`))).toEqual([]);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(page.viewportSize().width);
}

export function press(scope, name) {
  return scope.getByRole("button", { name, exact: true }).click();
}

export function sees(scope, text) {
  return scope.getByText(text).first().waitFor();
}
