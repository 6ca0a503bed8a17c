import { createHash } from "node:crypto";
import { type Draft, type Message, Refusal } from "@outbox/core";
import type { ISql } from "postgres";
import { type MessageRow, toMessage } from "./messages.ts";

/** A draft in the form that the `admit` routine reads. */
export interface Submission {
  draft: Draft;
  json: string;
}

interface AdmissionRow extends MessageRow {
  verdict: "created" | "duplicate" | "key_conflict" | "no_account" | "already_expired";
  detail: unknown;
}

export function toSubmission(agentId: number, draft: Draft): Submission {
  const content = `"envelope":${JSON.stringify(draft.envelope)},"body":${JSON.stringify(draft.body)}`;
  // What makes it the same message: who gets what, from which account and when. Labels and expiry may differ on a retry.
  const fingerprint = createHash("sha256")
    .update(`${draft.channel}\n${draft.account ?? "default"}\n${draft.sendAt ?? ""}\n${content}`)
    .digest("hex");
  const fields = JSON.stringify({
    agent_id: agentId,
    key: draft.key,
    fingerprint,
    channel: draft.channel,
    account: draft.account,
    kind: draft.kind,
    priority: draft.priority,
    recipients: draft.recipients,
    send_at: draft.sendAt,
    expires_at: draft.expiresAt,
    hold: draft.hold,
    source: draft.source,
    run: draft.run,
    metadata: draft.metadata,
  });
  // Spliced, so that a 10 MB body is serialised once.
  return { draft, json: `${fields.slice(0, -1)},${content}}` };
}

/** Stores what may be stored, in one commit, and answers each draft in order. */
export async function admit(sql: ISql, submissions: Submission[]): Promise<(Message | Refusal)[]> {
  const batch = `[${submissions.map(({ json }) => json).join(",")}]`;
  const rows = await sql<AdmissionRow[]>`select * from outbox_routines.admit(${batch}::text::json)`;
  return submissions.map(({ draft }, index) => toAnswer(rows[index] as AdmissionRow, draft));
}

function toAnswer(row: AdmissionRow, draft: Draft): Message | Refusal {
  switch (row.verdict) {
    case "created":
      return toMessage(row);
    case "duplicate":
      return { ...toMessage(row), duplicate: true };
    case "key_conflict":
      return new Refusal(
        "key_conflict",
        `This key already belongs to message ${row.message.id}, which has other content.`,
        {
          field: "key",
          fix: "To repeat that message, send the same content. For a new message, use a new key.",
          id: row.message.id,
        },
      );
    case "already_expired":
      return new Refusal("invalid", "expiresAt has already passed.", {
        field: "expiresAt",
        fix: "Give a time in the future, or leave it out.",
      });
    case "no_account":
      return noAccount(draft, row.detail as string[]);
  }
}

function noAccount({ channel, account }: Draft, names: string[]): Refusal {
  if (names.length === 0) {
    const settings =
      channel === "email" ? "SMTP_URL and SMTP_FROM" : "TWILIO_ACCOUNT_SID, TWILIO_AUTH_TOKEN and TWILIO_FROM";
    return new Refusal("no_account", `No relay has registered an ${channel} account, so this could never be sent.`, {
      field: "channel",
      fix: `An operator must set ${settings} and start the relay.`,
    });
  }
  const problem = account
    ? `There is no ${channel} account called ${account}.`
    : `There are several ${channel} accounts.`;
  return new Refusal("no_account", problem, { field: "account", fix: `Set account to one of: ${names.join(", ")}.` });
}
