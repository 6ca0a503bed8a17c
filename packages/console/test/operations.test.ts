import { expect, test } from "vitest";
import { expectAccessible, phone, press, sees, signedIn } from "./browser.ts";

test("the stop switch, a failing monitor and its incident, on a phone", async () => {
  const stack = await signedIn(phone);
  const { page, sql } = stack;
  const dialog = page.getByRole("dialog");
  const body = { slug: "backup", every: "24h" };
  const { pingUrl } = await stack.client().request({ method: "POST", path: "/v1/monitors", body });
  await fetch(`${pingUrl}/2`, { method: "POST", body: "No space left on device" });
  await stack.start("watchdog");
  await stack.alarm("backup");

  await page.goto("/");
  await press(page, "Stop all sending");
  await press(dialog, "Stop all sending");
  await sees(page, "Paused all sending.");
  expect(await sql`select actor from outbox.pauses`).toEqual([{ actor: "operator:ana" }]);

  await press(page, "More");
  await page.getByRole("link", { name: "Incidents" }).click();
  await press(page, "Resume");
  await press(dialog, "Resume");
  await sees(page, "Resumed all sending.");
  expect(await sql`table outbox.pauses`).toEqual([]);

  const incident = page.getByRole("article").filter({ hasText: "bot/backup" });
  await press(incident, "Silence");
  await press(dialog, "Silence");
  await sees(incident, "by operator ana");
  await expectAccessible(page);
  await incident.getByRole("link", { name: "Go to the cause" }).click();
  await page.getByRole("table").waitFor();
  await expectAccessible(page);
  await page.getByRole("link", { name: "bot/backup" }).click();
  await sees(page, "No space left on device");
  await expectAccessible(page);
});
