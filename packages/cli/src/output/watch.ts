import type { Incident } from "@outbox/core";
import { describeSchedule, exactly, monitorName } from "@outbox/core/health";
import type { Monitor, MonitorDetail, MonitorStatus } from "@outbox/core/monitors";
import { dim, heading, indent, type Line, type Styled, shortTime, table } from "./print.ts";

const monitorStyles: Record<MonitorStatus, Styled["style"]> = {
  new: "dim",
  ok: "green",
  running: "green",
  late: "red",
  stuck: "red",
  failing: "red",
};
const incidentStyles: Record<Incident["state"], Styled["style"]> = {
  open: "red",
  acknowledged: "yellow",
  silenced: "yellow",
  resolved: "green",
};
const pingsShown = 20;

export function monitorLines(monitors: Monitor[]): Line[] {
  return table([
    ["MONITOR", "STATUS", "SCHEDULE", "GRACE", "LAST RUN", "LATE AFTER"].map(dim),
    ...monitors.map((monitor) => [
      monitorName(monitor),
      { text: monitor.status, style: monitorStyles[monitor.status] },
      describeSchedule(monitor),
      exactly(monitor.graceMs),
      monitor.finishedAt ? shortTime(monitor.finishedAt) : "never",
      shortTime(monitor.deadline),
    ]),
  ]);
}

export function monitorDetailLines(monitor: MonitorDetail): Line[] {
  const { pings } = monitor;
  const rows = pings.slice(0, pingsShown).map(({ at, kind, exitCode, tookMs, runId }) => {
    const notes = [exitCode !== null && `exit ${exitCode}`, tookMs !== null && `took ${exactly(tookMs)}`, runId];
    return [shortTime(at), kind, notes.filter(Boolean).join(", ")];
  });
  const output = pings.find(({ body }) => body);
  return [
    ...monitorLines([monitor]),
    "",
    heading(pings.length > 0 ? "Pings, newest first" : "No pings yet."),
    ...indent(table(rows)),
    ...(output?.body
      ? ["", heading(`Sent with the ping at ${shortTime(output.at)}`), ...indent(output.body.trimEnd().split(/\r?\n/))]
      : []),
  ];
}

export function incidentLines(incidents: Incident[]): Line[] {
  return table([
    ["ID", "STATE", "OPENED", "WHAT"].map(dim),
    ...incidents.map(({ id, state, openedAt, title, silenced, acknowledged }) => {
      const mute = silenced ?? acknowledged;
      const until = silenced ? ` until ${shortTime(silenced.until)}` : "";
      const remark = mute ? ` (${mute.by}${until}${mute.note ? `: ${mute.note}` : ""})` : "";
      return [id, { text: state, style: incidentStyles[state] }, shortTime(openedAt), `${title}${remark}`];
    }),
  ]);
}
