import type { TransactionSql } from "postgres";
import { rethrowRefusal, type Sql } from "../connect.ts";
import { spellingsOf, standingAlone } from "./spellings.ts";

export interface Forgotten {
  /** How many messages were addressed to them. */
  messages: number;
  /** Those that were still waiting for them, or dead. */
  cancelled: string[];
  /** Messages that still wait for other people. Each is erased as soon as it is settled. */
  erasedLater: string[];
  /** Rows in which the address was replaced, by `table.column`. */
  redacted: Record<string, number>;
  /** Rows that still hold it, since they would stop working without it. */
  kept: Record<string, number>;
  suppressed: boolean;
}

const mailAddress = String.raw`[^][\s<>,;:"\\]+@[^][\s<>,;"\\]*[[:alnum:]]`;

class DryRun {
  readonly result: Forgotten;

  constructor(result: Forgotten) {
    this.result = result;
  }
}

/** Erases a person, all or nothing. Needs the owner's login, and reads every table. A dry run does it and rolls back. */
export async function forget(sql: Sql, address: string, dryRun = false): Promise<Forgotten> {
  try {
    return await sql.begin("isolation level read committed", async (tx) => {
      const result = await erase(tx, address.toLowerCase());
      if (dryRun) throw new DryRun(result);
      return result;
    });
  } catch (error) {
    return error instanceof DryRun ? error.result : rethrowRefusal(error);
  }
}

async function erase(tx: TransactionSql, person: string): Promise<Forgotten> {
  await tx`set local search_path = outbox_routines, outbox`;
  await tx`select set_config('outbox.forgetting', 'on', true), commit_durably()`;
  const lookalikes = await tx<{ address: string }[]>`
    select distinct address from (
      select address from addressees union all select address from suppressions
      union all select address from exemptions union all select unnest(allow) from agents
      -- Drafts from SQL have no addressees until they are admitted.
      union all select (regexp_matches(lower(concat_ws(' ', raw ->> 'to', raw ->> 'cc', raw ->> 'bcc')), ${mailAddress}, 'g'))[1] from intake
    ) as known where strpos(address, ${person}) > 0 and address <> ${person}`;
  const pattern = standingAlone(
    person,
    lookalikes.map(({ address }) => address),
  );
  const hint = spellingsOf(person);

  const messages = await tx<{ id: string; cancelled: boolean; shared: boolean }[]>`
    select * from forget_messages(${person}, ${pattern}, 'owner')`;
  const quoting = await tx<{ id: string }[]>`select erase_once_settled(${pattern}, ${hint}) as id`;
  const places = await tx<{ place: string; changed: string; kept: string }[]>`
    select * from redact_everywhere(${pattern}, ${hint})`;
  const suppressions = await tx`select from suppressions where address_hash = address_hash(${person})`;

  const tally = (outcome: "changed" | "kept"): Record<string, number> =>
    Object.fromEntries(places.flatMap((row) => (Number(row[outcome]) > 0 ? [[row.place, Number(row[outcome])]] : [])));
  return {
    messages: messages.length,
    cancelled: messages.filter(({ cancelled }) => cancelled).map(({ id }) => id),
    erasedLater: [...new Set([...messages.filter(({ shared }) => shared), ...quoting].map(({ id }) => id))],
    redacted: tally("changed"),
    kept: tally("kept"),
    suppressed: suppressions.count > 0,
  };
}
