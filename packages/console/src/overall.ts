import type { Health, Status } from "@outbox/core";
import type { ReviewGroup } from "@outbox/core/review";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Live, useLive } from "./live.ts";

/** What the frame shows on every page, read once for all who use it. */
export interface Overall {
  health: Health;
  status: Live<Status>;
  review: Live<{ groups: ReviewGroup[] }>;
}

export const OverallContext = createContext<Overall>({ health: "unknown", status: {}, review: {} });

export function useOverall(): Overall {
  return useContext(OverallContext);
}

export function useOverallSource(): Overall {
  const status = useLive<Status>("/v1/status");
  const review = useLive<{ groups: ReviewGroup[] }>("/v1/review");
  return { health: status.data && !status.error ? status.data.health : "unknown", status, review };
}

export function total(groups: { count: number }[]): number {
  return groups.reduce((sum, { count }) => sum + count, 0);
}
