import { destroyCluster, startCluster } from "@outbox/cluster";
import { Secret } from "@outbox/core";
import { onTestFinished } from "vitest";
import { open } from "../support/database.ts";
import { startDatabaseProxy } from "../support/database-proxy.ts";
import { scratchFolder } from "../support/processes.ts";
import { prepareStack } from "../support/stack.ts";

export const leaseMs = 2000;
export const connections = { email: 8, sms: 4 };

const relaySettings = {
  RELAY_LEASE: `${leaseMs}ms`,
  RELAY_TIMEOUT: "3s",
  SMTP_CONNECTIONS: String(connections.email),
  TWILIO_CONNECTIONS: String(connections.sms),
};

/** Three relays, the API and a watchdog, which reach a durable cluster of their own through a proxy. */
export async function startFleet(backend, onCrash) {
  const dir = scratchFolder();
  let cluster = await startCluster({ dir, durable: true });
  onTestFinished(() => destroyCluster(dir));
  const stack = await prepareStack({ backend, superuserUrl: cluster.superuserUrl });
  const proxy = await startDatabaseProxy(cluster.superuserUrl);
  for (const settings of Object.values(stack.settings)) settings.DATABASE_URL = proxy.route(settings.DATABASE_URL);

  const member = (service, env = {}) => {
    let running;
    let ending = false;
    return {
      get pid() {
        return running.pid;
      },
      async start() {
        running = await stack.start(service, { OUTBOX_LOG_LEVEL: "warn", ...env });
        ending = false;
        running.closed.then((end) => {
          if (!ending) onCrash(new Error(`The ${service} ended by itself (${end}):\n${running.stderr.slice(-3000)}`));
        });
      },
      signal: (name) => running.signal(name),
      stop(name) {
        ending = true;
        return running.stop(name);
      },
    };
  };
  const relays = [1, 2, 3].map(() => member("relay", relaySettings));
  const [api, watchdog] = [member("api"), member("watchdog")];
  await Promise.all([api, ...relays].map((service) => service.start()));
  await watchdog.start();

  return {
    stack,
    proxy,
    relays,
    api,
    watchdog,
    superuser: open(new Secret(cluster.superuserUrl)),
    crashPostgres: () => cluster.stop("immediate"),
    async startPostgres() {
      cluster = await startCluster({ dir, durable: true, port: cluster.port });
    },
  };
}
