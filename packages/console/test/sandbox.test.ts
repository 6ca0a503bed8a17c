import { test } from "vitest";
import { launchOutbox, scratchFolder } from "../../../test/support/processes.ts";
import { expectAccessible, newPage, sees } from "./browser.ts";

test("the link that up prints signs in, and the sandbox shows what its stand-ins caught", async () => {
  const home = scratchFolder();
  const env = { OUTBOX_HOME: home, OUTBOX_PORT: "0" };
  const up = launchOutbox(["up", "--sandbox", "--demo"], { cwd: home, env, endWith: "SIGTERM" });
  const [link] = await up.printed(/http\S+\/sign-in#\w{48}/);
  const page = await newPage(new URL(link).origin);
  await page.goto(link);
  await page.getByRole("link", { name: "Sandbox" }).click();

  await page.getByText(/Order \d+/).click();
  await sees(page, "Your refund is on its way.");
  await expectAccessible(page);
  await page.getByRole("link", { name: "Texts" }).click();
  await sees(page, "arrives today");
  await page.getByRole("link", { name: "Alarms" }).click();
  await sees(page, "1 dead letter");
});
