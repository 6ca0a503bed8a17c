import { parseMailbox } from "../draft/mailbox.ts";
import { SetupError } from "../refusal.ts";
import type { Secret } from "../secret.ts";
import { type AccountSettings, readAccounts } from "./accounts.ts";
import type { Environment } from "./environment.ts";

export interface RelaySettings {
  accounts: AccountSettings[];
  /** Exempt from the rate gate, and told when the watchdog is silent. */
  operatorEmail?: string;
  redisUrl?: Secret;
  leaseMs: number;
  attempts: number;
  /** The delay after the first failure. */
  backoffMs: number;
  /** How long a provider may stay silent at any one step. */
  timeoutMs: number;
  /** How long a settled message keeps its content. */
  retentionMs: number;
  /** How long after a hand-off the provider is first asked what became of the message. */
  pollMs: number;
}

const dayMs = 86_400_000;

export function readRelaySettings(env: Environment): RelaySettings {
  return { ...readRelayPolicy(env), accounts: readAccounts(env) };
}

export function readRelayPolicy(env: Environment): Omit<RelaySettings, "accounts"> {
  return {
    redisUrl: env.secretUrl("REDIS_URL", ["redis:", "rediss:"], "redis://127.0.0.1:6379"),
    leaseMs: env.duration("RELAY_LEASE", 30_000, 500, 3_600_000),
    attempts: env.integer("RELAY_ATTEMPTS", 8, 1, 1000),
    backoffMs: env.duration("RELAY_BACKOFF", 30_000, 1),
    timeoutMs: env.duration("RELAY_TIMEOUT", 30_000, 100, 600_000),
    pollMs: env.duration("RELAY_POLL", 2000, 10, 3_600_000),
    retentionMs: env.duration("RELAY_RETENTION", 30 * dayMs, 60_000, 36_500 * dayMs),
    operatorEmail: readOperatorEmail(env),
  };
}

export function readOperatorEmail(env: Environment): string | undefined {
  const text = env.text("OPERATOR_EMAIL");
  try {
    return text && parseMailbox(text, "OPERATOR_EMAIL").address;
  } catch (cause) {
    throw new SetupError("OPERATOR_EMAIL must be one mail address, such as ana@example.com.", { cause });
  }
}
