import type { Check, Health } from "@outbox/core";
import { count } from "@outbox/core/health";
import { awaitsApproval } from "@outbox/core/review";
import type { VNode } from "preact";
import { describeFailure } from "../api.ts";
import { total, useOverall } from "../overall.ts";
import { ActivityChart } from "../parts/chart.tsx";
import { Icon } from "../parts/icon.tsx";
import { Card, Page } from "../parts/page.tsx";
import { pausedScope, StopSwitch, usePause } from "../parts/stop-switch.tsx";
import { Badge, Prose, Time, toneOf } from "../parts/text.tsx";
import { causeTitle, likelyFix } from "../review/causes.ts";
import { Link } from "../router.tsx";

const isMachinery = ({ id }: Check): boolean => /^(api|relay|watchdog|account)\b/.test(id);
const causeOf = ({ id }: Check): string | undefined => /^(?:dead|bounced|unconfirmed):(.+)/.exec(id)?.[1];

export function Overview(): VNode {
  const { health, status, review } = useOverall();
  const checks = status.data?.checks ?? [];
  const paused = usePause({});
  const lost = status.error !== undefined;
  const problems = checks.filter((check) => check.status !== "ok");
  const listed = problems.filter(({ id }) => id !== "approvals");
  const advice = checks.filter((check) => check.advice);
  const approvals = (review.data?.groups ?? []).filter(({ state }) => awaitsApproval(state));
  if (!status.data && !lost) {
    return (
      <Page title="Overview">
        <p class="loading">Loading…</p>
      </Page>
    );
  }
  return (
    <Page title="Overview" actions={!paused && <StopSwitch scope={{}} />}>
      <section class={`verdict ${toneOf(health)}`} aria-label="Verdict">
        <Icon name={health} />
        <div>
          <h2>{health.toUpperCase()}</h2>
          <p>
            <Prose text={lost ? describeFailure(status.error) : summary(health, problems.length, checks.length)} />
          </p>
        </div>
        {status.at && (
          <p class="checked">
            Checked <Time at={new Date(status.at).toISOString()} />
          </p>
        )}
      </section>

      {listed.length + approvals.length > 0 && (
        <Card title={lost ? "Needed a person when last checked" : "Needs a person"}>
          <ul class="rows">
            {listed.map((check) => (
              <Problem key={check.id} check={check} />
            ))}
            {approvals.length > 0 && (
              <li class={listed.length < problems.length ? "finding bad" : "finding warn"} data-row>
                <Icon name="stamp" />
                <div>
                  <b>{count(total(approvals), "draft")} to approve or discard</b>
                  <p class="muted">{approvals.map(({ code }) => causeTitle(code)).join(" · ")}</p>
                </div>
                <Link to="/approvals" class="button">
                  Read
                </Link>
              </li>
            )}
          </ul>
        </Card>
      )}

      <div class="columns">
        <ActivityChart />
        <Card title="Processes and accounts">
          <ul class="rows">
            {checks.filter(isMachinery).map(({ id, title, status }) => (
              <li key={id} class="machine">
                <span>
                  <Prose text={title} />
                </span>
                {id.startsWith("account:") && (
                  <span class="buttons small">
                    <StopSwitch scope={{ account: id.slice(id.indexOf("/") + 1) }} />
                  </span>
                )}
                <Badge of={lost ? "unknown" : status} />
              </li>
            ))}
          </ul>
        </Card>
      </div>

      {advice.length > 0 && (
        <Card title="Worth setting up">
          <ul class="rows">
            {advice.map((check) => (
              <Problem key={check.id} check={check} />
            ))}
          </ul>
        </Card>
      )}
    </Page>
  );
}

function summary(health: Health, problems: number, checks: number): string {
  if (health === "ok") return `All ${checks} checks pass.`;
  const share = `${problems} of ${count(checks, "check")}`;
  return health === "failing"
    ? `${share} ${problems === 1 ? "does" : "do"} not pass.`
    : `${share} cannot be made, so nobody can say that all is well.`;
}

function Problem({ check }: { check: Check }): VNode {
  const { status, title, found, details = [], next, since, page } = check;
  const scope = pausedScope(check);
  const code = causeOf(check);
  // The review page has the details and the buttons, where an alarm has ids and commands.
  const lines = code ? [likelyFix({ code })] : [found, ...details, next];
  return (
    <li class={`finding ${check.advice ? "info" : toneOf(status)}`} data-row>
      <Icon name={check.advice ? "bell" : status} />
      <div>
        <b>
          <Prose text={title} />
        </b>
        {lines.map(
          (line) =>
            line && (
              <p key={line} class="muted">
                <Prose text={line} />
              </p>
            ),
        )}
      </div>
      {since && (
        <span class="when muted">
          <Time at={since} />
        </span>
      )}
      {page && (
        <Link to={page} class="button">
          {code ? "Review" : "Open"}
        </Link>
      )}
      {scope && <StopSwitch scope={scope} />}
    </li>
  );
}
