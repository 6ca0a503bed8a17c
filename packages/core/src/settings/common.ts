import { SetupError } from "../refusal.ts";
import type { Secret } from "../secret.ts";
import type { Environment } from "./environment.ts";

export function readDatabaseUrl(env: Environment): Secret | undefined {
  return env.secretUrl("DATABASE_URL", ["postgres:", "postgresql:"], "postgres://user:password@host:5432/database");
}

/** Where people and providers reach the API from outside, without a final slash. */
export function readPublicUrl(env: Environment): string | undefined {
  const text = env.text("OUTBOX_PUBLIC_URL");
  if (text === undefined) return undefined;
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.search || url.hash) {
    throw new SetupError("OUTBOX_PUBLIC_URL must be a URL such as https://outbox.example.com, with no login or query.");
  }
  return url.href.replace(/\/+$/, "");
}

export interface ApiSettings {
  publicUrl?: string;
  host: string;
  port: number;
}

export function readApiSettings(env: Environment, sandbox: boolean): ApiSettings {
  return {
    publicUrl: readPublicUrl(env),
    host: env.text("OUTBOX_HOST") ?? "127.0.0.1",
    port: env.integer("OUTBOX_PORT", sandbox ? 7481 : 7480, 0, 65535),
  };
}
