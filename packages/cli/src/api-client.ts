import { Outbox } from "@outbox/client";
import { readApiSettings, SetupError, sandboxTokenPrefix } from "@outbox/core";
import type { Context } from "./context.ts";
import { readHomeFile } from "./home.ts";
import { printError } from "./output/print.ts";

/** `role` picks among the sandbox's own tokens. A real outbox is only ever given OUTBOX_TOKEN. */
export function apiClient(context: Context, role: "agent" | "operator", retryForMs = 5000): Outbox {
  const onRetry = (error: Error): void => printError(`${error.message} Trying again.`);
  return new Outbox({ ...apiAccess(context, role), retryForMs, onRetry });
}

function apiAccess(context: Context, role: "agent" | "operator"): { url: string; token?: string } {
  const { env, home, sandbox } = context;
  const token = env.secret("OUTBOX_TOKEN")?.reveal();
  if (token && !/^[\w-]+$/.test(token))
    throw new SetupError("OUTBOX_TOKEN is not a token. Give it with no quotes or spaces.");
  // Settings for a real outbox may be lying about, and with --sandbox they must not send a real mail.
  if (sandbox && !token?.startsWith(sandboxTokenPrefix)) {
    return { url: localUrl(context), token: readHomeFile(home, "tokens")?.[role] ?? "" };
  }
  return { url: apiUrl(context), token };
}

export function apiUrl(context: Context): string {
  const url = context.env.secretUrl("OUTBOX_URL", ["http:", "https:"], "http://127.0.0.1:7480")?.reveal();
  if (url && new URL(url).username) throw new SetupError("OUTBOX_URL takes no login. Put the token in OUTBOX_TOKEN.");
  return url ?? localUrl(context);
}

export function localUrl({ env, home, sandbox }: Context): string {
  const { port } = readApiSettings(env, sandbox);
  const lastServed = env.text("OUTBOX_PORT") && port !== 0 ? undefined : readHomeFile(home, "up")?.url;
  return lastServed ?? `http://127.0.0.1:${port}`;
}
