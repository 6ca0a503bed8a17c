import * as db from "@outbox/db";
import { open } from "../../../test/support/database.ts";

/**
 * Adds one message in each state to an outbox that has the relay's moves, and gives their ids by state.
 * `fieldsFor(state)` may say more about each draft.
 */
export async function fillEveryState(outbox, fieldsFor = () => ({})) {
  const { sql, url, claim, mark, report, review } = outbox;
  const ids = {};
  const draftFor = (state) => ({
    to: `${state}@example.com`,
    key: `key-${state}`,
    subject: `About ${state}`,
    text: `This one ends up ${state}.`,
    ...fieldsFor(state),
  });
  const add = async (state, fields = {}) => {
    ids[state] = (await outbox.draft({ ...draftFor(state), ...fields })).id;
    return ids[state];
  };
  const ending = async (state, fate = state) => {
    await add(state);
    const claimed = await claim();
    await mark(claimed);
    await report(claimed, fate);
    return ids[state];
  };

  for (const state of ["sent", "dead", "unconfirmed"]) await ending(state);
  for (const state of ["delivered", "bounced"]) {
    const id = await ending(state, "sent");
    const [{ address }] = (await outbox.get(id)).recipients;
    const reason = state === "bounced" ? { code: "bounced", message: `550 <${address}> is unknown` } : null;
    await sql.begin(async (tx) => {
      await tx`set local search_path = outbox_routines, outbox`;
      await tx`select move(array[${id}::uuid], '{sent}', ${state}, ${reason}::jsonb, 'relay:test', ${state})`;
    });
  }
  await ending("retrying");
  await sql`update outbox.messages set due_at = now() + interval '1 hour' where id = ${ids.retrying}`;
  await add("sending");
  await claim();
  await review(await add("cancelled"), "cancel");
  await add("held", { hold: true });
  await add("queued");

  const fenced = await outbox.addCaller("agent", "fenced", { allow: ["*@example.org"] });
  ids.blocked = (await outbox.submit([draftFor("blocked")], fenced))[0].details.id;
  const agentSql = open(await db.setAgentLogin(sql, url, "bot"));
  [{ id: ids.draft }] = await agentSql`select outbox.enqueue(${JSON.stringify(draftFor("draft"))}::text::jsonb) as id`;
  return ids;
}
