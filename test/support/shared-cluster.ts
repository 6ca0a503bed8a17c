import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { destroyCluster, startCluster } from "@outbox/cluster";

/** One server for a whole run. Each test makes a database of its own on it. */
export default async function setup(project) {
  const dir = mkdtempSync(join(tmpdir(), "outbox-test-"));
  const cluster = await startCluster({ dir, durable: false, maxConnections: 500 });
  project.provide("superuserUrl", cluster.superuserUrl);
  return () => destroyCluster(dir);
}
