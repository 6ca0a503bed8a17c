import { readFileSync } from "node:fs";
import { states } from "@outbox/core";
import * as db from "@outbox/db";
import { expect, test } from "vitest";
import { emptyDatabase, open, outboxDatabase } from "../support/database.ts";
import { dumpSchema, fixturePath } from "../support/dumps.ts";

const versions = Array.from({ length: db.schemaVersion }, (_, index) => index + 1);

test.for(versions)("a database of version %i opens whole, with the schema of a new one", async (version) => {
  const url = await emptyDatabase();
  await open(url, { connections: 1 }).unsafe(readFileSync(fixturePath(version), "utf8"));
  await db.migrate(url, false);
  const fresh = await outboxDatabase();
  expect(await dumpSchema(url, "--schema-only"), "If this version is unreleased: npm run fixture").toBe(
    await dumpSchema(fresh.url, "--schema-only"),
  );

  const login = (service) => db.setLogin(open(url), url, service, "test").then(open);
  const [api, relay] = [await login("api"), await login("relay")];
  const operator = { role: "operator", id: 1, name: "ana" };
  const { messages } = await db.listMessages(api, operator, {});
  expect(messages.map(({ state }) => state).sort()).toEqual([...states].sort());
  expect(await db.admitIntake(relay, "relay:test")).toBe(1);
  for (const { id, state } of messages) {
    const message = await db.getMessage(api, operator, id);
    expect(message).toMatchObject({
      key: `key-${state}`,
      subject: `About ${state}`,
      text: `This one ends up ${state}.`,
      metadata: { state },
      recipients: [{ address: `${state}@example.com` }],
      receipt: ["sent", "delivered", "bounced"].includes(state) ? { response: "250 ok" } : null,
    });
    expect(message.history[0].event).toBe("drafted");
    expect(await db.getAttachments(api, id)).toEqual(["aGk="]);
  }
  const [{ counts }] = await api`select outbox_routines.state_counts() as counts`;
  expect(counts).toEqual({ ...Object.fromEntries(states.map((state) => [state, 1])), draft: 0, queued: 2 });
  expect(await db.listSuppressions(api, 10)).toMatchObject([{ address: "gone@example.com" }]);
  expect(await db.listPauses(api)).toMatchObject([{ agent: "fenced" }]);
  expect((await db.readFacts(api)).errors).toEqual({});
});
