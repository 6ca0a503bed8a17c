import { createHmac, randomBytes } from "node:crypto";
import { Secret } from "@outbox/core";
import {
  addCaller,
  type CallerRole,
  connect,
  findCaller,
  listCallers,
  rotateToken,
  type Service,
  type Sql,
  services,
  setLogin,
} from "@outbox/db";
import type { Context } from "../context.ts";
import { upgrade } from "../database.ts";
import { readHomeFile, writeHomeFile } from "../home.ts";

/** Migrates, and gives each service a login that has only its own role. */
export async function provision(context: Context, ownerUrl: Secret): Promise<Record<Service, Secret>> {
  const { home, sandbox } = context;
  // A migration's deadline is too long to notice a host that does not answer.
  const scout = connect(ownerUrl, { name: "up", deadlineMs: 5000 });
  await scout`select`.finally(() => scout.end({ timeout: 0 }));
  await upgrade(context, ownerUrl);
  // The logins are this home's own and stay the same, so that starting here locks out no other host.
  const { label, seed } =
    readHomeFile(home, "logins") ??
    writeHomeFile(home, "logins", {
      label: `up-${randomBytes(4).toString("hex")}`,
      seed: randomBytes(32).toString("hex"),
    });
  const sql = connect(ownerUrl, { name: "up" });
  try {
    const urls = {} as Record<Service, Secret>;
    for (const service of services) {
      const password = new Secret(createHmac("sha256", seed).update(service).digest("hex"));
      urls[service] = await setLogin(sql, ownerUrl, service, label, password);
    }
    if (sandbox) {
      const saved = readHomeFile(home, "tokens");
      const agent = await sandboxToken(sql, "agent", saved?.agent);
      writeHomeFile(home, "tokens", { agent, operator: await sandboxToken(sql, "operator", saved?.operator) });
    }
    return urls;
  } finally {
    await sql.end({ timeout: 0 });
  }
}

/** Enough to find that the database is away, and nothing that would open it. */
export function withoutLogin(ownerUrl: Secret): Secret {
  const url = new URL(ownerUrl.reveal());
  url.username = "outbox_watchdog";
  url.password = "none";
  for (const credential of ["user", "password"]) url.searchParams.delete(credential);
  return new Secret(url.href);
}

async function sandboxToken(sql: Sql, role: CallerRole, saved: string | undefined): Promise<string> {
  if (saved && (await findCaller(sql, saved))) return saved;
  const exists = (await listCallers(sql, role)).some(({ name }) => name === "sandbox");
  return (await (exists ? rotateToken : addCaller)(sql, role, "sandbox")).reveal();
}
