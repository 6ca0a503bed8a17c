import {
  evidenceMeanings,
  type HistoryEntry,
  type MessageDetail,
  movingStates,
  type Receipt,
  stateMeanings,
} from "@outbox/core";
import { awaitsApproval } from "@outbox/core/review";
import type { VNode } from "preact";
import { revealed, sentence } from "../format.ts";
import { useLive } from "../live.ts";
import { Content } from "../parts/content.tsx";
import { titleOf } from "../parts/message-list.tsx";
import { Card, Fields, Loaded, Page } from "../parts/page.tsx";
import { Badge, Prose, Time, toneOf } from "../parts/text.tsx";
import { MessageButtons } from "../review/buttons.tsx";
import { likelyFix } from "../review/causes.ts";
import { Link, withQuery } from "../router.tsx";
import type { PageProps } from "./index.ts";

export function MessagePage({ params: { id } }: PageProps): VNode {
  const live = useLive<MessageDetail>(`/v1/messages/${id}`);
  return (
    <Page title={live.data ? titleOf(live.data) : "Message"} back={["/messages", "Messages"]}>
      <Loaded live={live}>
        {(message) => (
          <>
            <Standing message={message} />
            <div class="columns">
              <div class="stack">
                <Card title="Content">
                  <Content message={message} />
                </Card>
                <Card title="Timeline">
                  <ol class="timeline">
                    {message.history.map((entry, index) => (
                      <Moment key={index} entry={entry} />
                    ))}
                  </ol>
                </Card>
              </div>
              <div class="stack">
                <Recipients message={message} />
                <Details message={message} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Standing({ message }: { message: MessageDetail }): VNode {
  const { state, reason, needsReview, actions, corrects } = message;
  // That warning is for agents. Here it would stand beside the button that resends.
  const meaning = stateMeanings[state].replace(/[.;] do not resend\.$/i, ".");
  return (
    <section class="card standing-card" aria-label="State">
      <div>
        <p>
          <Badge of={state} /> <b>{meaning}</b>
        </p>
        {reason && <p class="reply">{revealed(reason.message)}</p>}
        {reason && (needsReview || awaitsApproval(state)) && (
          <p class="muted">
            <Prose text={likelyFix(reason)} />
          </p>
        )}
        {corrects && (
          <p>
            This corrects the recipient of <Link to={`/messages/${corrects}`}>an earlier message</Link>.
          </p>
        )}
      </div>
      {actions.length > 0 && (
        <div class="buttons">
          <MessageButtons message={message} actions={actions} />
        </div>
      )}
    </section>
  );
}

function Recipients({ message: { recipients, corrections } }: { message: MessageDetail }): VNode {
  return (
    <Card title="Recipients">
      <ul class="rows">
        {recipients.map(({ address, state, reason }) => {
          const correction = corrections?.find((done) => done.address === address);
          return (
            <li key={address} class="machine">
              <div>
                <Link to={withQuery("/messages", { to: address })}>{address}</Link>
                {reason && recipients.length > 1 && <p class="muted">{revealed(reason.message)}</p>}
                {correction && (
                  <p>
                    <Link to={`/messages/${correction.id}`}>See the corrected message</Link>
                  </p>
                )}
              </div>
              <Badge of={state} />
            </li>
          );
        })}
      </ul>
    </Card>
  );
}

function Details({ message }: { message: MessageDetail }): VNode {
  const { id, agent, channel, account, kind, key, priority, run, attempts, metadata, state, dueAt, expiresAt } =
    message;
  const waits = movingStates.includes(state) || state === "held";
  return (
    <Card title="Details">
      <div class="card-body">
        <Fields
          fields={{
            Id: <code>{id}</code>,
            Agent: <Link to={withQuery("/messages", { agent })}>{agent}</Link>,
            Account: account && `${channel}/${account}`,
            Kind: <Link to={withQuery("/messages", { kind })}>{kind}</Link>,
            Key: key && <code>{revealed(key)}</code>,
            Priority: priority,
            Run: run,
            Attempts: attempts,
            Due: waits && <Time at={dueAt} />,
            Expires: waits && <Time at={expiresAt} />,
            Metadata: metadata !== null && <pre class="source">{revealed(JSON.stringify(metadata, null, 2))}</pre>,
          }}
        />
      </div>
    </Card>
  );
}

function Moment({ entry: { at, state, event, actor, attempt, reason, receipt } }: { entry: HistoryEntry }): VNode {
  return (
    <li class={toneOf(state)}>
      <div class="spread">
        <span>
          <b>{sentence(event)}</b>{" "}
          <span class="muted">
            by {actor.replace(":", " ")}
            {actor.startsWith("relay:") && attempt > 0 && `, attempt ${attempt}`}
          </span>{" "}
          <Badge of={state} />
        </span>
        <span class="muted">
          <Time at={at} exact />
        </span>
      </div>
      {reason && <p class="reply">{revealed(reason.message)}</p>}
      {receipt && <ReceiptFields receipt={receipt} />}
    </li>
  );
}

function ReceiptFields({ receipt }: { receipt: Receipt }): VNode {
  const { provider, id, response, evidence, segments, price, errorCode } = receipt;
  const fields = {
    Receipt: `${provider} ${id}`,
    "Rests on": provider === "operator" ? "an operator's word" : evidence && evidenceMeanings[evidence],
    Segments: segments?.toString(),
    Price: price && `${price.amount} ${price.currency}`,
    "Error code": errorCode?.toString(),
  };
  return (
    <>
      <p class="reply">{revealed(response)}</p>
      <Fields fields={fields} />
    </>
  );
}
