import { type Draft, type Message, Refusal } from "@outbox/core";
import type { ContentFault } from "@outbox/core/draft";
import type { ISql } from "postgres";
import { blockedRefusal, type GateDetail } from "./blocked.ts";
import { type MessageRow, toMessage } from "./messages.ts";
import { inRounds, type Submission } from "./submission.ts";

interface AdmissionRow extends MessageRow {
  verdict: "created" | "repeated" | "duplicate" | "key_conflict" | "fault" | "no_account" | "already_expired" | "busy";
  detail: unknown;
}

/** Stores what may be stored, in one commit, and answers each draft in order. A blocked draft is stored and refused. */
export async function admit(sql: ISql, submissions: Submission[]): Promise<(Message | Refusal)[]> {
  const rows = await sql<AdmissionRow[]>`select * from outbox_routines.admit(${inRounds(submissions)}::text::json)`;
  return submissions.map(({ draft }, index) => toAnswer(rows[index] as AdmissionRow, draft));
}

function toAnswer(row: AdmissionRow, draft: Draft): Message | Refusal {
  switch (row.verdict) {
    case "created":
    case "repeated":
    case "duplicate": {
      const message = toMessage(row);
      if (message.state === "blocked") return blockedRefusal(message, row.detail as GateDetail | null);
      message.duplicate = row.verdict === "duplicate";
      return message;
    }
    case "fault": {
      const { message, field, fix } = row.detail as ContentFault;
      return new Refusal("invalid", message, { field, fix: `${fix} To have an operator judge it as it is, set hold.` });
    }
    case "busy":
      return new Refusal("unavailable", "An open SQL transaction of this agent may hold the key. Nothing was stored.", {
        field: "key",
        fix: "Repeat the request once that transaction has ended.",
      });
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
