import { type Check, describeError, Environment, readApiSettings, SetupError, verdict } from "@outbox/core";
import { noOutsidePing } from "@outbox/core/doctor";
import { code } from "@outbox/core/health";
import { readAccounts, readRelayPolicy, readWatchdogSettings } from "@outbox/core/settings";
import { checkAccount } from "@outbox/relay";
import type { Context } from "../context.ts";
import { exit } from "../exit.ts";
import { print } from "../output/print.ts";
import { checkLines } from "../output/status.ts";
import { checkDatabase, checkRedis, checkWebhook, patienceMs } from "./services.ts";

export async function doctor(context: Context): Promise<number> {
  const standIns = context.sandbox
    ? await (await import("../stand-ins.ts")).startStandIns(context.variables)
    : undefined;
  const env = standIns ? new Environment(standIns.variables) : context.env;
  const checks = await examine({ ...context, env }).finally(() => standIns?.close());
  const health = verdict(checks);
  print(context, { health, checks }, () => [
    ...checks.flatMap(checkLines),
    "",
    health === "ok"
      ? "Nothing stands in the way. Nothing was sent."
      : "Fix what is failing, and run this again. Nothing was sent.",
  ]);
  return health === "ok" ? exit.done : exit.failed;
}

/** Each part reads its own settings, so that one mistake hides no other. */
export async function examine(context: Context): Promise<Check[]> {
  const { env, sandbox } = context;
  const parts: Record<string, () => Promise<Check[]>> = {
    database: async () => [await checkDatabase(context)],
    api: async () => {
      readApiSettings(env, sandbox);
      return [];
    },
    queue: async () => [await checkRedis(readRelayPolicy(env).redisUrl)],
    accounts: async () => {
      const checks = (await Promise.all(readAccounts(env).map((account) => checkAccount(account, patienceMs)))).flat();
      return checks.filter(({ advice }) => !(advice && sandbox));
    },
    watchdog: async () => {
      const { webhook, outsidePing } = readWatchdogSettings(env);
      return [await checkWebhook(webhook), ...(outsidePing ? [] : [noOutsidePing])];
    },
  };
  const checks = await Promise.all(
    Object.entries(parts).map(([part, check]) =>
      check().catch((error): Check[] => {
        if (!(error instanceof SetupError)) throw error;
        return [
          {
            id: `settings:${part}`,
            status: "failing",
            title: `The settings of the ${part} are not right`,
            found: describeError(error),
            next: `Correct that in .env or the environment, or run: ${code("outbox init")}`,
          },
        ];
      }),
    ),
  );
  return checks.flat();
}
