import { randomBytes } from "node:crypto";
import { Secret } from "@outbox/core";
import { parseDraft } from "@outbox/core/draft";
import * as db from "@outbox/db";
import { inject, onTestFinished } from "vitest";

export const silentLog = { debug() {}, info() {}, warn() {}, error() {} };

/** A connection that closes with the test. */
export function open(url, options = {}) {
  const sql = db.connect(url, { name: "test", connections: 4, ...options });
  onTestFinished(() => sql.end({ timeout: 0 }));
  return sql;
}

/** The URL of a new, empty database, as an owner who is no superuser. */
export function emptyDatabase(superuserUrl = inject("superuserUrl")) {
  return db.ensureOwner(new Secret(superuserUrl), `test_${randomBytes(6).toString("hex")}`);
}

/**
 * A migrated database with one agent and one operator, and helpers that use it as the services do.
 * The rate gate and the daily limits are wide open unless `guarded`, though every check still runs.
 */
export async function outboxDatabase({ sandbox = false, superuserUrl = undefined, guarded = false } = {}) {
  const url = await emptyDatabase(superuserUrl);
  await db.migrate(url, sandbox);
  const sql = open(url);
  const plenty = 1e9;
  if (!guarded) {
    await db.setKind(sql, "general", { limit: plenty });
    await db.setOverallCap(sql, { limit: plenty });
  }
  const addCaller = async (role, name, policy = {}) => {
    const token = (await db.addCaller(sql, role, name)).reveal();
    const limits = guarded ? {} : { dailyMails: plenty, dailyTexts: plenty };
    if (role === "agent") await db.setAgentPolicy(sql, name, { ...limits, ...policy });
    return { ...(await db.findCaller(sql, token)), token };
  };
  const agent = await addCaller("agent", "bot");
  const operator = await addCaller("operator", "ana");

  let serial = 0;
  const submit = (drafts, by = agent) =>
    db.admit(
      sql,
      drafts.map((fields) => {
        serial += 1;
        return db.toSubmission(
          by.id,
          parseDraft({ to: `person${serial}@example.com`, text: `Note ${serial}`, ...fields }),
        );
      }),
    );
  const get = (id) => db.getMessage(sql, operator, id);

  return {
    url,
    sql,
    agent,
    operator,
    addCaller,
    submit,
    get,
    login: (service) => db.setLogin(sql, url, service, "test", new Secret("test-password")),
    account: (fields = {}) =>
      db.registerAccount(sql, { channel: "email", name: "default", sender: "us@example.com", ...fields }),
    async draft(fields = {}, by = agent) {
      const [answer] = await submit([fields], by);
      if (answer instanceof Error) throw answer;
      return answer;
    },
    state: async (id) => (await get(id)).state,
    review: (id, action, options) => db.reviewMessage(sql, operator, id, action, options),
    /** Stands in for the passing of time. */
    backdate: (id, column) =>
      sql`update outbox.messages set ${sql(column)} = now() - interval '1 second' where id = ${id}`,
  };
}
