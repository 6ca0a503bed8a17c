import type { Message, MessageDetail } from "@outbox/core";
import { awaitsApproval, criteriaOf, type ReviewGroup } from "@outbox/core/review";
import type { VNode } from "preact";
import { number, revealed } from "../format.ts";
import { useLive } from "../live.ts";
import { useOverall } from "../overall.ts";
import { Content } from "../parts/content.tsx";
import { Pager, titleOf, useMessages } from "../parts/message-list.tsx";
import { Empty, Loaded, Page } from "../parts/page.tsx";
import { Badge, Prose, Time } from "../parts/text.tsx";
import { GroupButtons, MessageButtons } from "../review/buttons.tsx";
import { causeTitle, likelyFix } from "../review/causes.ts";
import { Link, withQuery } from "../router.tsx";
import type { PageProps } from "./index.ts";

/** A draft's content never changes. */
const rereadMs = 600_000;

export function Approvals({ query }: PageProps): VNode {
  return (
    <Page title="Approvals" lead="Held and blocked drafts, exactly as they would go out.">
      <Loaded live={useOverall().review}>
        {({ groups }) => {
          const waiting = groups.filter(({ state }) => awaitsApproval(state));
          const asked = waiting.find(({ state, code }) => state === query.state && code === query.code);
          const chosen = asked ?? waiting[0];
          if (!chosen) {
            return (
              <Empty title="Nothing waits for approval">
                A draft waits here if its agent asks for that, its instruction came from outside, or policy blocks it.
              </Empty>
            );
          }
          return (
            <>
              <nav class="chips" aria-label="Causes">
                {waiting.map(({ state, code, count }) => (
                  <Link
                    key={state + code}
                    to={withQuery("/approvals", { state, code })}
                    aria-current={state === chosen.state && code === chosen.code ? "true" : undefined}
                  >
                    {causeTitle(code)} <span class="count">{number(count)}</span>
                  </Link>
                ))}
              </nav>
              <Drafts group={chosen} cursor={query.cursor} />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Drafts({ group, cursor }: { group: ReviewGroup; cursor?: string }): VNode {
  const live = useMessages({ ...criteriaOf(group), cursor, limit: 10 });
  return (
    <>
      <div class="spread">
        <p>
          <Prose text={likelyFix(group)} />
        </p>
        {group.count > 1 && <GroupButtons group={group} />}
      </div>
      <Loaded live={live}>
        {(found) => (
          <>
            {found.messages.map((message) => (
              <Draft key={message.id} message={message} />
            ))}
            <Pager found={found} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Draft({ message }: { message: Message }): VNode {
  const { id, state, agent, createdAt, reason } = message;
  const live = useLive<MessageDetail>(`/v1/messages/${id}`, undefined, rereadMs);
  return (
    <article class="card" data-row>
      <div class="card-head">
        <h2>
          <Link to={`/messages/${id}`}>{titleOf(message)}</Link> <Badge of={state} />
        </h2>
        <span class="muted">
          {agent} · <Time at={createdAt} />
        </span>
      </div>
      <Loaded live={live}>
        {(detail) => (
          <>
            <Content message={detail} />
            <div class="toolbar last">
              <p class="muted">{revealed(reason?.message ?? "")}</p>
              <div class="buttons">
                <MessageButtons message={message} actions={["approve", "discard"]} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </article>
  );
}
