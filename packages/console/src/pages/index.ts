import type { ConsolePath } from "@outbox/core/console";
import { awaitsApproval, type ReviewGroup } from "@outbox/core/review";
import type { VNode } from "preact";
import { total } from "../overall.ts";
import type { IconName } from "../parts/icon.tsx";
import { Agents } from "./agents.tsx";
import { Approvals } from "./approvals.tsx";
import { Decisions } from "./decisions.tsx";
import { GatePage } from "./gate.tsx";
import { Incidents } from "./incidents.tsx";
import { Journal } from "./journal.tsx";
import { MessagePage } from "./message.tsx";
import { Messages } from "./messages.tsx";
import { MonitorPage, Monitors } from "./monitors.tsx";
import { Overview } from "./overview.tsx";
import { Review, ReviewCause } from "./review.tsx";
import { RunPage } from "./run.tsx";
import { Runs } from "./runs.tsx";
import { Sandbox } from "./sandbox.tsx";
import { Suppressions } from "./suppressions.tsx";

export interface PageProps {
  /** The values of the path's `:names`. */
  params: Record<string, string>;
  query: Record<string, string>;
}

export interface MenuEntry {
  label: string;
  icon: IconName;
  /** Pressed after `g`. */
  key: string;
  /** On a phone, it has a place in the bar. The others are under More. */
  main?: boolean;
  sandboxOnly?: boolean;
  badge?(groups: ReviewGroup[]): number;
}

/** To add a page, put its path in `consolePaths`. The compiler then asks for its line here. */
export const pages: Record<Exclude<ConsolePath, "/sign-in">, { View(props: PageProps): VNode; menu?: MenuEntry }> = {
  "/": { View: Overview, menu: { label: "Overview", icon: "pulse", key: "o", main: true } },
  "/review": {
    View: Review,
    menu: {
      label: "Review",
      icon: "tray",
      key: "r",
      main: true,
      badge: (groups) => total(groups.filter(({ state }) => !awaitsApproval(state))),
    },
  },
  "/review/:code": { View: ReviewCause },
  "/approvals": {
    View: Approvals,
    menu: {
      label: "Approvals",
      icon: "stamp",
      key: "a",
      main: true,
      badge: (groups) => total(groups.filter(({ state }) => awaitsApproval(state))),
    },
  },
  "/messages": { View: Messages, menu: { label: "Messages", icon: "mail", key: "m", main: true } },
  "/messages/:id": { View: MessagePage },
  "/incidents": { View: Incidents, menu: { label: "Incidents", icon: "bell", key: "i" } },
  "/monitors": { View: Monitors, menu: { label: "Monitors", icon: "clock", key: "c" } },
  "/monitors/:slug": { View: MonitorPage },
  "/runs": { View: Runs, menu: { label: "Runs", icon: "play", key: "u" } },
  "/runs/:id": { View: RunPage },
  "/decisions": { View: Decisions, menu: { label: "Decisions", icon: "lock", key: "d" } },
  "/journal": { View: Journal, menu: { label: "Journal", icon: "book", key: "l" } },
  "/agents": { View: Agents, menu: { label: "Agents", icon: "agent", key: "e" } },
  "/gate": { View: GatePage, menu: { label: "Gate", icon: "gate", key: "t" } },
  "/suppressions": { View: Suppressions, menu: { label: "Suppressions", icon: "ban", key: "s" } },
  "/sandbox": { View: Sandbox, menu: { label: "Sandbox", icon: "box", key: "b", sandboxOnly: true } },
};
