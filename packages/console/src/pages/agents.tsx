import type { Agent } from "@outbox/core";
import type { VNode } from "preact";
import { number } from "../format.ts";
import { useLive } from "../live.ts";
import { DialogButton } from "../parts/dialog.tsx";
import { Empty, Loaded, Page } from "../parts/page.tsx";
import { StopSwitch, usePause } from "../parts/stop-switch.tsx";
import { Table } from "../parts/table.tsx";
import { Badge } from "../parts/text.tsx";
import { BulkDialog } from "../review/dialogs.tsx";
import { Link, withQuery } from "../router.tsx";

const approvalWords = { always: "Every draft", "new-recipients": "New recipients", never: "Only if asked" };

export function Agents(): VNode {
  const lead = (
    <>
      Who may draft, and how much. To change a policy: <code>outbox agent set</code>
    </>
  );
  return (
    <Page title="Agents" lead={lead}>
      <Loaded live={useLive<{ agents: Agent[] }>("/v1/agents")}>
        {({ agents }) =>
          agents.length === 0 ? (
            <Empty icon="agent" title="No agent yet">
              To let one in: `outbox agent add support-bot`
            </Empty>
          ) : (
            <div class="card">
              <Table
                rows={agents}
                keyOf={({ name }) => name}
                columns={{
                  Agent: (agent) => <Name agent={agent} />,
                  "Mails today": ({ mailsToday, dailyMails }) => <Usage used={mailsToday} limit={dailyMails} />,
                  "Texts today": ({ textsToday, dailyTexts }) => <Usage used={textsToday} limit={dailyTexts} />,
                  Approval: ({ approve }) => approvalWords[approve],
                  "Writes to": ({ allow }) => allow.join(", ") || "Anyone",
                  Granted: ({ kinds }) => kinds.join(", "),
                }}
                buttons={({ name, revokedAt }) =>
                  !revokedAt && (
                    <>
                      <StopSwitch scope={{ agent: name }} />
                      <DialogButton
                        label="Cancel waiting"
                        dialog={<BulkDialog action="cancel" choice={{ agent: name }} />}
                      />
                    </>
                  )
                }
              />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Name({ agent: { name, revokedAt } }: { agent: Agent }): VNode {
  const paused = usePause({ agent: name });
  return (
    <>
      <Link to={withQuery("/messages", { agent: name })}>
        <b>{name}</b>
      </Link>{" "}
      {revokedAt ? <Badge of="revoked" /> : paused && <Badge of="paused" />}
    </>
  );
}

function Usage({ used, limit }: { used: number; limit: number }): VNode {
  return (
    <span class={`usage ${used >= limit ? "bad" : "info"}`}>
      {number(used)} of {number(limit)}
      <i style={{ backgroundSize: `${Math.min(100, (100 * used) / limit)}% 100%` }} />
    </span>
  );
}
