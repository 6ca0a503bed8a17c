import { findTimeZone, Timetable } from "../monitors/cron.ts";
import { SetupError } from "../refusal.ts";
import { Secret } from "../secret.ts";
import { describeError } from "../text.ts";
import { readPublicUrl } from "./common.ts";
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
  publicUrl?: string;
  /** An address at which the API must answer. Its heartbeat is watched either way. */
  apiUrl?: string;
  /** A dead man's switch outside this host. */
  outsidePing?: Secret | "waived";
  /** When each scheduled post is made. One that is off has no timetable. */
  posts: Record<"digest" | "status" | "audit", Timetable | undefined>;
}

const off = /^(none|off)$/i;

/** With `once`, the interval is how often cron runs it. */
export function readWatchdogSettings(env: Environment, once = false): WatchdogSettings {
  return {
    webhook: readWebhook(env),
    mention: readMention(env),
    intervalMs: env.duration("WATCHDOG_INTERVAL", once ? 300_000 : 5000, 50, 3_600_000),
    remindMs: env.duration("WATCHDOG_REMIND", 14_400_000, 1000, 604_800_000),
    publicUrl: readPublicUrl(env),
    apiUrl: readHttpUrl(env, "WATCHDOG_API_URL", "http://127.0.0.1:7480")?.reveal().replace(/\/+$/, ""),
    outsidePing: off.test(env.text("WATCHDOG_PING_URL") ?? "")
      ? "waived"
      : readHttpUrl(env, "WATCHDOG_PING_URL", "https://hc-ping.com/UUID"),
    posts: {
      digest: readTimetable(env, "WATCHDOG_DIGEST", "0 8 * * *"),
      status: readTimetable(env, "WATCHDOG_STATUS", "off"),
      audit: readTimetable(env, "WATCHDOG_AUDIT", "off"),
    },
  };
}

function readHttpUrl(env: Environment, name: string, example: string): Secret | undefined {
  const secret = env.secretUrl(name, ["https:", "http:"], example);
  const url = secret && new URL(secret.reveal());
  if (url?.username || url?.password) throw new SetupError(`${name} takes no login.`);
  return secret;
}

function readTimetable(env: Environment, name: string, fallback: string): Timetable | undefined {
  const zone = findTimeZone(env.text("WATCHDOG_TZ") ?? new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC");
  if (!zone && env.text("WATCHDOG_TZ"))
    throw new SetupError("WATCHDOG_TZ must be a time zone such as America/New_York.");
  const expression = env.text(name) ?? fallback;
  try {
    return off.test(expression) ? undefined : new Timetable(expression, zone ?? "UTC");
  } catch (cause) {
    throw new SetupError(`${name} must be off, or a cron expression such as "0 8 * * *". ${describeError(cause)}`, {
      cause,
    });
  }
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
