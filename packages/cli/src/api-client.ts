import { Outbox } from "@outbox/client";
import { readApiSettings, SetupError, sandboxTokenPrefix } from "@outbox/core";
import type { Context } from "./context.ts";
import { readHomeFile } from "./home.ts";

/** `role` picks among the sandbox's own tokens. A real outbox is only ever given OUTBOX_TOKEN. */
export function apiClient(context: Context, role: "agent" | "operator"): Outbox {
  const { env, home, sandbox } = context;
  const token = env.secret("OUTBOX_TOKEN")?.reveal();
  if (token && !/^[\w-]+$/.test(token))
    throw new SetupError("OUTBOX_TOKEN is not a token. Give it with no quotes or spaces.");
  // Settings for a real outbox may be lying about, and with --sandbox they must not send a real mail.
  if (sandbox && !token?.startsWith(sandboxTokenPrefix)) {
    return new Outbox({ url: localUrl(context), token: readHomeFile(home, "tokens")?.[role] });
  }
  const url = env.secretUrl("OUTBOX_URL", ["http:", "https:"], "http://127.0.0.1:7480")?.reveal();
  if (url && new URL(url).username) throw new SetupError("OUTBOX_URL takes no login. Put the token in OUTBOX_TOKEN.");
  return new Outbox({ url: url ?? localUrl(context), token });
}

function localUrl({ env, home, sandbox }: Context): string {
  const { port } = readApiSettings(env, sandbox);
  const lastServed = env.text("OUTBOX_PORT") && port !== 0 ? undefined : readHomeFile(home, "up")?.url;
  return lastServed ?? `http://127.0.0.1:${port}`;
}
