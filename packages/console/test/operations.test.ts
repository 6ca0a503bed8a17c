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
  await sees(page, "No space left on device");
  await expectAccessible(page);
  await page.goto("/monitors");
  await page.getByRole("link", { name: "bot/backup" }).waitFor();
  await expectAccessible(page);
});

test("an operator changes the gate, suppresses and lifts, and stops an agent", async () => {
  const stack = await signedIn();
  const { page, sql } = stack;
  const dialog = page.getByRole("dialog");
  const submit = async (label, fields = {}) => {
    await press(page, label);
    for (const [name, value] of Object.entries(fields)) await dialog.getByLabel(name).fill(value);
    await press(dialog, label);
    await dialog.waitFor({ state: "detached" });
  };

  await page.goto("/gate");
  await submit("Declare a kind", { Name: "digest", "Messages to each": "3", "In any span": "7d" });
  await submit("Exempt someone", { "Address or number": "+1 202 555 0123" });
  await sees(page.getByRole("row").filter({ hasText: "digest" }), "3 in 7d");
  await sees(page, "+12025550123");
  await expectAccessible(page);

  await page.keyboard.type("gs");
  await submit("Suppress someone", { "Address or number": "Gone+x@example.com", Why: "Asked by phone" });
  await sees(page.getByRole("table"), "Asked by phone");
  await expectAccessible(page);
  await submit("Lift");
  await sees(page, "Nobody is suppressed");

  const { id } = await stack.draft();
  await page.keyboard.type("ge");
  await submit("Pause");
  expect(await sql`select agent_id from outbox.pauses`).toEqual([{ agent_id: stack.agent.id }]);
  await press(page, "Cancel waiting");
  await press(dialog, "Cancel 1 message");
  await stack.reaches(id, "cancelled");
  await expectAccessible(page);
});
