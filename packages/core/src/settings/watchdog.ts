import { SetupError } from "../refusal.ts";
import { Secret } from "../secret.ts";
import { type Environment, requireHttps } from "./environment.ts";

export interface Webhook {
  origin: string;
  id: string;
  token: Secret;
  threadId?: string;
}

export interface WatchdogSettings {
  webhook?: Webhook;
  mention?: { kind: "role" | "user"; id: string };
  intervalMs: number;
  remindMs: number;
}

export function readWatchdogSettings(env: Environment): WatchdogSettings {
  return {
    webhook: readWebhook(env),
    mention: readMention(env),
    intervalMs: env.duration("WATCHDOG_INTERVAL", 5000, 50, 3_600_000),
    remindMs: env.duration("WATCHDOG_REMIND", 14_400_000, 1000, 604_800_000),
  };
}

/** discord.js has a parser, but it knows one host, cuts long tokens and drops the thread. */
function readWebhook(env: Environment): Webhook | undefined {
  const example = "https://discord.com/api/webhooks/ID/TOKEN";
  const secret = env.secretUrl("DISCORD_WEBHOOK_URL", ["https:", "http:"], example);
  if (!secret) return undefined;
  const url = new URL(secret.reveal());
  requireHttps("DISCORD_WEBHOOK_URL", url);
  const [, id, token] = /^\/api(?:\/v\d+)?\/webhooks\/(\d+)\/([\w.-]+)\/?$/.exec(url.pathname) ?? [];
  if (!id || !token)
    throw new SetupError(`DISCORD_WEBHOOK_URL must be the URL that Discord copies for you: ${example}`);
  return { origin: url.origin, id, token: new Secret(token), threadId: url.searchParams.get("thread_id") ?? undefined };
}

function readMention(env: Environment): WatchdogSettings["mention"] {
  const text = env.text("DISCORD_MENTION");
  if (text === undefined) return undefined;
  const [, sign, id] = /^<@([&!]?)(\d+)>$/.exec(text) ?? /^(role|user):(\d+)$/.exec(text) ?? [];
  if (!id) {
    throw new SetupError("DISCORD_MENTION must be <@&ROLE_ID> or <@USER_ID>. An id alone does not say which it is.");
  }
  return { kind: sign === "&" || sign === "role" ? "role" : "user", id };
}
