import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { settled, several } from "../../../test/support/review.ts";
import { expectAccessible, newPage, phone, press, sees, signedIn } from "./browser.ts";

test("a link that is opened while signed out leads there after sign-in, by token or by one-time link", async () => {
  const stack = await signedIn();
  const { id } = await stack.draft({ subject: "Your refund" });

  const page = await newPage(stack.apiUrl, phone);
  await page.goto(`/messages/${id}`);
  const token = page.getByLabel("Operator token");
  await token.fill(stack.agent.token);
  await press(page, "Sign in");
  await sees(page, "not an operator's token");
  await expectAccessible(page);
  await token.fill(`export OUTBOX_TOKEN=${stack.operator.token}`);
  await token.press("Enter");
  await page.getByRole("heading", { name: "Your refund" }).waitFor();
  expect(await page.evaluate(() => document.cookie + JSON.stringify(localStorage))).toBe("{}");
  await expectAccessible(page);

  await press(page, "More");
  await press(page, "Sign out");
  await token.waitFor();
  const env = { OUTBOX_PUBLIC_URL: stack.apiUrl };
  const { url } = (await stack.cli("owner", ["operator", "login", "--json"], { env })).json;
  await page.goto(url);
  await page.getByRole("heading", { name: "Your refund" }).waitFor();
  expect(page.url()).toBe(`${stack.apiUrl}/messages/${id}`);

  const latecomer = await newPage(stack.apiUrl);
  await latecomer.goto(url);
  await sees(latecomer, "outbox operator login");
  await latecomer.getByRole("alert").waitFor();
});

test("an operator retries a group, approves, corrects and settles, and each goes out once", async () => {
  const stack = await signedIn();
  const { page, copies, reaches } = stack;
  const dialog = page.getByRole("dialog");
  const full = await settled(stack, several(3), "dead", "mailbox_full");
  const [typo] = await settled(stack, [{ to: "bo@exmaple.com" }], "dead");
  const [arrived, lost] = await settled(
    stack,
    [{ to: "arrived@example.com" }, { to: "lost@example.com" }],
    "unconfirmed",
  );
  await stack.start("relay");

  await page.goto("/");
  await page.getByRole("heading", { name: "FAILING" }).waitFor();
  await expectAccessible(page);
  await page.keyboard.type("gr");
  await sees(page, "Retry once they have made room.");
  await expectAccessible(page);
  await press(page, "Retry all 3");
  await sees(dialog, "Retry 3 messages?");
  await expectAccessible(page);
  expect(await stack.state(full[0])).toBe("dead");
  await press(dialog, "Retry 3 messages");
  await sees(page, "Retried 3 messages.");
  for (const id of full) await reaches(id, "sent");

  await page.goto("/review/no_answer");
  const row = (address) => page.getByRole("listitem").filter({ hasText: address });
  await press(row("arrived@"), "Confirm sent");
  await press(dialog, "Confirm 1 message");
  expect((await reaches(arrived, "sent")).receipt).toMatchObject({ provider: "operator", id: "operator:ana" });
  await dialog.waitFor({ state: "detached" });
  await expectAccessible(page);
  expect(await page.getByRole("button", { name: /Retry/ }).count()).toBe(0);
  await press(row("lost@"), "Resend");
  await press(dialog, "Resend anyway");
  expect(await dialog.locator("input:invalid").count()).toBe(1);
  await dialog.getByLabel("may get it twice").check();
  await press(dialog, "Resend anyway");
  await reaches(lost, "sent");

  await page.goto(`/messages/${typo}`);
  await press(page, "Correct recipient");
  await dialog.getByLabel("Right address").fill("bo@");
  await press(dialog, "Send to this recipient");
  await dialog.getByRole("alert").waitFor();
  await dialog.getByLabel("Right address").fill("bo@example.com");
  await press(dialog, "Send to this recipient");
  await sees(page, "This corrects the recipient");
  await sees(page, "The provider accepted it.");

  await page.keyboard.type("ga");
  await sees(page, "Nothing waits for approval");
  const held = await stack.draft({ to: "cy@example.com", bcc: "quiet@example.com", text: "A new offer.", hold: true });
  await sees(page, "A new offer.");
  await sees(page, "quiet@example.com");
  await expectAccessible(page);
  await press(page, "Approve");
  await press(dialog, "Approve 1 message");
  await reaches(held.id, "sent");

  expect(["arrived", "lost", "bo", "cy"].map((name) => copies(`${name}@example.com`))).toEqual([0, 1, 1, 1]);
  expect(stack.smtp.received.count).toBe(6);
});

test("the keyboard selects and searches, and the verdict turns UNKNOWN when the API is lost", async () => {
  const stack = await signedIn();
  const { page } = stack;
  const ids = await settled(stack, [{ key: "order-1" }, { to: "dee@example.com" }, {}], "dead");
  await page.goto("/review/recipient_refused");
  await sees(page, "dee@example.com");
  await page.keyboard.type("jxjjx");
  await press(page, "Discard 2 selected");
  await page.getByRole("dialog").getByLabel("Note").press("Enter");
  await sees(page, "Discarded 2 messages.");
  expect(await Promise.all(ids.map(stack.state))).toEqual(["cancelled", "dead", "cancelled"]);

  await page.keyboard.press("/");
  const found = () => page.locator("[data-row] a").evaluateAll((links) => links.map(({ href }) => href.slice(-36)));
  for (const [words, id] of [
    ["Dee@example.com", ids[1]],
    ["order-1", ids[0]],
  ]) {
    await page.getByRole("searchbox").fill(words);
    await page.keyboard.press("Enter");
    await expect.poll(found).toEqual([id]);
  }
  await expectAccessible(page);
  await page.getByRole("searchbox").fill(ids[2]);
  await page.keyboard.press("Enter");
  await sees(page, "by operator ana");

  await page.goto("/");
  await page.getByRole("heading", { name: "FAILING" }).waitFor();
  process.kill(stack.api.pid, "SIGKILL");
  await page.getByRole("heading", { name: "UNKNOWN" }).waitFor();
});

test("a hostile draft is shown, and runs nothing, loads nothing and goes nowhere", async () => {
  const stack = await signedIn(phone);
  const { page } = stack;
  let connections = 0;
  const bait = createServer((socket) => {
    connections += 1;
    socket.destroy();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void bait.close());
  await once(bait, "listening");
  const url = `http://127.0.0.1:${bait.address().port}`;
  const html = `<meta http-equiv="refresh" content="0;url=${url}"><link rel="preconnect" href="${url}"><link rel="stylesheet" href="${url}">
    <style>@import "${url}"; p { background: url(${url}) }</style><p style="color: rgb(1, 2, 3)">Dear customer</p>
    <script>document.write("RAN"); fetch("${url}")</script><img src="${url}" onerror="document.write('RAN')">
    <img src="/v1/session"><iframe src="${url}"></iframe><object data="${url}"></object>
    <form action="${url}"><button>Pay</button></form><a href="${url}" target="_top">Win</a>`;
  const subject = `<img src=${url} onerror=alert(1)>`;
  const { id } = await stack.draft({ subject, html, text: "Pay \u202eevil", hold: true });

  const expectInert = async (frame) => {
    const greeting = frame.getByText("Dear customer");
    expect(await greeting.evaluate((element) => getComputedStyle(element).color)).toBe("rgb(1, 2, 3)");
    await frame.getByRole("button", { name: "Pay" }).dispatchEvent("click");
    expect(await frame.locator("body").innerText()).not.toContain("RAN");
  };
  await page.goto("/approvals");
  await page.getByRole("link", { name: subject }).waitFor();
  await sees(page, "Pay ⟨U+202E⟩evil");
  await expectInert(page.frameLocator("iframe"));
  await page.frameLocator("iframe").getByText("Win").dispatchEvent("click");
  await expectAccessible(page);
  expect(page.url()).toBe(`${stack.apiUrl}/approvals`);

  // Opened by itself, it has only the API's headers to hold it.
  await page.goto(`/v1/messages/${id}/html`);
  await expectInert(page);
  expect(connections).toBe(0);

  await page.goto(url).catch(() => {});
  expect(connections, "the bait does count a real visit").toBeGreaterThan(0);
});
