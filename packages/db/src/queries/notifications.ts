import pRetry from "p-retry";
import type { Sql } from "../connect.ts";

/**
 * `outbox_due` carries an account's id. `outbox_review` says that something needs a person,
 * `outbox_intake` that a draft has come through SQL, and `outbox_evidence` that a callback or report has been stored.
 */
export type NotificationChannel = "outbox_due" | "outbox_review" | "outbox_intake" | "outbox_evidence";

/**
 * Listens for as long as `sql` is open. The listener is called without a payload on each connection, since
 * notifications may have been missed. They only shorten waits, so a failure to listen is not an error.
 */
export function listen(sql: Sql, channel: NotificationChannel, listener: (payload?: string) => void): void {
  // postgres.js reconnects by itself, but only once it has listened.
  pRetry(() => sql.listen(channel, listener, () => listener()), {
    retries: Number.POSITIVE_INFINITY,
    maxTimeout: 5000,
    unref: true,
    shouldRetry: ({ error }) => (error as { code?: string }).code !== "CONNECTION_ENDED",
  }).catch(() => {});
}
