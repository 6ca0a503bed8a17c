import { Outbox } from "@outbox/client";
import { startDiscord, startSmtp, startTwilio } from "@outbox/sandbox";
import { expect, onTestFinished } from "vitest";
import { outboxDatabase } from "./database.ts";
import { finished, launchOutbox, scratchFolder, startRedis } from "./processes.ts";

export const backends = ["postgres", "redis"];

export const smtpLogin = { user: "outbox", password: "smtp-p4ssw0rd" };

/** Closes a stand-in with the test. */
export async function standIn(starting) {
  const started = await starting;
  onTestFinished(() => started.close());
  return started;
}

export function postText(post) {
  return [post.content, ...post.embeds.flatMap(({ title, description }) => [title, description])].join("\n");
}

/**
 * A database, stand-ins for the providers, and ways to start each service as a real process that has only its own
 * role and secrets. No service is running yet.
 */
export async function prepareStack({ backend = "postgres", superuserUrl = undefined, smtp: smtpOptions = {} } = {}) {
  const database = await outboxDatabase({ superuserUrl });
  const keep = Number.POSITIVE_INFINITY;
  const [smtp, twilio, discord] = await Promise.all(
    [startSmtp({ login: smtpLogin, keep, ...smtpOptions }), startTwilio({ keep }), startDiscord()].map(standIn),
  );
  const redis = backend === "redis" ? await startRedis() : undefined;
  const home = scratchFolder();
  const settings = {
    api: { OUTBOX_PORT: "0" },
    relay: {
      REDIS_URL: redis?.url,
      SMTP_URL: smtp.url,
      SMTP_FROM: "Support <support@example.com>",
      TWILIO_API_URL: twilio.url,
      TWILIO_ACCOUNT_SID: twilio.accountSid,
      TWILIO_AUTH_TOKEN: twilio.authToken,
      TWILIO_FROM: "+12025550100",
      RELAY_LEASE: "3s",
      RELAY_BACKOFF: "50ms",
      // So that doubt is not settled behind the back of a test that is about it.
      RELAY_POLL: "1h",
    },
    watchdog: { DISCORD_WEBHOOK_URL: discord.url, WATCHDOG_INTERVAL: "250ms" },
  };
  for (const [service, own] of Object.entries(settings)) own.DATABASE_URL = (await database.login(service)).reveal();

  const processes = [];
  const stack = {
    ...database,
    smtp,
    twilio,
    discord,
    redis,
    home,
    settings,
    processes,
    apiUrl: undefined,

    launch(service, env = {}) {
      const running = launchOutbox([service, "--json"], {
        cwd: home,
        env: { OUTBOX_HOME: home, ...settings[service], ...env },
      });
      processes.push(running);
      return running;
    },

    async start(service, env = {}) {
      const running = stack.launch(service, env);
      const [ready] = await running.printed(/\{"ready":.*\}/);
      if (service === "api") {
        stack.apiUrl = JSON.parse(ready).url;
        settings.api.OUTBOX_PORT = new URL(stack.apiUrl).port;
      }
      return running;
    },

    async startAll(relayEnv = {}) {
      const [api, relay] = await Promise.all([stack.start("api"), stack.start("relay", relayEnv)]);
      return { api, relay, watchdog: await stack.start("watchdog") };
    },

    client: (caller = database.agent) => new Outbox({ url: stack.apiUrl, token: caller.token }),

    /** Runs a command with a caller's token, or with the owner's login. */
    cli(caller, args, options = {}) {
      const env =
        caller === "owner"
          ? { DATABASE_URL: database.url.reveal() }
          : { OUTBOX_URL: stack.apiUrl, OUTBOX_TOKEN: caller.token };
      return finished(
        launchOutbox(args, { cwd: home, ...options, env: { OUTBOX_HOME: home, ...env, ...options.env } }),
      );
    },

    /** Waits for a state, and gives the message. */
    async reaches(id, state) {
      await expect.poll(() => database.state(id)).toBe(state);
      return database.get(id);
    },

    alarm: async (pattern) =>
      postText(await discord.received.waitFor((post) => new RegExp(pattern).test(postText(post)))),

    copies: (address) =>
      address.includes("@")
        ? smtp.received.all.filter(({ to }) => to.includes(address)).length
        : twilio.received.all.filter(({ to }) => to === address).length,
  };
  return stack;
}

/** A step that a stand-in's script can wait at. `reached` resolves when it first does, and `open` lets all through. */
export function checkpoint() {
  let arrive;
  let open;
  const reached = new Promise((resolve) => {
    arrive = resolve;
  });
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return {
    reached,
    open,
    wait() {
      arrive();
      return opened;
    },
  };
}
