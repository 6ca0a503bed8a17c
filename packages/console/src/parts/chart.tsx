import { type ActivityPeriod, type ActivityRange, activityRanges } from "@outbox/core/review";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { number, sentence } from "../format.ts";
import { useLive } from "../live.ts";
import { Card, Loaded } from "./page.tsx";

const series = ["sent", "failed", "blocked", "waiting"] as const;

export function ActivityChart(): VNode {
  const [range, setRange] = useState<ActivityRange>("24h");
  const live = useLive<{ periods: ActivityPeriod[] }>("/v1/activity", { range }, 5000);
  const choices = (Object.keys(activityRanges) as ActivityRange[]).map((choice) => (
    <button key={choice} type="button" aria-pressed={choice === range} onClick={() => setRange(choice)}>
      {choice}
    </button>
  ));
  return (
    <Card title="Messages" aside={<div class="segmented">{choices}</div>}>
      <div class="chart">
        <Loaded live={live}>{({ periods }) => <Bars periods={periods} range={range} />}</Loaded>
      </div>
    </Card>
  );
}

function sum(periods: ActivityPeriod[], names: readonly (typeof series)[number][]): number {
  return periods.reduce((all, period) => names.reduce((part, name) => part + period[name], all), 0);
}

/** The next round number whose half is whole too. */
function ceiling(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return (
    [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10]
      .map((step) => Math.round(step * unit))
      .find((top) => top >= value && top % 2 === 0) ?? value
  );
}

function Bars({ periods, range }: { periods: ActivityPeriod[]; range: ActivityRange }): VNode {
  const [pointed, setPointed] = useState<number>();
  const top = ceiling(Math.max(...periods.map((period) => sum([period], series))));
  const shown = pointed === undefined ? periods : periods.slice(pointed, pointed + 1);
  const day = { month: "short", day: "numeric" } as const;
  const hour = { hour: "numeric", minute: "2-digit" } as const;
  const label = (period?: ActivityPeriod, format: object = range.endsWith("h") ? hour : day): string =>
    period ? new Date(period.start).toLocaleString(undefined, format) : "";
  return (
    <>
      <dl class="totals">
        {series.map((name) => (
          <div key={name}>
            <dt>
              <i class={name} />
              {sentence(name)}
            </dt>
            <dd>{number(sum(shown, [name]))}</dd>
          </div>
        ))}
      </dl>
      <div class="plot" aria-hidden="true">
        <div class="scale">
          {[top, top / 2, 0].map((tick) => (
            <span key={tick}>{tick.toLocaleString("en", { notation: "compact" })}</span>
          ))}
        </div>
        <div class="bars" onPointerLeave={({ pointerType }) => pointerType === "mouse" && setPointed(undefined)}>
          {periods.map((period, index) => (
            <div key={period.start} class={index === pointed ? "pointed" : ""} onPointerEnter={() => setPointed(index)}>
              {series.map(
                (name) =>
                  period[name] > 0 && (
                    <i key={name} class={name} style={{ height: `${(100 * period[name]) / top}%` }} />
                  ),
              )}
            </div>
          ))}
        </div>
        <div class="times">
          <span>{label(periods[0])}</span>
          <span>{pointed === undefined ? "By time of drafting" : `From ${label(shown[0], { ...day, ...hour })}`}</span>
          <span>Now</span>
        </div>
      </div>
      <ul class="unseen" aria-label="Messages by time of drafting">
        {periods.map(
          (period) =>
            sum([period], series) > 0 && (
              <li key={period.start}>
                {label(period, { ...day, ...hour })}: {series.map((name) => `${period[name]} ${name}`).join(", ")}
              </li>
            ),
        )}
      </ul>
    </>
  );
}
