import type { Secret } from "../secret.ts";
import type { Environment } from "./environment.ts";

export function readDatabaseUrl(env: Environment): Secret | undefined {
  return env.secretUrl("DATABASE_URL", ["postgres:", "postgresql:"], "postgres://user:password@host:5432/database");
}

export interface ApiSettings {
  host: string;
  port: number;
}

export function readApiSettings(env: Environment, sandbox: boolean): ApiSettings {
  return {
    host: env.text("OUTBOX_HOST") ?? "127.0.0.1",
    port: env.integer("OUTBOX_PORT", sandbox ? 7481 : 7480, 0, 65535),
  };
}
