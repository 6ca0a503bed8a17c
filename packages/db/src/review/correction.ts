import { type MessageDetail, Refusal } from "@outbox/core";
import { checkContent, parseDraft, parseRecipient } from "@outbox/core/draft";
import type { Correction } from "@outbox/core/review";
import { only, rethrowRefusal, type Sql } from "../connect.ts";
import { admit } from "../queries/admission.ts";
import { actorName, type Caller } from "../queries/callers.ts";
import { getAttachments, getMessage } from "../queries/messages.ts";
import { toSubmission } from "../queries/submission.ts";
import { inTransaction } from "./transaction.ts";

/**
 * Drafts the same content to the right address, for the same agent and under its policy, and closes the wrong
 * recipient's review. The other recipients are not on the new message, so nobody gets a second copy.
 */
export async function correctRecipient(
  sql: Sql,
  caller: Caller,
  id: string,
  { to, replace, note, dryRun }: Correction,
): Promise<MessageDetail> {
  const original = await getMessage(sql, caller, id);
  const place = placeOfWrong(original, replace);
  const draft = parseDraft({ ...contentOf(original, await getAttachments(sql, id)), to });
  // Content that fails a check was let through by an approval, and needs one again for another reader.
  draft.hold = checkContent(draft).length > 0;
  const [address, another] = draft.recipients.map((recipient) => recipient.toLowerCase());
  if (another) throw new Refusal("invalid", "A correction has one recipient.", { field: "to", fix: "Give one." });
  if (original.recipients.some((recipient) => recipient.address.toLowerCase() === address)) {
    throw new Refusal("invalid", "The message is addressed to them already.", {
      field: "to",
      fix: "Give another address, or retry the message as it is.",
    });
  }

  return inTransaction(sql, dryRun, async (tx) => {
    const { agent } = only(await tx<{ agent: number }[]>`select agent_id as agent from outbox.drafts where id = ${id}`);
    const answer = only(await admit(tx, [toSubmission(agent, draft)]));
    // A draft that policy blocks is stored all the same, and waits among the approvals.
    const stored = answer instanceof Refusal ? answer.code === "blocked" && answer.details.id : answer.id;
    if (!stored) throw answer;
    await tx`
      select outbox_routines.record_correction(${id}, ${place}, ${stored}, ${actorName(caller)}, ${note ?? null})
    `.catch(rethrowRefusal);
    return getMessage(tx, caller, stored);
  });
}

/** Counted from 1, as Postgres does. */
function placeOfWrong({ id, recipients, corrections = [] }: MessageDetail, named?: string): number {
  const failed = recipients.filter(
    ({ address, state }) =>
      (state === "dead" || state === "bounced") && !corrections.some((done) => done.address === address),
  );
  if (failed.length === 0) {
    throw new Refusal("wrong_state", "Only a dead or bounced recipient can be corrected, and none is left.", {
      fix: `See what happened to it: outbox show ${id}`,
    });
  }
  const wanted = named && parseRecipient(named, "replace").toLowerCase();
  const [wrong, another] = failed.filter(({ address }) => !wanted || address.toLowerCase() === wanted);
  if (!wrong || another) {
    throw new Refusal("invalid", wrong ? "Several recipients failed." : "That is not a recipient who failed.", {
      field: "replace",
      fix: `Name the one to replace: ${failed.map(({ address }) => address).join(", ")}`,
    });
  }
  return recipients.indexOf(wrong) + 1;
}

function contentOf(original: MessageDetail, files: string[]): object {
  const { channel, account, kind, priority, subject, text, html, replyTo, inReplyTo, references, run } = original;
  if (!text && !html && files.length === 0) {
    throw new Refusal("wrong_state", "The message's content has been erased.", { fix: "Have the agent redraft it." });
  }
  return {
    ...{ channel, account, kind, priority, subject, text, html, replyTo, inReplyTo, references, run },
    metadata: original.metadata ?? undefined,
    attachments: original.attachments?.map(({ filename, contentType }, index) => ({
      filename,
      contentType,
      content: files[index],
    })),
  };
}
