import { setTimeout as sleep } from "node:timers/promises";
import { type Cluster, startCluster } from "@outbox/cluster";
import { describeError, type Log } from "@outbox/core";
import { aborted } from "../services.ts";

/** Restarts the private cluster whenever it goes away. Returns a function that stops it for good. */
export function keepCluster(first: Cluster, dir: string, log: Log): () => Promise<void> {
  const stopping = new AbortController();
  const keeping = (async (): Promise<void> => {
    let cluster = first;
    for (let failures = 0; ; ) {
      await Promise.race([cluster.exited, aborted(stopping.signal)]);
      await sleep(Math.min(500 * 2 ** failures, 30_000), undefined, { signal: stopping.signal }).catch(() => {});
      if (stopping.signal.aborted) return cluster.stop();
      log.error({}, "PostgreSQL stopped; restarting it");
      try {
        // On the port that the services were given.
        cluster = await startCluster({ dir, port: first.port });
        failures = 0;
      } catch (error) {
        log.error({ error: describeError(error) }, "PostgreSQL did not start");
        failures += 1;
      }
    }
  })();
  return () => {
    stopping.abort();
    return keeping;
  };
}
