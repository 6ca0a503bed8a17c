import type { Message, MessageDetail, ReviewAction } from "@outbox/core";
import {
  actionWords,
  type BulkRequest,
  canBeReleased,
  groupActions,
  type ReviewGroup,
  suppressesRecipient,
} from "@outbox/core/review";
import type { VNode } from "preact";
import { number } from "../format.ts";
import { DialogButton } from "../parts/dialog.tsx";
import { BulkDialog, CorrectDialog, ResendDialog } from "./dialogs.tsx";

/** For the whole group, or for those of it that are selected. */
export function GroupButtons({
  group,
  ids = [],
  quiet,
}: {
  group: ReviewGroup;
  ids?: string[];
  quiet?: boolean;
}): VNode {
  const { state, code, count } = group;
  const choice: BulkRequest = ids.length > 0 ? { ids } : { state, code };
  const scope = ids.length > 0 ? ` ${number(ids.length)} selected` : count > 1 ? ` all ${number(count)}` : "";
  return (
    <div class="buttons">
      {groupActions(group).map((action, index) => (
        <DialogButton
          key={action}
          label={actionWords[action].verb + scope}
          primary={action === "retry" && index === 0 && !quiet}
          dialog={<BulkDialog action={action} choice={choice} />}
        />
      ))}
    </div>
  );
}

interface MessageButtonsProps {
  message: Message & Pick<Partial<MessageDetail>, "corrections">;
  actions: ReviewAction[];
  quiet?: boolean;
}

export function MessageButtons({ message, actions, quiet }: MessageButtonsProps): VNode {
  const { id, state, reason, recipients, corrections = [] } = message;
  const wrong = recipients
    .filter(({ state }) => state === "dead" || state === "bounced")
    .map(({ address }) => address)
    .filter((address) => !corrections.some((done) => done.address === address));
  const inDoubt = state === "unconfirmed";
  const releasable = canBeReleased(reason?.code);
  const button = (action: ReviewAction, primary = false, label = actionWords[action].verb): VNode | false =>
    actions.includes(action) && (
      <DialogButton
        label={label}
        primary={primary && !quiet}
        dialog={<BulkDialog action={action} choice={{ ids: [id] }} />}
      />
    );
  return (
    <>
      {releasable && button("approve", true)}
      {button("confirm", true, "Confirm sent")}
      {inDoubt ? (
        <DialogButton label="Resend" dialog={<ResendDialog message={message} />} />
      ) : (
        releasable && button("retry", message.needsReview && !suppressesRecipient(reason?.code))
      )}
      {releasable && wrong.length > 0 && (
        <DialogButton label="Correct recipient" dialog={<CorrectDialog message={message} wrong={wrong} />} />
      )}
      {button("discard") || button("cancel")}
    </>
  );
}
