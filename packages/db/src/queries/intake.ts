import { describeError, type Reason, Refusal } from "@outbox/core";
import { parseDraft } from "@outbox/core/draft";
import type { ISql } from "postgres";
import { only } from "../connect.ts";
import { admit } from "./admission.ts";
import { type Submission, toSubmission } from "./submission.ts";

interface Ending {
  id: string;
  fate: "dead" | "cancelled";
  why: Reason;
}

const mostDrafts = 500;
const mostBytes = 4_000_000;

/** Admits the oldest drafts that came through SQL, and returns how many it is done with. Safe to run twice at once. */
export async function admitIntake(sql: ISql, actor: string): Promise<number> {
  const rows = await sql<{ place: string; id: string; agent_id: number; raw: unknown }[]>`
    select * from outbox_routines.read_intake(${mostDrafts}, ${mostBytes})`;
  if (rows.length === 0) return 0;

  const endings: Ending[] = [];
  const valid = new Map<string, Submission>();
  for (const { id, agent_id, raw } of rows) {
    try {
      valid.set(id, toSubmission(agent_id, parseDraft(raw), id));
    } catch (error) {
      endings.push(invalid(id, error));
    }
  }
  const answers = await admit(sql, [...valid.values()]);
  for (const [index, id] of [...valid.keys()].entries()) {
    const answer = answers[index];
    if (answer instanceof Refusal && answer.code !== "blocked") {
      endings.push(invalid(id, answer));
      continue;
    }
    const admittedAs = answer instanceof Refusal ? answer.details.id : answer?.id;
    if (admittedAs !== id) {
      endings.push({ id, fate: "cancelled", why: { code: "duplicate", message: `It repeats message ${admittedAs}.` } });
    }
  }
  const places = rows.map(({ place }) => place);
  return only(
    await sql<{ closed: number }[]>`
      select outbox_routines.close_intake(${places}::bigint[], ${JSON.stringify(endings)}::text::json, ${actor}) as closed`,
  ).closed;
}

function invalid(id: string, error: unknown): Ending {
  const fix = error instanceof Refusal && error.details.fix ? ` ${error.details.fix}` : "";
  return { id, fate: "dead", why: { code: "invalid_draft", message: describeError(error) + fix } };
}
