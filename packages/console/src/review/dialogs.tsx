import type { Message, MessageDetail, ReviewAction } from "@outbox/core";
import { count } from "@outbox/core/health";
import { actionWords, type BulkRequest, type BulkResult } from "@outbox/core/review";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ask, change } from "../api.ts";
import { number } from "../format.ts";
import { Dialog, NoteField } from "../parts/dialog.tsx";
import { recipientsOf, titleOf } from "../parts/message-list.tsx";
import { Failure } from "../parts/page.tsx";
import { navigate } from "../router.tsx";

const consequences: Record<ReviewAction, string> = {
  retry: "This sends again, only to recipients who have no copy.",
  approve: "This sends what the agent wrote, unchanged.",
  confirm: "This records your word that the provider took it. Nothing is sent.",
  discard: "This closes the review, and nothing more is sent. The record stays.",
  cancel: "This stops what has not been handed to the provider. The record stays.",
};

const mostListed = 5;

function Sample({ messages, of }: { messages: Message[]; of: number }): VNode {
  return (
    <ul class="sample">
      {messages.slice(0, mostListed).map((message) => (
        <li key={message.id}>
          <b>{recipientsOf(message)}</b> <span class="muted">{titleOf(message)}</span>
        </li>
      ))}
      {of > mostListed && <li class="muted">and {number(of - mostListed)} more</li>}
    </ul>
  );
}

/** Counts first, and then acts on no message that the count did not include. */
export function BulkDialog({ action, choice }: { action: ReviewAction; choice: BulkRequest }): VNode {
  const [counted, setCounted] = useState<BulkResult>();
  const [failure, setFailure] = useState<unknown>();
  const path = `/v1/review/${action}`;
  useEffect(() => void ask<BulkResult>(path, { ...choice, dryRun: true }).then(setCounted, setFailure), []);
  const { verb, done } = actionWords[action];
  if (!counted) {
    return <Dialog title={verb}>{failure ? <Failure error={failure} /> : <p class="muted">Counting…</p>}</Dialog>;
  }

  const run = async ({ note }: Record<string, string>): Promise<string> => {
    const result = await change<BulkResult>("POST", path, { ...choice, note, countedAt: counted.countedAt });
    if (result.count === counted.count) return `${done} ${count(result.count, "message")}.`;
    const why = result.skipped.find(({ why }) => !counted.skipped.some((known) => known.why === why))?.why;
    return `${done} ${number(result.count)} of ${number(counted.count)}. ${why ?? "Someone else dealt with the others."}`;
  };
  const label = `${verb} ${count(counted.count, "message")}`;
  const any = counted.count > 0;
  return (
    <Dialog
      title={any ? `${label}?` : `Nothing to ${action}`}
      submit={any ? { label, run, danger: action === "discard" || action === "cancel" } : undefined}
    >
      <p>{any ? consequences[action] : "Someone else may have dealt with it already."}</p>
      {any && <Sample messages={counted.sample} of={counted.count} />}
      {counted.skipped.map(({ why, count }) => (
        <p key={why} class="notice warn">
          <b>{number(count)} left alone.</b> {why}
        </p>
      ))}
      {any && <NoteField />}
    </Dialog>
  );
}

export function ResendDialog({ message }: { message: Message }): VNode {
  const run = async ({ note }: Record<string, string>): Promise<string> => {
    await change("POST", `/v1/messages/${message.id}/retry`, { acceptDuplicate: true, note });
    return "Queued to be sent again.";
  };
  return (
    <Dialog title="Resend, and risk a second copy?" submit={{ label: "Resend anyway", danger: true, run }}>
      <p class="notice warn">
        The provider was handed this message and gave no answer, so it may already have arrived. Look in the provider's
        log or Sent folder first.
      </p>
      <Sample messages={[message]} of={1} />
      <label class="tick">
        <input type="checkbox" required />I accept that they may get it twice.
      </label>
      <NoteField />
    </Dialog>
  );
}

export function CorrectDialog({ message, wrong }: { message: Message; wrong: string[] }): VNode {
  const run = async (fields: Record<string, string>): Promise<string> => {
    const body = { replace: wrong[0], ...fields };
    const { id, state, recipients } = await change<MessageDetail>("POST", `/v1/messages/${message.id}/correct`, body);
    navigate(`/messages/${id}`);
    return `The message to ${recipients[0]?.address} is ${state}.`;
  };
  const isText = message.channel === "sms";
  return (
    <Dialog title="Correct the recipient" submit={{ label: "Send to this recipient", run }}>
      <p>The same content goes to this recipient alone, as a new message that is linked to the old one.</p>
      {wrong.length > 1 && (
        <label class="field">
          Instead of
          <select name="replace">
            {wrong.map((address) => (
              <option key={address}>{address}</option>
            ))}
          </select>
        </label>
      )}
      <label class="field">
        {isText ? "Right number" : "Right address"}
        <input
          name="to"
          required
          defaultValue={wrong.length === 1 ? wrong[0] : ""}
          inputMode={isText ? "tel" : "email"}
          autocapitalize="off"
          autocomplete="off"
          spellcheck={false}
        />
      </label>
      <NoteField />
    </Dialog>
  );
}
