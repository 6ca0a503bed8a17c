import { awaitsApproval, criteriaOf, groupActions, type ReviewGroup } from "@outbox/core/review";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { number, revealed } from "../format.ts";
import { useOverall } from "../overall.ts";
import { MessageList, Pager, useMessages } from "../parts/message-list.tsx";
import { Card, Empty, Fields, Loaded, Page } from "../parts/page.tsx";
import { Badge, Prose, Time } from "../parts/text.tsx";
import { GroupButtons, MessageButtons } from "../review/buttons.tsx";
import { causeTitle, likelyFix } from "../review/causes.ts";
import { Link } from "../router.tsx";
import type { PageProps } from "./index.ts";

const sections = [
  {
    states: ["unconfirmed"],
    title: "Unconfirmed",
    lead: "These may have arrived. No bulk retry ever includes them.",
  },
  { states: ["dead", "bounced"], title: "Dead letters", lead: "These did not arrive. Each cause says what to do." },
];

export function Review(): VNode {
  return (
    <Page title="Review" lead="What failed or is in doubt, by cause.">
      <Loaded live={useOverall().review}>
        {({ groups }) =>
          groups.every(({ state }) => awaitsApproval(state)) ? (
            <Empty title="Nothing waits for review">
              A message that is refused, bounces or gets no answer appears here, and raises an alarm.
            </Empty>
          ) : (
            sections.map(({ states, title, lead }) => {
              const own = groups.filter(({ state }) => states.includes(state));
              return (
                own.length > 0 && (
                  <Card key={title} title={title} aside={<span class="muted">{lead}</span>}>
                    <GroupList groups={own} />
                  </Card>
                )
              );
            })
          )
        }
      </Loaded>
    </Page>
  );
}

function GroupList({ groups }: { groups: ReviewGroup[] }): VNode {
  return (
    <ul class="rows">
      {groups.map((group) => {
        const { state, code, count, reply, since, agents } = group;
        const to = `/review/${code}`;
        return (
          <li key={state + code} class="group" data-row>
            <span class="tally">{number(count)}</span>
            <div>
              <h3>
                <Link to={to}>{causeTitle(code)}</Link> <Badge of={state} />
              </h3>
              <p>
                <Prose text={likelyFix(group)} />
              </p>
              {reply && <p class="reply">{revealed(reply)}</p>}
              <p class="muted">
                From {agents.join(", ")} · first <Time at={since} />
              </p>
            </div>
            {state === "unconfirmed" ? (
              <div class="buttons">
                <Link to={to} class="button">
                  Settle each
                </Link>
              </div>
            ) : (
              <GroupButtons group={group} quiet />
            )}
          </li>
        );
      })}
    </ul>
  );
}

export function ReviewCause({ params: { code = "" }, query }: PageProps): VNode {
  return (
    <Page title={causeTitle(code)} back={["/review", "Review"]}>
      <Loaded live={useOverall().review}>
        {({ groups }) => {
          const own = groups.filter((group) => group.code === code);
          return own.length === 0 ? (
            <Empty title="Nothing with this cause is left">
              It has been dealt with. Each message's history, under Messages, says by whom.
            </Empty>
          ) : (
            own.map((group) => <Members key={group.state} group={group} cursor={query[group.state]} />)
          );
        }}
      </Loaded>
    </Page>
  );
}

function Members({ group, cursor }: { group: ReviewGroup; cursor?: string }): VNode {
  const { state, count, reply, agents, since } = group;
  const live = useMessages({ ...criteriaOf(group), cursor });
  const [picked, setPicked] = useState<string[]>([]);
  const listed = live.data?.messages.map(({ id }) => id) ?? [];
  const ids = picked.filter((id) => listed.includes(id));
  const all = ids.length > 0 && ids.length === listed.length;
  return (
    <section class="card" aria-label={`${number(count)} ${state}`}>
      <div class="card-body">
        {state === "unconfirmed" && (
          <p class="notice warn">
            These may have arrived. Confirm each one that the provider shows as sent, and resend only the others.
          </p>
        )}
        <Fields
          fields={{
            "Likely fix": <Prose text={likelyFix(group)} />,
            "Latest reason": reply && <span class="reply">{revealed(reply)}</span>,
            "Drafted by": agents.join(", "),
            First: <Time at={since} />,
          }}
        />
      </div>
      {count > 1 && (
        <div class="toolbar">
          <label class="tick">
            <input type="checkbox" checked={all} onChange={() => setPicked(all ? [] : listed)} />
            <span class="unseen">Select this page of </span>
            <Badge of={state}>{`${number(count)} ${state}`}</Badge>
          </label>
          <GroupButtons group={group} ids={ids} />
        </div>
      )}
      <Loaded live={live}>
        {(found) => (
          <>
            <MessageList
              messages={found.messages}
              selection={count > 1 ? { ids, set: setPicked } : undefined}
              buttons={(message) => (
                <MessageButtons message={message} actions={groupActions(group)} quiet={count > 1} />
              )}
            />
            <Pager found={found} name={state} />
          </>
        )}
      </Loaded>
    </section>
  );
}
