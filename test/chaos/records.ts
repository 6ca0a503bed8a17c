/** What the outbox says of itself. The judge holds it against what the stand-ins received. */

const pidOf = (actor) => Number(actor.split("/").at(-1));

/** The process id of the relay that last claimed this recipient's message. */
export async function claimerOf(sql, address) {
  const [claim] = await sql`
    select h.actor from outbox.addressees a join outbox.history h using (message_id)
    where a.address = ${address} and h.event = 'claimed' order by h.position desc limit 1`;
  return claim && pidOf(claim.actor);
}

export async function anyInFlight(sql) {
  const [{ found }] = await sql`
    select exists (select from outbox.messages where state in ('queued', 'retrying'))
        or exists (select from outbox.messages where state = 'sending') as found`;
  return found;
}

/** `cause` and `since` say why and from when a message has needed an operator. */
export function readMessages(sql) {
  return sql`
    select m.id, m.state::text, m.fates::text[], d.recipients, d.channel::text, why.cause,
      case when why.cause is not null then (
        select coalesce(min(at), d.created_at) from outbox.history where message_id = m.id and reason ->> 'code' = why.cause
      ) end as since
    from outbox.messages m join outbox.drafts d using (id),
      lateral (select m.reasons[array_position(m.fates, m.state)] ->> 'code') as why (cause)`;
}

/** Each time that a lease ran out: whose it was, and what became of the message. */
export async function readRecoveries(sql) {
  const rows = await sql`
    select lost.message_id as id, lost.at, lost.state::text, claim.actor
    from outbox.history lost join outbox.history claim using (message_id, attempt)
    where lost.event = 'recovered' and claim.event = 'claimed'`;
  return rows.map(({ actor, ...recovery }) => ({ ...recovery, pid: pidOf(actor) }));
}
